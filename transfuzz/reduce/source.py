"""A script, a notebook or a pytest test, as the text of one script."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import msgspec

from transfuzz.errors import UserError
from transfuzz.execution.scripts.entry_points import uncalled_tests
from transfuzz.files import read_text

_MAGIC = re.compile(r"(?m)^([ \t]*)(?:%%?timeit\b|%%?time\b[ \t]*(.*)|[%!][A-Za-z%].*).*$")
_OF_PYTEST = {"tmp_path": "__import__('pathlib').Path.cwd()"}  # fixtures


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def split(reference: str) -> tuple[Path, list[str]]:
    """`tests/test_a.py::TestB::test_c[1]` is a file and two names."""
    file, *names = reference.split("::")
    return Path(file), [name.partition("[")[0] for name in names]


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def as_script(reference: str) -> str:
    path, names = split(reference)
    module = _parsed(path)
    if names:
        calls = list(_calls_of_test(path, module, names))
    else:
        calls = [f"{name}()" for name in uncalled_tests(path, module)]
    return "\n".join([ast.unparse(module), *calls, ""])


def _parsed(path: Path) -> ast.Module:
    text = read_text(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(_code_of_notebook(text) if is_notebook(path) else text)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is no notebook: {error}") from error
    except (SyntaxError, ValueError) as error:
        line = (getattr(error, "text", None) or "").strip()
        raise UserError(f"{path} is not Python: {error.args[0]}{f', in {line!r}' * bool(line)}") from error


def _code_of_notebook(text: str) -> str:
    cells = (
        "".join(x.source) for x in msgspec.json.decode(text, type=_Notebook).cells if x.cell_type == "code"
    )
    in_python = (cell for cell in cells if not re.match(r"\s*%%(?!time|capture)", cell))
    return "\n".join(_MAGIC.sub(lambda found: found[1] + (found[2] or "pass"), cell) for cell in in_python)


def _calls_of_test(path: Path, module: ast.Module, names: list[str]) -> Iterator[str]:
    """Statements that call it with each set of its parameters. Its fixtures become plain functions."""
    owner = _named(module.body, names[0], path) if names[1:] else module
    test = _named(owner.body, names[-1], path)
    if not isinstance(test, ast.FunctionDef):
        raise UserError(f"{names[-1]} is a class; name one of its tests")
    callee = test.name
    if isinstance(owner, ast.ClassDef):
        yield f"case = {owner.name}({repr(test.name) * bool(owner.bases)})"
        yield from ["case.setUpClass()", "case.setUp()"] if owner.bases else []
        callee = f"case.{test.name}"
    loops, given = [], set[str]()
    for mark in list(test.decorator_list):
        match mark:
            case ast.Call(ast.Attribute(attr="parametrize"), [words, values, *_]):
                bound = re.findall(r"\w+", ast.unparse(words))
                loops.append(f"for {', '.join(bound)} in {ast.unparse(values)}:")
                given.update(bound)
        if "mark." in ast.unparse(mark):
            test.decorator_list.remove(mark)
    made: dict[str, str] = {}
    arguments = _arguments(test, given, path, module, made)
    lines = [*loops, *(f"{name}_value = {value}" for name, value in made.items()), f"{callee}({arguments})"]
    yield from ("    " * min(depth, len(loops)) + line for depth, line in enumerate(lines))


def _arguments(
    f: ast.FunctionDef, given: set[str], path: Path, module: ast.Module, made: dict[str, str]
) -> str:
    """It adds to `made` the expression for each fixture that they need."""
    needed = [
        each.arg for each in f.args.args[: len(f.args.args) - len(f.args.defaults)] if each.arg != "self"
    ]
    for name in needed:
        if name not in given and name not in made:
            made[name] = _OF_PYTEST.get(name) or _call_of_fixture(name, given, path, module, made)
    return ", ".join(f"{name}={name}{'_value' * (name not in given)}" for name in needed)


def _call_of_fixture(name: str, given: set[str], path: Path, module: ast.Module, made: dict[str, str]) -> str:
    conftest = path.with_name("conftest.py")
    if conftest.exists() and not any(getattr(node, "name", None) == name for node in module.body):
        module.body[:0] = _parsed(conftest).body
    fixture = _named(module.body, name, path, "fixture")
    assert isinstance(fixture, ast.FunctionDef)
    fixture.decorator_list = []
    call = f"{name}({_arguments(fixture, given, path, module, made)})"
    return f"next({name}_steps := {call})" if any(type(x) is ast.Yield for x in ast.walk(fixture)) else call


def _named(body: list[ast.stmt], name: str, path: Path, what: str = "test") -> ast.FunctionDef | ast.ClassDef:
    for node in reversed(body):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            return node
    raise UserError(f"{path} has no {what} {name}")
