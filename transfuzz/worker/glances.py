"""Stand-ins for `jax.jit` that learn something of a function without the cost of compiling it."""

from __future__ import annotations

import re
from typing import Any, Callable

from .trees import tree_leaves, tree_like

# The interpreter aborts the process on an op that it lacks, so these are named, and any other goes to XLA.
_KNOWN = set(
    """
    abs add and atan2 bitcast_convert broadcast_in_dim case cbrt ceil clamp compare complex concatenate
    constant convert convolution cosine divide dot_general dynamic_slice dynamic_update_slice exponential
    exponential_minus_one floor fma gather if imag iota is_finite log log_plus_one logistic maximum minimum
    multiply negate not optimization_barrier or pad power real reduce reduce_precision reduce_window
    remainder reshape return reverse round_nearest_afz round_nearest_even rsqrt scatter select
    select_and_scatter shift_left shift_right_arithmetic shift_right_logical sign sine slice sort sqrt
    subtract tan tanh transpose while xor
    """.split()  # noqa: SIM905
)
_NOT_ON_EMPTY_ARRAYS = {
    "convolution",
    "dot_general",
    "reduce_window",
    "scatter",
    "select_and_scatter",
    "sort",
}
_OP = re.compile(r"""(?:= |^ *)"?(\w+)\.(\w+)""", re.MULTILINE)
_SHAPE = re.compile(r"tensor<((?:\d+x)+)")
_LARGEST = 200  # elements of one array; it takes them one by one, and XLA soon catches up
_EXPAND = "builtin.module(func.func(chlo-legalize-to-stablehlo,shape-legalize-to-stablehlo))"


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
        if not _has_interpreter():
            return jax.jit(f)()
        lowered = jax.jit(parts).lower()
        flat = iter(_interpret(lowered.compiler_ir()) or tree_leaves(lowered.compile()()))
        tree, dtypes = seen
        whole = (next(flat) + 1j * next(flat) if dtype.kind == "c" else next(flat) for dtype in dtypes)
        return tree_like(tree, [np.asarray(leaf, dtype) for leaf, dtype in zip(whole, dtypes)])

    return run


def _real_parts(array: Any) -> list[Any]:
    """Arrays of the few dtypes that can be read from the interpreter."""
    if array.dtype.kind == "c":
        return [array.real, array.imag]
    return [array.astype("float32") if array.dtype.itemsize < 4 else array]


def _has_interpreter() -> bool:
    try:
        from jaxlib.mlir.dialects.stablehlo import eval_module, register_stablehlo_passes  # noqa: F401
    except ImportError:
        return False
    return True


def _interpret(original: Any) -> list[Any] | None:
    import numpy as np
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo

    text = original.operation.get_asm(large_elements_limit=8)
    sizes = [np.prod([int(n) for n in shape.split("x")[:-1]]) for shape in set(_SHAPE.findall(text))]
    if "@main()" not in text or any(size > _LARGEST for size in sizes):
        return None
    with original.context, ir.Location.unknown():
        module = original
        if "chlo." in text:
            stablehlo.register_stablehlo_passes()
            module = ir.Module.parse(str(original))
            passmanager.PassManager.parse(_EXPAND).run(module.operation)
            text = module.operation.get_asm(large_elements_limit=8)
        known = _KNOWN if all(sizes) else _KNOWN - _NOT_ON_EMPTY_ARRAYS
        if not all(dialect == "func" or name in known for dialect, name in _OP.findall(text)):
            return None
        return [np.array(result) for result in stablehlo.eval_module(module, [])]
