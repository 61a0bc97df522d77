"""The right result of a program, and how far from it a correct JAX may land."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from transfuzz import model
from transfuzz.model.arrays import Untame
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.render import Source
from transfuzz.program.types import Origin

# Rounding is measured by running the model again with noise of float32's size on every operand. JAX's
# formulas and XLA's approximations are not the model's, and two samples can be lucky, hence the factor.
_NOISE = float(np.finfo(np.float32).eps)
_SAMPLES = 2
_ROUNDING_FACTOR = 100

# `odeint` bounds the error of each step, not of its interpolant or its adjoint. The Python loops take
# half the model's steps, so their error is about the difference between the two.
_SOLVER_ERROR = 3e-4
_COARSE_STEPS = 2
_COARSE_FACTOR = 4

_EDGE = 1e-4  # a predicate this near its threshold may go either way; ten times that after an ODE
_LOOSEST = 0.02  # a tolerance beyond this share of the result could hide a real error


@dataclass(frozen=True)
class ExpectedLeaf:
    values: NDArray[Any]
    tolerance: float
    dtype: str
    is_array: bool


@dataclass(frozen=True)
class Expected:
    outline: str
    leaves: dict[str, ExpectedLeaf]
    refusals: frozenset[str] = frozenset()


def expect(source: Source) -> Expected | Inconclusive:
    try:
        exact = model.evaluate(source.text)
        noisy = [model.evaluate(source.text, noise=_NOISE, seed=seed) for seed in range(_SAMPLES)]
        coarse = model.evaluate(source.text, ode_steps=_COARSE_STEPS) if exact.solves else None
    except Untame:
        return Inconclusive("numbers too large")
    if exact.margin < _EDGE * (10 if coarse else 1):
        return Inconclusive("predicate on its edge")
    eps = float(np.finfo(np.float64 if source.x64 else np.float32).eps)
    leaves = {}
    for path, values in exact.leaves.items():
        scale = max(1.0, _largest(values))
        rounding = max(_largest(sample.leaves[path] - values) for sample in noisy) / _NOISE
        tolerance = _ROUNDING_FACTOR * eps * (rounding + scale)
        if coarse:
            tolerance += _SOLVER_ERROR * scale + _COARSE_FACTOR * _largest(coarse.leaves[path] - values)
        if tolerance > _LOOSEST * scale:
            return Inconclusive("ill-conditioned")
        value = source.leaves[path]
        dtype = value.type.dtype.numpy_name(source.x64)
        leaves[path] = ExpectedLeaf(values, _round_up(tolerance), dtype, value.origin is Origin.JAX)
    return Expected(exact.outline, leaves, source.refusals)


def _largest(values: NDArray[Any]) -> float:
    return float(np.abs(values).max())


def _round_up(tolerance: float) -> float:
    """To one digit, so that a repro can state the very tolerance that the oracle used."""
    exponent = math.floor(math.log10(tolerance))
    return float(f"{math.ceil(tolerance / 10**exponent)}e{exponent}")
