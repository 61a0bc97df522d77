"""The numbers of a constant, from its seed, as source."""

from random import Random

import numpy as np

from transfuzz.program.text.expressions import call, filled
from transfuzz.program.types import HALVES, INTEGER, UNSIGNED, WRAPPING, DType, Fill, Origin, Type

AS_KEY = 'jax.random.wrap_key_data(jnp.stack([{0}] * 2, -1).astype("uint32"))'
_LONGEST = 64  # elements that are written out
_WHOLE = 4
_RANGES = {Fill.MIXED: (-1, 1), Fill.TINY: (-1e-6, 1e-6), Fill.WIDE: (-5, 5)}


def literal(type: Type, origin: Origin, fill: Fill, seed: int, *, for_model: bool = False) -> str:
    """The model computes in float64 throughout."""
    if type.dtype is DType.KEY:
        seeds = literal(Type(DType.INT, type.shape), origin, fill, seed)
        return seeds if for_model else AS_KEY.format(seeds)
    is_narrow = type.dtype in WRAPPING or (type.dtype in HALVES and not for_model)
    if not type.size:
        numbers = filled("zeros", type).replace("jnp.", "np.", 1)
    elif fill in (Fill.ALL_ZERO, Fill.ALL_ONE):
        kind = {DType.BOOL: bool, DType.COMPLEX: complex}.get(type.dtype, float if type.is_inexact else int)
        numbers = repr(np.full(type.shape, fill is Fill.ALL_ONE, kind).tolist())
    elif type.size > _LONGEST:
        numbers = _generated(type, fill, seed)
    else:
        rng = Random(seed)
        numbers = repr(
            np.reshape([_number(type.dtype, fill, rng) for _ in range(type.size)], type.shape).tolist()
        )
    if origin is Origin.PYTHON:
        return numbers
    module = "jnp" if origin is Origin.JAX else "np"
    return call(f"{module}.array", numbers, *([type.dtype.spelling] if is_narrow else []))


def _integers(dtype: DType, fill: Fill) -> tuple[int, int]:
    if dtype in WRAPPING:
        most = 200 if dtype is DType.INT16 else 20  # so that a product may wrap around
        return 0 if dtype in UNSIGNED else -most, most
    return (-7, 9) if fill is Fill.WIDE else (0, 3)


def _number(dtype: DType, fill: Fill, rng: Random) -> complex:
    def real() -> float:
        size, sign = 0.2 + 0.75 * rng.random(), 1 if rng.random() < 0.7 else -1
        match fill:
            case Fill.MIXED:
                return round(size * sign, 2)
            case Fill.WHOLE:
                return float(rng.randint(-_WHOLE, _WHOLE))
            case Fill.WIDE:
                return round(5 * size * sign, 2)
            case Fill.TINY:
                return float(f"{size * sign:.1f}e-{rng.randint(4, 8)}")
            case Fill.ZEROS | Fill.ONES if rng.random() < 0.5:
                return float(fill is Fill.ONES)
        return round(size, 2)

    if dtype is DType.BOOL:
        return rng.random() < 0.5
    if dtype in INTEGER:
        return rng.randint(*_integers(dtype, fill))
    return complex(real(), real()) if dtype is DType.COMPLEX else real()


def _generated(type: Type, fill: Fill, seed: int) -> str:
    """NumPy promises that `RandomState` gives the same numbers in every release."""
    source = f"np.random.RandomState({seed})"
    if type.dtype in INTEGER:
        low, high = _integers(type.dtype, fill)
        return call(f"{source}.randint", low, high + 1, type.shape)
    if fill is Fill.WHOLE:
        unit = "(1 - 2j)" if type.dtype is DType.COMPLEX else "1.0"
        return f"{call(f'{source}.randint', -_WHOLE, _WHOLE + 1, type.shape)} * {unit}"
    numbers = call(f"{source}.uniform", *_RANGES.get(fill, (0.2, 1)), type.shape)
    return numbers + {DType.BOOL: " > 0.5", DType.COMPLEX: " * (0.8 + 0.6j)"}.get(type.dtype, "")
