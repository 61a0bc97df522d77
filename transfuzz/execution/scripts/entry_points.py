"""Finds the checks that `python SCRIPT` would define and never run, and so pass."""

import ast
import shlex
from pathlib import Path

from transfuzz.errors import UserError

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def uncalled_tests(path: Path, module: ast.Module) -> tuple[str, ...]:
    """The test functions to call after the script. Refuses one whose checks would still not run."""
    used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    unused = [node for node in module.body if isinstance(node, _Definition) and node.name not in used]
    if _starts_a_test_runner(path, module):
        return ()
    if tests := list(filter(_is_test, unused)):
        for test in tests:
            if not _is_plain(test):
                raise UserError(
                    f"{path}:{test.lineno}: nothing runs {test.name}, which needs a test runner; make it a "
                    "function without arguments or decorators, or give history or bisect the command: "
                    f"-- pytest {shlex.quote(str(path))}"
                )
        return tuple(test.name for test in tests)
    rest = [node for node in module.body if node not in unused]
    calls_nothing = not any(_computes(node) for node in rest if not isinstance(node, _Definition))
    for node in (node for node in unused if not isinstance(node, ast.ClassDef)):
        # A decorator may register a rule, which JAX then calls.
        holds_the_check = _asserts(node) and not any(map(_asserts, rest))
        if (calls_nothing and holds_the_check) if node.decorator_list else (calls_nothing or holds_the_check):
            raise UserError(
                f"{path}:{node.lineno}: nothing calls {node.name}; call it at the end of the file"
            )
    return ()


def _starts_a_test_runner(path: Path, module: ast.Module) -> bool:
    for node in ast.walk(module):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("pytest"), "main"))):
                raise UserError(f"{path}:{node.lineno}: failures are lost; write sys.exit(pytest.main(...))")
            case ast.Call(ast.Attribute(ast.Name("pytest" | "unittest" | "absltest"), "main")):
                return True
    return False


def _is_test(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(map(_is_test, node.body))
    return isinstance(node, _Definition) and node.name.startswith("test")


def _is_plain(test: _Definition) -> bool:
    if not isinstance(test, ast.FunctionDef) or test.decorator_list:
        return False
    return len(test.args.posonlyargs + test.args.args) == len(test.args.defaults)


def _computes(node: ast.stmt) -> bool:
    return any(isinstance(part, ast.Call | ast.BinOp | ast.Attribute | ast.Name) for part in ast.walk(node))


def _asserts(node: ast.stmt) -> bool:
    return any(
        isinstance(part, ast.Assert) or (isinstance(part, ast.Attribute) and part.attr.startswith("assert"))
        for part in ast.walk(node)
    )
