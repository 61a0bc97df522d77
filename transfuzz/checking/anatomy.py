"""What a function is made of, as its jaxpr tells."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any, Callable

import jax
from jax.tree_util import tree_leaves

from ..reference.jaxprs import equations as equations_of
from ..reference.leaves import is_traceable
from ..reference.tolerance import eps_of

JAX_HOME = str(Path(jax.__file__).parent) + "/"
_CHECKING = str(Path(__file__).parent) + "/"
_DIFFERENTIATING = re.compile("custom_(jvp|vjp|lin)")
_OPAQUE = re.compile("custom_vmap|callback|ffi_call|hi_primitive")  # JAX has to trust what these are told


@dataclass(frozen=True)
class Anatomy:
    rules: tuple[str, ...] = ()  # where its own derivative rules are defined
    has_unknown_rules: bool = False  # which may be its own or JAX's
    opaque: tuple[str, ...] = ()  # primitives whose batching is not JAX's
    has_while_loop: bool = False
    own_while_loops: tuple[str, ...] = ()  # the functions of JAX's library that call one
    eps: float = 0  # of the coarsest dtype in it

    @property
    def is_all_jax(self) -> bool:
        return not (self.rules or self.has_unknown_rules or self.opaque)


def trace(f: Callable[..., Any], *args: Any) -> Any:
    """Its jaxpr. The result is not rebuilt around placeholders, which its class may not survive."""
    return jax.make_jaxpr(lambda *traced: list(filter(is_traceable, tree_leaves(f(*traced)))))(*args)


def dissect(*jaxprs: Any) -> Anatomy:
    equations = [equation for jaxpr in jaxprs for equation in equations_of(jaxpr)]
    names = {each.primitive.name for each in equations}
    places = [places_of(each) for each in equations if is_rule(each)]
    foreign = {each.primitive.name for each in equations if is_foreign(each)}
    dtypes = {getattr(out.aval, "dtype", None) for each in equations for out in each.outvars}
    return Anatomy(
        rules=tuple(dict.fromkeys(filter(None, map(own_rule, equations)))),
        # `defjvps` hides the rule that it is given in one of its own.
        has_unknown_rules=any(len(each) < 2 or "custom_derivatives.py" in each[-1] for each in places),
        opaque=tuple(sorted({*filter(_OPAQUE.search, names), *foreign})),
        has_while_loop="while" in names,
        own_while_loops=tuple(
            dict.fromkeys(filter(None, (_in_jax(x) for x in equations if x.primitive.name == "while")))
        ),
        eps=max(map(eps_of, dtypes), default=0),
    )


def is_rule(equation: Any) -> bool:
    return bool(_DIFFERENTIATING.match(equation.primitive.name))


def is_foreign(equation: Any) -> bool:
    """Whether its primitive is a library's."""
    return equation.primitive not in _jax_primitives(len(sys.modules))


def own_rule(equation: Any) -> str | None:
    """Where its derivative rule is defined, if that is outside JAX."""
    own = [place for place in places_of(equation) if JAX_HOME not in place and is_rule(equation)]
    return own[-1] if own else None


def users_line(equation: Any) -> str:
    """The innermost one outside JAX and, if there is such a line, outside the installed libraries."""
    frames = getattr(equation.source_info.traceback, "frames", ())
    called = takewhile(lambda frame: not frame.file_name.startswith((_CHECKING, "<composition")), frames)
    outside = [x for x in called if not x.file_name.startswith(JAX_HOME) and "contextlib" not in x.file_name]
    outside.sort(key=lambda frame: "-packages/" in frame.file_name)
    return f"{outside[0].file_name}:{outside[0].line_num}" if outside else ""


def places_of(equation: Any) -> list[str]:
    """Of its function and then its rules, such as "f_bwd at file.py:3". Old JAX does not say."""
    keys = "jaxpr", "call_jaxpr", "fun_jaxpr", "jvp_jaxpr_fun", "bwd"
    parts = (equation.params.get(key) for key in keys)
    infos = (getattr(getattr(part, "jaxpr", part), "debug_info", None) for part in parts)
    return [place for info in infos if " at " in (place := getattr(info, "func_src_info", None) or "")]


def _in_jax(loop: Any) -> str | None:
    """The function that called this loop, if that is JAX's."""
    frames = getattr(loop.source_info.traceback, "frames", ())
    around = dropwhile(lambda frame: frame.function_name != "while_loop", frames)
    caller = next((x for x in around if not re.search("control_flow|traceback_util", x.file_name)), None)
    if caller is None or not caller.file_name.startswith(JAX_HOME):
        return None
    return f"{caller.function_name} of jax/{caller.file_name[len(JAX_HOME) :]}"


@lru_cache(maxsize=1)
def _jax_primitives(imported: int) -> set[Any]:
    """It is asked again once more modules have been `imported`."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("jax._src.")]
    return {
        x
        for module in modules
        for name, x in vars(module).items()
        if name.endswith("_p") and hasattr(x, "bind")
    }
