"""Has the interpreter run the single primitives that JAX would compile one by one.

Under `disable_jit` a program meets dozens that are new in some shape or dtype. XLA takes five times as
long to compile one as JAX takes to lower it, and most are never called again. This replaces a private
function of JAX's, so what comes of it is only a reason to skip the real execution, and never a finding.
"""

from __future__ import annotations

import contextlib
from functools import lru_cache
from typing import Any, Callable, Iterator

from . import interpreter

_HOT = 40  # calls, which cost about as much as compiling
_DTYPES = {"float32", "float64", "int32", "int64"}


@contextlib.contextmanager
def interpreted_primitives() -> Iterator[None]:
    """Does nothing on a JAX that lacks what it takes."""
    import jax

    dispatch: Any = getattr(jax._src, "dispatch", None)
    jitted = getattr(dispatch, "xla_primitive_callable", None)
    if jitted is None or not interpreter.exists():
        yield
        return
    typeof = getattr(jax, "typeof", None) or jax.core.get_aval

    def stand_in(primitive: Any, **params: Any) -> Callable[..., Any]:
        f = jitted(primitive, **params)
        return lambda *args: _specialised(f, tuple(map(typeof, args)))(*args)

    dispatch.xla_primitive_callable = stand_in
    try:
        yield
    finally:
        dispatch.xla_primitive_callable = jitted


@lru_cache(maxsize=4096)
def _specialised(f: Any, types: tuple[Any, ...]) -> Callable[..., Any]:
    import jax
    import numpy as np

    xla: Callable[..., Any] = f
    if not all(map(_is_plain, types)):
        return xla
    traced = f.trace(*types)
    # There is no public way to make a weakly typed array of a result.
    if not all(_is_plain(out) and not out.weak_type for out in traced.jaxpr.out_avals):
        return xla
    lowered = traced.lower()
    module = interpreter.prepare(lowered.compiler_ir(), len(types))
    if module is None:
        return xla
    tree, calls = lowered.out_tree, 0

    def run(*args: Any) -> Any:
        nonlocal calls
        calls += 1
        if calls > _HOT:
            return xla(*args)
        arrays = [np.asarray(arg, each.dtype, order="C") for arg, each in zip(args, types)]
        return tree.unflatten([jax.device_put(out) for out in interpreter.evaluate(module, arrays)])

    return run


def _is_plain(aval: Any) -> bool:
    return str(getattr(aval, "dtype", "")) in _DTYPES and 0 < aval.size <= interpreter.LARGEST
