"""StableHLO's own interpreter, which ships in jaxlib and needs no compiling."""

from __future__ import annotations

import re
from functools import lru_cache, reduce
from operator import mul
from typing import Any, Sequence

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
_SHARDING = re.compile(r"sdy\.(sharding_constraint|reshard)|@Sharding\b")
_FOR_XLA = re.compile(r"sdy\.manual_computation|unreduced=")  # what they mean is the partitioner's to say
_MAIN = re.compile(r"@main\((.*)")
_EXPAND = "builtin.module(func.func(chlo-legalize-to-stablehlo,shape-legalize-to-stablehlo))"
LARGEST = 200  # elements of one array; it takes them one by one, and XLA soon catches up


@lru_cache(maxsize=None)
def exists() -> bool:
    try:
        from jaxlib.mlir.dialects.stablehlo import eval_module, register_stablehlo_passes  # noqa: F401
    except ImportError:
        return False
    return True


def prepare(module: Any, arguments: int) -> Any | None:
    """The module in a form that `evaluate` takes. None if it has none, or takes other arguments."""
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo

    text = module.operation.get_asm(large_elements_limit=8)
    sizes = [reduce(mul, map(int, shape.split("x")[:-1])) for shape in set(_SHAPE.findall(text))]
    if _MAIN.findall(text)[0].count("%arg") != arguments or any(size > LARGEST for size in sizes):
        return None
    if _SHARDING.search(text) and not _FOR_XLA.search(text):
        module = _unsharded(module)
        text = module.operation.get_asm(large_elements_limit=8)
    if "chlo." in text:
        with module.context, ir.Location.unknown():
            stablehlo.register_stablehlo_passes()
            module = ir.Module.parse(str(module))
            passmanager.PassManager.parse(_EXPAND).run(module.operation)
        text = module.operation.get_asm(large_elements_limit=8)
    known = _KNOWN if all(sizes) else _KNOWN - _NOT_ON_EMPTY_ARRAYS
    ops = {op for dialect, op in _OP.findall(text) if dialect != "func" and (dialect, op) != ("sdy", "mesh")}
    return module if ops <= known else None


def _unsharded(module: Any) -> Any:
    """A copy without the ops that only say where a value is to be."""
    from jaxlib.mlir import ir

    def strip(parent: Any) -> None:
        for op in [op for region in parent.regions for block in region for op in block]:
            target = op.attributes["call_target_name"].value if "call_target_name" in op.attributes else ""
            if op.operation.name in ("sdy.sharding_constraint", "sdy.reshard") or target == "Sharding":
                op.results[0].replace_all_uses_with(op.operands[0])
                op.operation.erase()
            else:
                strip(op)

    with module.context, ir.Location.unknown():
        copy = ir.Module.parse(str(module))
        strip(copy.operation)
    return copy


def evaluate(module: Any, arguments: Sequence[Any] = ()) -> list[Any]:
    """From NumPy arrays to NumPy arrays, of integers and floats of 32 or 64 bits."""
    import numpy as np
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

    with module.context, ir.Location.unknown():
        results = stablehlo.eval_module(module, [ir.DenseElementsAttr.get(each) for each in arguments])
        return [np.array(result) for result in results]
