"""Turns a wrong derivative that `check` has found in a script into a script that fails for it."""

import ast
from collections.abc import Iterator

from transfuzz.reduce.syntax import Definition, Import, tidy
from transfuzz.reduce.trials import Setting, Trials

_CHECK = (
    "from jax.test_util import check_grads\ncheck_grads({function}, ({operands},), order=1, modes=['rev'])"
)


def scripts_that_check(text: str, line: int, trials: Trials, setting: Setting) -> Iterator[str]:
    """For each call on that line, one that checks its derivative at the operands that it had."""
    module = ast.parse(text)
    setup = {"flags": {"jax_disable_jit": True}, "through_tracers": True}
    seen = trials.values(module, Setting(setting.target, setup)).by_node(module)
    for call in ast.walk(module):
        if not isinstance(call, ast.Call) or not call.lineno <= line <= (call.end_lineno or 0):
            continue
        values = {
            i: value for i, each in enumerate(call.args) if (value := seen.get(each)) and value.literals
        }
        if not (varied := [i for i, value in values.items() if value.shape]):
            continue
        given = [
            f"x{i}" if i in varied else values[i].literals[-1] if i in values else ast.unparse(each)
            for i, each in enumerate(call.args)
        ]
        body = f"{ast.unparse(call.func)}({', '.join([*given, *map(ast.unparse, call.keywords)])})"
        function = f"lambda {', '.join(f'x{i}' for i in varied)}: {body}"
        check = ast.parse(
            _CHECK.format(function=function, operands=", ".join(values[i].literals[-1] for i in varied))
        )
        script = ast.Module([*filter(_defines, ast.parse(text).body), *check.body], [])
        tidy(script, set())
        yield ast.unparse(script) + "\n"


def _defines(node: ast.stmt) -> bool:
    """Or gives a function its rule."""
    return isinstance(node, Definition | Import | ast.Assign) or ".def" in ast.unparse(node).partition("(")[0]
