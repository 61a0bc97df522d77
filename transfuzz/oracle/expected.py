"""The right result of a program, and how far from it a correct JAX may land."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from transfuzz import model
from transfuzz.model.arrays import InfiniteSlope, TooLarge
from transfuzz.model.black_box import Undefined
from transfuzz.model.exact import Exact
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.render import Source
from transfuzz.program.types import Origin
from transfuzz.reference.compare import Expected, ExpectedLeaf


@dataclass(frozen=True)
class _Precision:
    """Rounding is measured by running the model again with `noise` on every operand.

    JAX's formulas and XLA's approximations are not the model's, and a few samples can be lucky, hence the
    `factor`. XLA computes float16 in float32, so there it has only rounding to allow for.
    """

    noise: float
    samples: int
    factor: float
    edge: float  # a predicate this near its threshold may go either way; ten times that after an ODE
    loosest: float  # a tolerance beyond this share of the result could hide a real error


_USUAL = _Precision(float(np.finfo(np.float32).eps), samples=2, factor=100, edge=1e-4, loosest=0.02)
_HALF = _Precision(float(np.finfo(np.float16).eps), samples=4, factor=10, edge=0.01, loosest=0.25)

# An ODE solver bounds the error of each step, not of its interpolant or its adjoint. The Python loops take
# half the model's steps, so their error is about the difference between the two.
_SOLVER_ERROR = 3e-4
_COARSE_STEPS = 2
_COARSE_FACTOR = 4
_FINE_STEPS = 15  # no multiple of the others, so it looks at the dynamics at other times
_ILL_CONDITIONED = Inconclusive("ill-conditioned")


class PlainCaller(Hashable, Protocol):
    """What can make plain calls of an op that has no model."""

    def plain_call(self, source: Source, question: dict[str, Any]) -> dict[str, Any]: ...


def expect(source: Source, runner: PlainCaller | None = None) -> Expected | Inconclusive:
    """Only a program with an op that has no model needs a `runner`."""
    return _expect(source, runner if source.preamble else None)


@lru_cache(maxsize=4)  # drawing, the interpreter and the oracle each ask
def _expect(source: Source, runner: PlainCaller | None) -> Expected | Inconclusive:
    if source.is_exact:
        return _exactly(source)
    precision = _HALF if source.has_half else _USUAL
    if source.eps > precision.noise:
        precision = replace(_HALF, noise=source.eps, edge=10 * source.eps)
    evaluate = partial(
        model.evaluate, source.meaning, plain_calls=partial(runner.plain_call, source) if runner else None
    )
    try:
        exact = evaluate(fills_zeros=source.fills_zeros)
        noisy = [evaluate(noise=precision.noise, seed=seed) for seed in range(precision.samples)]
        coarse = evaluate(steps=_COARSE_STEPS) if exact.is_approximate else None
    except Undefined:
        return Inconclusive("the plain call fails")
    except InfiniteSlope:
        return Inconclusive("infinite slope times zero")
    except TooLarge:
        return Inconclusive("numbers too large")
    if exact.margin < precision.edge * (10 if coarse else 1):
        return Inconclusive("predicate on its edge")
    is_wide = source.x64 and not (source.has_half or source.preamble)
    eps = float(np.finfo(np.float64).eps) if is_wide else precision.noise

    def tolerance(of: Callable[[model.Meaning], NDArray[Any]]) -> float | None:
        values = of(exact)
        scale = max(1.0, _largest(values))
        rounding = max(_largest(of(sample) - values) for sample in noisy) / precision.noise
        found = precision.factor * eps * (rounding + scale)
        if coarse:
            found += _SOLVER_ERROR * scale + _COARSE_FACTOR * _largest(of(coarse) - values)
        return _round_up(found) if found <= precision.loosest * scale else None

    leaves, calls = {}, None
    for path, value in source.leaves.items():
        if (within := tolerance(lambda meaning, path=path: meaning.leaves[path])) is None:  # type: ignore[misc]
            return _ILL_CONDITIONED
        dtype = value.type.dtype.numpy_name(source.x64)
        is_weak = value.is_weak if value.type.is_inexact else None
        leaves[path] = ExpectedLeaf(exact.leaves[path], within, dtype, value.origin is Origin.JAX, is_weak)
    if source.has_callbacks:
        if (within := tolerance(lambda meaning: meaning.calls)) is None:
            return _ILL_CONDITIONED
        calls = ExpectedLeaf(exact.calls, within, "float64", is_array=False)
    return Expected(exact.outline, leaves, calls, exact.is_approximate, bool(source.preamble))


def _exactly(source: Source) -> Expected | Inconclusive:
    """A GPU multiplies float32 in TF32, which has the digits of float16."""
    largest = round(2 / max(source.eps, _HALF.noise))
    try:
        meaning = model.evaluate(source.meaning, exact=Exact(largest, largest if source.has_half else 2**24))
    except TooLarge:
        return Inconclusive("numbers too large")
    leaves = {
        path: ExpectedLeaf(meaning.leaves[path], 0, value.type.dtype.numpy_name(source.x64))
        for path, value in source.leaves.items()
    }
    return Expected(meaning.outline, leaves)


def has_converged(source: Source, expected: Expected, runner: PlainCaller) -> bool:
    """Whether many more steps of its ODEs leave `expected` as it is. Too slow to ask of every program.

    Two coarse solutions can agree by chance, where both step over a sharp turn of the dynamics.
    """
    if not expected.is_approximate:
        return True
    try:
        fine = model.evaluate(
            source.meaning, steps=_FINE_STEPS, plain_calls=partial(runner.plain_call, source)
        )
    except (TooLarge, Undefined):
        return False
    return all(
        _largest(fine.leaves[path] - leaf.values) <= leaf.tolerance / 2
        for path, leaf in expected.leaves.items()
    )


def _largest(values: NDArray[Any]) -> float:
    """A NaN counts, and makes whatever it bounds ill-conditioned."""
    return float(np.abs(values).max(initial=0))


def _round_up(tolerance: float) -> float:
    """To one digit, so that a repro can state the very tolerance that the oracle used."""
    exponent = math.floor(math.log10(tolerance))
    return float(f"{math.ceil(tolerance / 10**exponent)}e{exponent}")
