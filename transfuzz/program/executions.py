"""The ways in which one source is run. Each is a script of its own, so what ran is what a repro shows."""

import ast
import inspect
import re
import textwrap
from dataclasses import dataclass
from functools import cache

from transfuzz.program import loops
from transfuzz.worker import trees

# For each construct, how a call of it starts, and what that becomes.
_STAND_INS = {
    "jit": ("jax.jit(", "no_jit("),
    "vmap": ("jax.vmap(", "loop_vmap(jnp, "),
    "scan": ("lax.scan(", "loop_scan(jnp, "),
    "cond": ("lax.cond(", "python_if("),
    "odeint": ("odeint(", "runge_kutta(jnp, "),
    "custom_jvp": ("jax.custom_jvp(", "no_rule("),
    "custom_vjp": ("jax.custom_vjp(", "no_rule("),
}
# Each comes before those that it calls.
_HELPERS: list[loops.Function] = [
    loops.no_jit,
    loops.loop_vmap,
    loops.loop_scan,
    loops.python_if,
    loops.runge_kutta,
    loops.no_rule,
    trees.tree_leaves,
    trees.tree_map,
]
_IMPORTS = {
    r"\bsuppress\(": "from contextlib import suppress",
    r"\bpartial\(": "from functools import partial",
    r"\bjax\.": "import jax",
    r"\bjnp\b": "import jax.numpy as jnp",
    r"\bnp\.": "import numpy as np",
    r"\blax\.": "from jax import lax",
    r"\bodeint\(": "from jax.experimental.ode import odeint",
}


@dataclass(frozen=True)
class Execution:
    name: str
    disable_jit: bool = False
    replaced: tuple[str, ...] = ()  # the constructs that plain Python stands in for

    def of(self, text: str) -> str:
        """The statements that run the source `text` in this way."""
        for keyword in self.replaced:
            text = text.replace(*_STAND_INS[keyword])
        if self.disable_jit:
            text = f"with jax.disable_jit():\n{textwrap.indent(text, '    ')}"
        for helper in _HELPERS:
            if re.search(rf"(?<![.\w]){helper.__name__}\(", text):
                text = f"{_definition(helper)}\n\n{text}"
        return text


AS_WRITTEN = Execution("as written")
DISABLE_JIT = Execution("under disable_jit", disable_jit=True)
PYTHON_LOOPS = Execution("as Python loops", replaced=("jit", "vmap", "scan", "cond", "odeint"))


def with_imports(statements: str) -> str:
    imports = [line for pattern, line in _IMPORTS.items() if re.search(pattern, statements)]
    return "\n".join([*imports, "", statements])


@cache
def _definition(helper: loops.Function) -> str:
    """Its source, without the annotations, which would need imports."""
    tree = ast.parse(inspect.getsource(helper))
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
            node.body = [
                ast.Assign([s.target], s.value, lineno=0) if isinstance(s, ast.AnnAssign) and s.value else s
                for s in node.body
            ]
    return ast.unparse(tree)
