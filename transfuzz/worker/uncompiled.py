"""Stand-ins for `jax.jit` that learn something of a function without the cost of compiling it."""

from __future__ import annotations

from typing import Any, Callable

from . import interpreter
from .trees import tree_leaves, tree_like


def traced(f: Callable[[], Any]) -> Callable[[], None]:
    import jax

    def run() -> None:
        jax.make_jaxpr(f)()

    return run


def interpreted(f: Callable[[], Any]) -> Callable[[], Any]:
    """XLA runs what StableHLO's interpreter cannot, or all if jaxlib has none."""
    import jax
    import jax.numpy as jnp
    import numpy as np

    seen: list[Any] = []

    def parts() -> list[list[Any]]:
        result = f()
        leaves = [jnp.asarray(leaf) for leaf in tree_leaves(result)]
        seen[:] = tree_like(result, [0] * len(leaves)), [leaf.dtype for leaf in leaves]
        return [_real_parts(leaf) for leaf in leaves]

    def run() -> Any:
        if not interpreter.exists():
            return jax.jit(f)()
        lowered = jax.jit(parts).lower()
        module = interpreter.prepare(lowered.compiler_ir(), 0)
        flat = iter(tree_leaves(lowered.compile()()) if module is None else interpreter.evaluate(module))
        tree, dtypes = seen
        whole = (next(flat) + 1j * next(flat) if dtype.kind == "c" else next(flat) for dtype in dtypes)
        return tree_like(tree, [np.asarray(leaf, dtype) for leaf, dtype in zip(whole, dtypes)])

    return run


def _real_parts(array: Any) -> list[Any]:
    """Arrays of the few dtypes that can be read from the interpreter."""
    if array.dtype.kind == "c":
        return [array.real, array.imag]
    return [array.astype("float32") if array.dtype.itemsize < 4 else array]
