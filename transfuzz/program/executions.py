"""The ways in which one source is run. Each is a script of its own, so what ran is what a repro shows."""

import ast
import inspect
import re
import textwrap
from dataclasses import dataclass
from functools import cache

from transfuzz.program import loops
from transfuzz.program.check.statements import COLLECTIVES
from transfuzz.program.render.text import AXIS
from transfuzz.worker import trees

_COLLECTIVES = {
    f"axis_name={AXIS}": "together=in_step",
    **{f"lax.{name}(": f'loop_collective(jnp, "{name}", ' for name in COLLECTIVES},
}
# For each construct, how a call of it starts, and what that becomes.
_STAND_INS = {
    "jit": {"jax.jit(": "no_jit("},
    "checkpoint": {"jax.checkpoint(": "no_jit("},
    "vmap": {"jax.vmap(": "loop_vmap(jnp, ", **_COLLECTIVES},
    "pmap": {"jax.pmap(": "loop_vmap(jnp, ", **_COLLECTIVES},
    "shard_map": {"jax.shard_map(": "loop_shard_map(jnp, ", "jax.P(": "sharded_axis(", **_COLLECTIVES},
    "scan": {"lax.scan(": "loop_scan(jnp, "},
    "map": {"lax.map(": "loop_map(jnp, "},
    "fori_loop": {"lax.fori_loop(": "python_for("},
    "while_loop": {"lax.while_loop(": "python_while(jnp, "},
    "associative_scan": {"lax.associative_scan(": "loop_prefixes(jnp, "},
    "cond": {"lax.cond(": "python_if("},
    "switch": {"lax.switch(": "python_switch("},
    "odeint": {"odeint(": "runge_kutta(jnp, "},
    "custom_jvp": {"jax.custom_jvp(": "no_rule("},
    "custom_vjp": {"jax.custom_vjp(": "no_rule("},
}
# Each comes before those that it calls.
_HELPERS: list[loops.Function] = [
    *(loops.no_jit, loops.no_rule, loops.python_if, loops.python_switch, loops.python_for),
    *(loops.loop_shard_map, loops.sharded_axis),
    *(loops.python_while, loops.loop_vmap, loops.loop_map, loops.loop_scan, loops.loop_prefixes),
    *(loops.runge_kutta, loops.loop_collective, loops.in_step, loops.NamedAxis),
    *(loops.take_row, loops.stack_rows, trees.tree_leaves, trees.tree_map),
]
_IMPORTS = {
    r"\bsuppress\(": "from contextlib import suppress",
    r"\bpartial\b": "from functools import partial",
    r"\bjax\.": "import jax",
    r"\bjax\.ad_checkpoint\.": "import jax.ad_checkpoint",
    r"\bjax\.custom_batching\.": "import jax.custom_batching",
    r"\bjnp\b": "import jax.numpy as jnp",
    r"\bnp\.": "import numpy as np",
    r"\blax\.": "from jax import lax",
    r"\bSymbolicZero\b": "from jax.custom_derivatives import SymbolicZero",
    r"\bodeint\(": "from jax.experimental.ode import odeint",
    r"\bspecial\.": "from jax.scipy import special",
    r"\bPartial\(": "from jax.tree_util import Partial",
}


@dataclass(frozen=True)
class Execution:
    name: str
    disable_jit: bool = False
    replaced: tuple[str, ...] = ()  # the constructs that plain Python stands in for
    glance: str = (
        ""  # the function of `worker/glances.py` that stands in for the `jit` in which a source ends
    )

    def of(self, text: str) -> str:
        """The statements that run the source `text` in this way."""
        if self.glance:
            return text.replace("result = jax.jit(", f"result = {self.glance}(")
        for keyword in self.replaced:
            for start, stand_in in _STAND_INS[keyword].items():
                text = text.replace(start, stand_in)
        if self.disable_jit:
            text = f"with jax.disable_jit():\n{textwrap.indent(text, '    ')}"
        for helper in _HELPERS:
            if re.search(rf"(?<![.\w]){helper.__name__}\b", text):
                text = f"{_definition(helper)}\n\n{text}"
        return text


AS_WRITTEN = Execution("as written")
DISABLE_JIT = Execution("under disable_jit", disable_jit=True)
PYTHON_LOOPS = Execution(
    "as Python loops", replaced=tuple(k for k in _STAND_INS if not k.startswith("custom"))
)
INTERPRETED = Execution("interpreted", glance="interpreted")
TRACED = Execution("traced", glance="traced")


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
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            vars(node).update(returns=None)
            node.body = [
                ast.Assign([s.target], s.value, lineno=0) if isinstance(s, ast.AnnAssign) and s.value else s
                for s in node.body
            ]
    return ast.unparse(tree)
