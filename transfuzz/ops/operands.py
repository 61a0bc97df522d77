"""Valid operands: the domain that each letter of a row stands for, and how its numbers are drawn."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from transfuzz.program.types import Shape

Array = NDArray[Any]

DTYPE_TRAITS = "bfloat16", "float16", "complex", "integer", "unsigned"

# The huge ones are not round, so that they are on no step of a function such as `floor`.
_SPECIAL = 0.0, 1.0, -1.0, 1e-7, -1e-7, 1e-37, 20.37, -20.37, 100.37, -100.37, 1e5 + 0.37, -1e5 - 0.37, 1e10
_FACTORS = 1e-7, 100.37, 1e7


@dataclass(frozen=True)
class Domain:
    draw: Callable[[Random, Shape], Array]
    _: KW_ONLY
    dtype: str = ""  # if it is not that of the call
    holds: Callable[[float], bool] = lambda _: False  # whether one element may be this number
    is_cone: bool = False  # it may be multiplied by any positive number
    may_be_complex: bool = False
    may_be_whole: bool = False
    may_be_half: bool = True
    is_scalar: bool = False
    spelling: str = "{}"  # keeps it in its domain when it is perturbed

    @property
    def special_elements(self) -> list[float]:
        return list(filter(self.holds, _SPECIAL))

    @property
    def special_factors(self) -> list[float]:
        return list(_FACTORS) if self.is_cone else []


def _spread(low: float, high: float, *, signed: bool = False) -> Callable[[Random, Shape], Array]:
    """Distinct numbers, none of them near a multiple of a half, where functions have their kinks."""
    grid = [n / 100 for n in range(round(100 * low), round(100 * high)) if 2 < n % 50 < 48]

    def draw(random: Random, shape: Shape) -> Array:
        sizes = random.sample(grid, math.prod(shape))
        return np.reshape([size * random.choice([-1, 1] if signed else [1]) for size in sizes], shape)

    return draw


def _integers(*numbers: int) -> Callable[[Random, Shape], Array]:
    """Each comes up before any comes up again."""

    def draw(random: Random, shape: Shape) -> Array:
        size = math.prod(shape)
        rounds = [n for _ in range(size // len(numbers) + 1) for n in random.sample(numbers, len(numbers))]
        return np.reshape(rounds[:size], shape)

    return draw


_real = _spread(0.1, 2.4, signed=True)
_small = _spread(0.05, 0.6, signed=True)


def _well_conditioned(random: Random, shape: Shape) -> Array:
    """With eigenvalues and singular values that are far apart."""
    return np.asarray(_small(random, shape) + np.eye(shape[-2], shape[-1]) * (2 + 1.5 * np.arange(shape[-1])))


def _pivoted(random: Random, shape: Shape) -> Array:
    return np.roll(_well_conditioned(random, shape), 1, axis=-2)


def _definite(random: Random, shape: Shape) -> Array:
    matrix = _well_conditioned(random, shape)
    return np.asarray(np.tril(matrix) + np.tril(matrix, -1).swapaxes(-1, -2))


def _singular(random: Random, shape: Shape) -> Array:
    return np.asarray(_pivoted(random, shape) * (np.arange(shape[-1]) != random.randrange(shape[-1])))


def _increasing(random: Random, shape: Shape) -> Array:
    return np.asarray(0.4 * _spread(0.1, 0.9)(random, shape) + np.arange(shape[-1]) - 1.3)


def _numbers(low: float, high: float, holds: Callable[[float], bool], **facts: Any) -> Domain:
    return Domain(_spread(low, high), holds=holds, **facts)


DOMAINS = {
    **dict.fromkeys(
        "xyz", Domain(_real, holds=math.isfinite, is_cone=True, may_be_complex=True, may_be_whole=True)
    ),
    **dict.fromkeys("pqr", _numbers(0.3, 3, lambda x: x > 0, is_cone=True, may_be_whole=True)),
    "e": _numbers(0.3, 3, lambda x: x >= 0, is_cone=True, may_be_complex=True, may_be_whole=True),
    "g": _numbers(1.3, 4, lambda x: x > 1, may_be_complex=True),
    **dict.fromkeys("uv", _numbers(0.1, 0.9, lambda x: 0 <= x <= 1)),
    "s": Domain(_spread(0.1, 0.9, signed=True), holds=lambda x: -1 <= x <= 1, may_be_complex=True),
    "t": Domain(_increasing, is_cone=True),
    "w": _numbers(
        0.3, 3, lambda x: 0 < x < 1, may_be_half=False, spelling="({0} / {0}.sum(-1, keepdims=True))"
    ),
    "A": Domain(_pivoted, is_cone=True, may_be_complex=True),
    "B": Domain(_well_conditioned, is_cone=True, may_be_complex=True),
    "L": Domain(_definite, is_cone=True, may_be_complex=True),  # of which only one triangle is read
    "S": Domain(
        _definite, is_cone=True, may_be_complex=True, spelling="(({0} + {0}.conj().swapaxes(-1, -2)) / 2)"
    ),
    "Z": Domain(_singular),
    **dict.fromkeys("ij", Domain(_integers(0, 1, 2), dtype="int32")),  # an index, or a count
    **dict.fromkeys("nm", Domain(_integers(1, 2, 3, 4), dtype="int32")),
    "o": Domain(_integers(-6, -1, 1, 4, 5, 7), dtype="int32"),  # an index, mostly out of range
    **dict.fromkeys("bc", Domain(_integers(0, 1), dtype="bool")),
    "seed": Domain(_integers(*range(100)), dtype="uint32", is_scalar=True),
    "key": Domain(_integers(*range(100)), dtype="uint32", is_scalar=True, spelling="jax.random.key({})"),
}


def draw(letter: str, random: Random, shape: Shape, dtype: str) -> Array:
    """Numbers that an array of `dtype` can hold."""
    values = DOMAINS[letter].draw(random, shape)
    if dtype == "bool":
        return np.asarray(values > 0)
    if "int" in dtype:
        values = values if DOMAINS[letter].dtype else np.sign(values) * np.ceil(2 * np.abs(values))
        return np.asarray(np.abs(values) if dtype.startswith("u") else values, int)
    if "complex" in dtype:
        imaginary = _small(random, shape)
        is_hermitian = DOMAINS[letter].draw is _definite
        values = values + 1j * ((imaginary - imaginary.swapaxes(-1, -2)) / 2 if is_hermitian else imaginary)
    return np.asarray(np.round(values, 3) + 0)
