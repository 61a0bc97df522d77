"""The right result of a trial, and for each element how far from it a correct JAX may land.

An infinite tolerance means that the element is not judged: it is at a kink, a jump or a pole, or its dtype
cannot hold it. `docs/sweep.md` gives the rules in words.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from ..analysis import in_float64
from .differences import CENTRAL, ONE_SIDED, Differences, Stencil
from .plain import PlainCall, by_jax, by_numpy
from .question import Array, Question, eps_of, flat, largest, widened
from .running import run

_EPS = float(np.finfo(float).eps)
_UNIT = 0.737  # of steps, so that none is a multiple of a function's period
_FINE = 1e-4
_SHARP = 1e-3  # the share by which the stencils may differ at a smooth point
_DIGITS_LOST = 0.1  # the relative error that counts at a special point
_NEGLIGIBLE = 1e-15  # below this, some intermediate of float32 may rightly underflow
_FINITE = 1e18  # and above it, overflow
_FINITE_IN_HALF = 300
_ANY_NUMBER = 1e38


@dataclass(frozen=True)
class Expectation:
    tree: Any
    values: Array  # of all its leaves
    tolerance: Array
    is_right_in_float64: bool = False

    def admits(self, got: Array) -> bool:
        return got.shape == self.values.shape and bool(np.all(_within(got, self.values, self.tolerance)))


class Reference:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._is_narrow = question.eps > _EPS
        # Then only JAX's own result in float64 can tell something: whether it is finite.
        self._is_blind = question.order > 0 and (question.surrogate or (question.by_bits and self._is_narrow))
        self._widens = not question.by_bits or self._is_blind
        self._arrays = {name: widened(x) if self._widens else x for name, x in question.arrays().items()}
        self._plain: PlainCall | None = None
        self._tree: Any = None

    def roughly_admits(self, got: Array) -> bool:
        """With one step, and no allowance for conditioning. That settles most trials."""
        question = self._question
        values = None if self._is_blind else self._first_values(1e-4 * (min(abs(question.point or 1), 1)))
        if values is None or values.shape != got.shape or not np.all(np.abs(values) < _FINITE):
            return False
        tight, _ = self._allowances(values)
        return bool(np.all(np.abs(got - values) <= tight))

    def expectation(self, got: Array | None = None) -> Expectation | None:
        """None if the plain call fails. If it admits `got`, it may be tighter than it would be without."""
        if (values := self._first_values(1e-4)) is None:
            return None
        if self._is_blind:
            values = self._in_float64(values)
            return Expectation(self._tree, values, np.where(np.abs(values) < _FINITE, _ANY_NUMBER, np.inf))
        error, step = np.zeros(values.shape), 0.0
        if self._question.order:
            values, error, step = self._slopes()
        doubt = 10 * error + self._conditioning(step)
        limit = _FINITE_IN_HALF if "float16" in self._question.gives else _FINITE
        tight, loose = (
            np.where(np.abs(values) + doubt + each < limit, doubt + each, np.inf)
            for each in self._allowances(values)
        )
        if self._question.by_bits and not np.isfinite(tight).all():
            tight[:] = np.inf  # float64 draws other numbers, so it cannot tell if a derivative overflows too
        found = Expectation(self._tree, values, tight)
        if not self._is_narrow or not self._widens or (got is not None and found.admits(got)):
            return found
        wide = self._in_float64(values)
        tolerance = np.where(_within(wide, values, tight), tight, loose)
        return Expectation(self._tree, values, tolerance, bool(np.all(_within(wide, values, tolerance))))

    def _first_values(self, step: float) -> Array | None:
        """Settles whose plain call is used."""
        question, dtypes = self._question, tuple(str(x.dtype) for x in self._arrays.values())
        uses_numpy = question.like_numpy and not question.order and self._widens
        for plain in [by_numpy] * uses_numpy + [by_jax]:
            self._plain = plain(question.function, dtypes)
            self._plain.magnitude = 0
            with contextlib.suppress(Exception):
                values = self._values(step, CENTRAL, self._arrays)
                if plain is by_jax or _is_comparable(
                    jax.tree_util.tree_leaves(self._tree), question.gives, dtypes
                ):
                    return values
        return None

    def _values(self, step: float, stencil: Stencil, arrays: dict[str, Array]) -> Array:
        names = {"jax": Differences(step, stencil), "jnp": np, "np": np, "f": self._plain, **arrays}
        with in_float64() if self._widens else contextlib.nullcontext():
            self._tree = self._question.execute(names)
        return flat(self._tree)

    def _in_float64(self, like: Array) -> Array:
        """What JAX itself gives there."""
        with contextlib.suppress(Exception), in_float64():
            if (values := flat(run(self._question, self._arrays))).shape == like.shape:
                return values
        return np.full(like.shape, np.nan + 0j)

    def _steps(self) -> Iterator[float]:
        if self._question.point is None:
            yield from (_UNIT * 10.0**-k for k in range(2, 6))
            return
        size = abs(self._question.point)
        yield from (step for k in range(1, 7) if (step := _UNIT * 10.0**-k) > 1e3 * _EPS * size)
        yield from (_UNIT * size * 10.0**-k for k in (2, 3, 4, 10) if 0 < size < 1)

    def _slopes(self) -> tuple[Array, Array, float]:
        """For each element the sharpest estimate and its error; and the step that is best for most."""
        steps = list(self._steps())
        values, errors = map(np.array, zip(*map(self._estimate, steps)))
        # A function that rounds inside, as to float32, is flat over a fine step. That can only raise a doubt.
        usable = np.where((values == 0) & (np.array(steps)[:, None] < _FINE), np.inf, errors)
        best = np.argmin(usable, axis=0)
        value, error = (np.take_along_axis(each, best[None], axis=0)[0] for each in (values, usable))
        is_disputed = np.any(np.abs(values - value) > 10 * (errors + error), axis=0)
        step = steps[np.bincount(best).argmax()]
        self._estimate(step)  # so that the magnitude is that of a step which resolves the function
        error = np.where(is_disputed, np.inf, error)
        if self._question.point is not None and not np.isfinite(error).all():
            error[:] = np.inf  # reverse mode spreads one element's NaN to all
        return value, error, step

    def _estimate(self, step: float) -> tuple[Array, Array]:
        """The error is infinite where this step does not resolve the function."""
        assert self._plain
        question, self._plain.magnitude = self._question, 0
        central, *sided = (self._values(step, each, self._arrays) for each in (CENTRAL, *ONE_SIDED))
        truncation = np.max([np.abs(each - central) for each in sided], axis=0)
        if question.point is None:
            size, magnitude = largest(central), 10 * (1 + self._plain.magnitude) ** 2  # of the loss
        else:
            size, magnitude = np.abs(central), self._plain.magnitude
        rounding = (self._plain.eps or _EPS) * (8 * magnitude / step**question.order)
        rounding += _EPS * abs(question.point or 0) / step * size
        rounding += (central == 0) * _EPS / step**question.order  # a sum inside it may have absorbed the step
        is_resolved = (truncation <= _SHARP * size + rounding) & (magnitude < _FINITE)
        return central, np.where(is_resolved, truncation + rounding, np.inf)

    def _conditioning(self, step: float) -> Array:
        """How far the result moves if the operands are rounded otherwise, and with a margin."""
        eps, random, moves = self._question.eps, np.random.default_rng(0), []
        exact = self._values(step, CENTRAL, self._arrays)
        for _ in range(2):
            noise = {
                name: eps * random.choice([-1, 1], x.shape) * random.uniform(2, 6, x.shape)
                for name, x in self._arrays.items()
            }
            for sign in (-1, 1):
                moved = {
                    name: np.asarray(x * (1 + sign * noise[name]), x.dtype) if eps_of(x.dtype) else x
                    for name, x in self._arrays.items()
                }
                try:
                    moves.append(np.abs(self._values(step, CENTRAL, moved) - exact))
                except Exception:  # SciPy checks its domain
                    moves.append(np.full(exact.shape, np.inf))
        return (3 if eps > 1e-4 else 25) * np.max(moves, axis=0)

    def _allowances(self, values: Array) -> tuple[Array, Array]:
        """What the formula may cost: if the same formula is right in float64, and otherwise."""
        assert self._plain
        question, leaves = self._question, jax.tree_util.tree_leaves(self._tree)
        sizes = [np.size(leaf) for leaf in leaves]
        is_inexact = np.repeat([eps_of(dtype) > 0 for dtype in question.gives], sizes)
        norms = np.repeat([largest(part) for part in np.split(values, np.cumsum(sizes)[:-1])], sizes)
        if question.point is None:
            share = max(1e-5, 3 * question.eps**0.5) * (2 if question.order else 1)
            usual = is_inexact * share * np.maximum(norms, 1)
            return usual, usual
        # Terms as large as the function's values may cancel. In an array op, some always do.
        unit = min(abs(question.point), 1) if question.is_factor else 1
        terms = max(self._plain.magnitude, unit) / unit**question.order
        loose = _DIGITS_LOST * norms + 100 * question.eps * terms + _NEGLIGIBLE
        is_strict = question.order < 2 and not any(x.shape for x in self._arrays.values())
        is_strict &= np.abs(values) > 1e3 * _EPS * terms * question.order
        tight = np.where(is_strict, _DIGITS_LOST * np.abs(values) + _NEGLIGIBLE, loose)
        return is_inexact * tight, is_inexact * loose


def _is_comparable(by_numpy: list[Array], by_jax: list[str], operands: tuple[str, ...]) -> bool:
    """NumPy has its own rules of promotion, and so of overflow and of rounding."""
    is_short = not {"int8", "uint8"}.isdisjoint(operands)
    return len(by_numpy) == len(by_jax) and all(
        str(leaf.dtype) == dtype if is_short else eps_of(leaf.dtype) == min(eps_of(dtype), _EPS)
        for leaf, dtype in zip(by_numpy, by_jax)
    )


def _within(got: Array, values: Array, tolerance: Array) -> Array:
    return np.isinf(tolerance) | (np.abs(got - values) <= tolerance)
