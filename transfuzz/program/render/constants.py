"""The numbers of a constant, from its seed, as source."""

import random

import numpy as np

from transfuzz.program.render.text import call, filled
from transfuzz.program.syntax import Constant
from transfuzz.program.types import INTEGER, DType, Fill, Origin

_LONGEST = 64  # elements that are written out
_RANGES = {Fill.MIXED: (-1, 1), Fill.TINY: (-1e-6, 1e-6), Fill.WIDE: (-5, 5)}


def literal(node: Constant, *, for_model: bool = False) -> str:
    """The model computes in float64 throughout."""
    type = node.type
    is_narrow = type.dtype is DType.INT8 or (type.dtype is DType.HALF and not for_model)
    if not type.size:
        numbers = filled("zeros", type).replace("jnp.", "np.", 1)
    elif type.size > _LONGEST:
        numbers = _generated(node)
    else:
        rng = random.Random(node.seed)
        numbers = repr(np.reshape([_number(node, rng) for _ in range(type.size)], type.shape).tolist())
    if node.origin is Origin.PYTHON:
        return numbers
    module = "jnp" if node.origin is Origin.JAX else "np"
    return call(f"{module}.array", numbers, *([type.dtype.spelling] if is_narrow else []))


def _integers(node: Constant) -> tuple[int, int]:
    if node.type.dtype is DType.INT8:
        return -20, 20
    return (-7, 9) if node.fill is Fill.WIDE else (0, 3)


def _number(node: Constant, rng: random.Random) -> complex:
    def real() -> float:
        size, sign = 0.2 + 0.75 * rng.random(), 1 if rng.random() < 0.7 else -1
        match node.fill:
            case Fill.MIXED:
                return round(size * sign, 2)
            case Fill.WIDE:
                return round(5 * size * sign, 2)
            case Fill.TINY:
                return float(f"{size * sign:.1f}e-{rng.randint(4, 8)}")
            case Fill.ZEROS | Fill.ONES if rng.random() < 0.5:
                return float(node.fill is Fill.ONES)
        return round(size, 2)

    if node.type.dtype is DType.BOOL:
        return rng.random() < 0.5
    if node.type.dtype in INTEGER:
        return rng.randint(*_integers(node))
    return complex(real(), real()) if node.type.dtype is DType.COMPLEX else real()


def _generated(node: Constant) -> str:
    """NumPy promises that `RandomState` gives the same numbers in every release."""
    source, shape = f"np.random.RandomState({node.seed})", node.type.shape
    if node.type.dtype in INTEGER:
        low, high = _integers(node)
        return call(f"{source}.randint", low, high + 1, shape)
    numbers = call(f"{source}.uniform", *_RANGES.get(node.fill, (0.2, 1)), shape)
    return numbers + {DType.BOOL: " > 0.5", DType.COMPLEX: " * (0.8 + 0.6j)"}.get(node.type.dtype, "")
