"""The ways in which one program is run. Each is a script of its own, so what ran is what a repro shows."""

import re
import sys
import textwrap
from dataclasses import dataclass

from transfuzz.program.construct import CONSTRUCTS
from transfuzz.program.render import Source
from transfuzz.program.text.writer import Style

_IMPORTS = {
    r"\bsuppress\(": "from contextlib import suppress",
    r"\bpartial\b": "from functools import partial",
    r"\bjax\.": "import jax",
    r"\bjax\.ad_checkpoint\.": "import jax.ad_checkpoint",
    r"\bjnp\b": "import jax.numpy as jnp",
    r"\bnp\.": "import numpy as np",
    r"\blax\.": "from jax import lax",
    r"(?<!\.)\bspecial\.": "from jax.scipy import special",
    r"\bPartial\(": "from jax.tree_util import Partial",
    r"\bAxisType\.": "from jax.sharding import AxisType",
    r"\bP\(": "from jax.sharding import PartitionSpec as P",
}


@dataclass(frozen=True)
class Execution:
    name: str
    disable_jit: bool = False
    python_loops: bool = False
    also_replaced: tuple[str, ...] = ()  # further constructs that plain Python stands in for
    gated: bool = False  # as `gate.py` says
    last_callee: str = ""  # a function of `worker/uncompiled.py`, for the construct in which a program ends

    @property
    def replaced(self) -> frozenset[str]:
        looped = (name for name, kind in CONSTRUCTS.items() if kind.in_python_loops and self.python_loops)
        return frozenset([*looped, *self.also_replaced])

    def of(self, source: Source) -> str:
        """The statements that run `source` in this way."""
        style = Style(replaced=self.replaced, gated=self.gated, last_callee=self.last_callee)
        definitions, text = ("", source.text) if style == Style() else source.in_style(style)
        if self.disable_jit:
            text = f"with jax.disable_jit():\n{textwrap.indent(text, '    ')}"
        return definitions + text


AS_WRITTEN = Execution("as written")
DISABLE_JIT = Execution("under disable_jit", disable_jit=True)
PYTHON_LOOPS = Execution("as Python loops", python_loops=True)
INTERPRETED = Execution("interpreted", last_callee="interpreted")
TRACED = Execution("traced", last_callee="traced")


def with_imports(statements: str) -> str:
    known = _IMPORTS | {key: line for kind in CONSTRUCTS.values() for key, line in kind.imports.items()}
    imports = {line for pattern, line in known.items() if re.search(pattern, statements)}
    imports.update(f"import {module}" for module in re.findall(r"\b(jax\.experimental\.\w+)\.\w", statements))
    return "\n".join([*sorted(imports, key=_as_isort_would), "", statements])


def _as_isort_would(line: str) -> tuple[bool, bool, str]:
    word, module, *_ = line.split()
    return module.partition(".")[0] not in sys.stdlib_module_names, word == "from", module
