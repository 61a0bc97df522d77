"""The right result of a call in a context, and for each element how far from it a correct JAX may land.

| context | reference |
|---|---|
| the plain call | NumPy's or SciPy's function, or else the plain call in float64 |
| derivatives alone | finite differences |
| any other | the same text with Python loops |

Each function takes what JAX `got`, if that is at hand. Most results pass a tolerance that is quick to find
and tighter than the full one, so the full one is computed only for the others.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, Callable

import numpy as np

from ..calls.context import Context
from .compare import ANY_NUMBER, Array, Expected, ExpectedLeaf, Leaf, difference, largest
from .derivative import Derivative
from .subject import Subject
from .tolerance import Tolerance, eps_of

Leaves = Mapping[str, Leaf]
Slopes = Callable[[Array], "tuple[Array, Array]"]  # from a direction, with their doubts


def expected(subject: Subject, context: Context, got: Leaves | None = None) -> Expected:
    """Raises what the reference raises."""
    with np.errstate(all="ignore"):
        if not context.layers:
            return _of_plain_call(subject, got)
        if context.is_derivative:
            return _of_derivative(subject, context, got, _Elements(subject, context))
        return like(lambda each: each.run_cheaply(context, as_loops=True), subject, got)


def like(reference: Callable[[Subject], Any], subject: Subject, got: Leaves | None = None) -> Expected:
    """What `reference` gives, which has to be the same computation in the same precision."""
    tree = reference(subject)
    leaves = subject.leaves(tree)
    values = [leaf.values for leaf in leaves.values()]
    # Next to an infinity, whether a zero is multiplied or left out decides between a number and NaN.
    is_singular = not all(np.isfinite(each).all() for each in values)

    def within(spreads: Iterable[Array]) -> Expected:
        doubts = [
            np.max(x, initial=0) if _is_inexact(leaf) else x for x, leaf in zip(spreads, leaves.values())
        ]
        return replace(
            _assembled(leaves, values, doubts, subject.tolerance, may_be_nan=is_singular), tree=tree
        )

    first = within([0.0] * len(leaves))
    return first if _admits(first, got) else within(spreads(reference, subject, values))


def gives(subject: Subject, result: Leaves) -> bool:
    """Whether its plain call has these numbers, which another form of the same function gave."""
    with suppress(Exception):
        own = like(lambda each: each.run_cheaply(Context()), subject, result)
        return len(own.leaves) == len(result) and not difference(result, own, ("shape", "value"))
    return False


def along(
    subject: Subject, context: Context, got: Leaves, directions: Sequence[Sequence[Array]]
) -> tuple[dict[str, Leaf], Expected]:
    """A gradient's component along each direction, under its number: as JAX got it, and as it should be."""
    layout = _Components(directions, got, subject.tolerance)
    with np.errstate(all="ignore"):
        return layout.leaves, _of_derivative(subject, context, layout.leaves, layout)


def unchanged(subject: Subject, context: Context) -> Expected:
    """What this JAX gives, up to rounding. Another JAX is held to it."""

    def run(each: Subject) -> Any:
        return each.run_cheaply(context)

    leaves = subject.leaves(run(subject))
    values = [leaf.values for leaf in leaves.values()]
    magnitude = _magnitude(subject)
    return _assembled(
        leaves, values, spreads(run, subject, values), subject.tolerance, context.order, magnitude
    )


def spreads(reference: Callable[[Subject], Any], subject: Subject, values: Sequence[Array]) -> list[Array]:
    """How far each element may move with the rounding of the arguments: the conditioning, with a margin."""
    found = [np.zeros(each.shape) for each in values]
    for other in subject.nudged():
        with suppress(Exception), np.errstate(all="ignore"):  # it may refuse arguments that are a little off
            moved = [leaf.values for leaf in other.leaves(reference(other)).values()]
            if [each.shape for each in moved] == [each.shape for each in values]:
                moves = (
                    np.where(np.isfinite(old), np.abs(new * 1.0 - old), 0) for new, old in zip(moved, values)
                )
                found = list(map(np.maximum, found, moves))
    return [subject.tolerance.conditioning * each for each in found]


def _of_plain_call(subject: Subject, got: Leaves | None) -> Expected:
    plain, wide = Context(), subject.widened
    own = subject.leaves(tree := subject.run_cheaply(plain))
    reference = _independent(subject, own) or _in_int32(subject, own) or (lambda x: x.run_cheaply(plain))
    values = [leaf.values for leaf in wide.leaves(reference(wide)).values()]
    within = partial(_assembled, own, values, tolerance=subject.tolerance)
    if _admits(first := within([0.0] * len(own)), got):
        return first
    return replace(
        _with_second_opinion(
            partial(within, spreads(reference, wide, values)), partial(_in_float64, subject, plain), got
        ),
        tree=tree,
    )


def _independent(subject: Subject, own: Leaves) -> Callable[[Subject], Any] | None:
    """NumPy may lack the function or an option. It also promotes, and so overflows, by rules of its own."""
    if (function := subject.independent) is None or not subject.widens:
        return None

    def reference(each: Subject) -> Any:
        return function(*map(np.asarray, each.values.values()))

    with suppress(Exception):
        theirs = subject.widened.leaves(reference(subject.widened)).values()
        is_short = any(str(x.dtype) in ("int8", "uint8") for x in subject.values.values())
        if len(theirs) == len(own) and all(
            a.dtype == b.dtype if is_short else eps_of(a.dtype) == min(eps_of(b.dtype), eps_of("float64"))
            for a, b in zip(theirs, own.values())
        ):
            return reference
    return None


def _in_int32(subject: Subject, own: Leaves) -> Callable[[Subject], Any] | None:
    """Floats are widened for a second opinion. The widest integers, which are all small, are narrowed."""

    def reference(each: Subject) -> Any:
        values = {name: x.astype("int32") if x.dtype == "int64" else x for name, x in each.values.items()}
        return replace(each, values=values).run_cheaply(Context())

    # What NumPy's function refuses, such as a negative power, has no right answer.
    has_int64 = any(getattr(x, "dtype", None) == "int64" for x in subject.values.values())
    with suppress(Exception):  # the function may want int64
        if has_int64 and subject.widens and subject.independent is None:
            theirs = subject.leaves(reference(subject)).values()
            if [eps_of(x.dtype) for x in theirs] == [eps_of(x.dtype) for x in own.values()]:
                return reference
    return None


def _of_derivative(
    subject: Subject, context: Context, got: Leaves | None, layout: _Elements | _Components
) -> Expected:
    derivative = Derivative(subject, context)
    if subject.surrogate:
        return _finite(layout.leaves, subject, context)

    def within(slopes: Slopes, derivative: Derivative = derivative) -> Callable[..., Expected]:
        values, doubts = layout.of(derivative, slopes)
        # Reverse mode spreads one element's NaN to all.
        is_singular = not all(np.isfinite(each).all() for each in doubts)
        order, size = (
            context.order,
            _magnitude(subject, derivative) if context.order > 1 else derivative.magnitude,
        )
        return partial(
            _assembled, layout.leaves, values, doubts, subject.tolerance, order, size, may_be_nan=is_singular
        )

    if got is not None:
        first = within(lambda direction: (slopes := derivative.roughly(direction), np.zeros(slopes.shape)))()
        if all(np.isfinite(leaf.tolerance).all() for leaf in first.leaves.values()) and _admits(first, got):
            return first
    wide = cache(lambda: (values := _in_float64(subject, context)) and layout.view(values))
    found = _with_second_opinion(within(derivative.along), wide, got)
    if subject.stops_on_purpose and not _admits(found, got) and derivative.stop_gradient:
        held = Derivative(subject, context, holds_stopped=True)
        return _either(found, _with_second_opinion(within(held.along, held), wide, got), got)
    return found


def _magnitude(subject: Subject, inner: Derivative | None = None) -> float:
    """Of the plain call's values, or of the terms of an `inner` derivative if those are larger."""
    values = (leaf.values for leaf in subject.leaves(subject.run_cheaply(Context())).values())
    return max([*map(largest, values), inner.magnitude * (subject.tolerance.unit or 1) if inner else 0])


class _Components:
    """A gradient, seen along a few directions."""

    def __init__(self, directions: Sequence[Sequence[Array]], got: Leaves, tolerance: Tolerance) -> None:
        self._directions, values = directions, [leaf.values for leaf in got.values()]
        self.leaves = {str(i): Leaf(each, "float64") for i, each in enumerate(self.view(values))}
        terms = [self._terms(each, values) for each in directions]
        self._sizes = [(float(np.linalg.norm(x[np.isfinite(x)])), x.size**0.5) for x in terms]
        self._tolerance = tolerance

    def view(self, values: Sequence[Array]) -> list[Array]:
        return [np.asarray(self._terms(each, values).sum()) for each in self._directions]

    def of(self, derivative: Derivative, slopes: Slopes) -> tuple[list[Array], list[Array]]:
        """Each term of a sum may be off by its own allowance."""
        found = [
            [x.reshape(()).real for x in slopes(derivative.direction(each))] for each in self._directions
        ]
        slack = (
            self._tolerance.allowance(norm, 1, derivative.magnitude * root) for norm, root in self._sizes
        )
        return [value for value, _ in found], [doubt + more for (_, doubt), more in zip(found, slack)]

    @staticmethod
    def _terms(direction: Sequence[Array], values: Sequence[Array]) -> Array:
        return np.concatenate([g[v != 0] * v[v != 0] for g, v in zip(values, direction)]).real


class _Elements:
    """How a derivative's result is made of slopes along directions."""

    def __init__(self, subject: Subject, context: Context) -> None:
        self._layer = layer = context.layers[0]
        inner = subject.leaves(subject.run_cheaply(context.inner))
        self._outputs = {path: leaf for path, leaf in inner.items() if _is_inexact(leaf)}
        chosen = [subject.values[name] for name in layer.chosen]
        self._inputs = {path: x for path, x in subject.leaves(chosen).items() if _is_inexact(x)}
        self.leaves: Leaves = self._inputs if layer.kind == "grad" else self._outputs
        if layer.kind in ("jacfwd", "jacrev"):
            [x] = self._inputs.values()
            self.leaves = {
                path: Leaf(
                    np.zeros(out.values.shape + x.values.shape), (out if layer.kind == "jacfwd" else x).dtype
                )
                for path, out in self._outputs.items()
            }

    def view(self, values: list[Array]) -> list[Array]:
        return values

    def of(self, derivative: Derivative, slopes: Slopes) -> tuple[list[Array], list[Array]]:
        """The values and the doubts of each leaf."""
        if self._layer.kind == "jvp":
            values, doubts = slopes(derivative.tangents())
        else:
            columns = [
                self._column(derivative, slopes, place, "complex" in leaf.dtype)
                for places, leaf in zip(derivative.inputs, self._inputs.values())
                for place in places.flat
            ]
            values, doubts = (np.stack(each, -1).ravel() for each in zip(*columns or [(np.zeros(0),) * 2]))
        shapes = [leaf.values.shape for leaf in self.leaves.values()]
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])[:-1]
        first, second = (
            [x.reshape(shape) for x, shape in zip(np.split(each, ends), shapes)] for each in (values, doubts)
        )
        return [
            x if "complex" in leaf.dtype else x.real for x, leaf in zip(first, self.leaves.values())
        ], second

    @staticmethod
    def _column(derivative: Derivative, slopes: Slopes, place: int, is_complex: bool) -> tuple[Array, Array]:
        """By a complex element, it has JAX's convention for the gradient of a real function."""
        value, doubt = slopes(derivative.unit(place))
        if not is_complex:
            return value, doubt
        imaginary, more = slopes(derivative.unit(place, 1j))
        return value - 1j * imaginary, doubt + more


def _assembled(
    like: Leaves,
    values: Sequence[Array],
    doubts: Sequence[Array],
    tolerance: Tolerance,
    order: int = 0,
    magnitude: float = 0,
    *,
    strictly: bool = True,
    may_be_nan: bool = False,
) -> Expected:
    """With the paths and the dtypes of `like`."""
    leaves = {}
    for (path, leaf), value, doubt in zip(like.items(), values, doubts):
        if not _is_inexact(leaf):
            within = np.where(doubt == 0, 0, np.inf)
        else:
            within = doubt + tolerance.allowance(value, order, magnitude, strictly=strictly)
            within = np.where(np.abs(value) + within + magnitude < tolerance.limit, within, np.inf)
        leaves[path] = ExpectedLeaf(
            value, np.broadcast_to(within, value.shape), leaf.dtype, may_be_nan=may_be_nan
        )
    return Expected(None, leaves, is_measured=True)


def _with_second_opinion(
    within: Callable[..., Expected], in_float64: Callable[[], list[Array] | None], got: Leaves | None
) -> Expected:
    """An element is held to the strict tolerance only if JAX's formula meets that in float64."""
    strict = within()
    wide = None if _admits(strict, got) else in_float64()
    if wide is None or [x.shape for x in wide] != [x.values.shape for x in strict.leaves.values()]:
        return strict
    leaves = {
        path: replace(leaf, tolerance=np.where(leaf.excess(values) <= 0, leaf.tolerance, loose.tolerance))
        for (path, leaf), loose, values in zip(
            strict.leaves.items(), within(strictly=False).leaves.values(), wide
        )
    }
    is_right = all(np.all(leaf.excess(values) <= 0) for leaf, values in zip(leaves.values(), wide))
    return replace(strict, leaves=leaves, is_right_in_float64=is_right)


def _in_float64(subject: Subject, context: Context) -> list[Array] | None:
    """What JAX itself gives there, if that is not where the subject is."""
    wide = subject.widened
    with suppress(Exception):
        if wide is not subject and subject.tolerance.eps > eps_of("float64"):
            return [leaf.values for leaf in wide.leaves(wide.run_cheaply(context)).values()]
    return None


def _finite(like: Leaves, subject: Subject, context: Context) -> Expected:
    """All that can be said of a surrogate: that it is finite, if the value is, and if it is in float64."""
    plain = subject.leaves(subject.run_cheaply(Context())).values()
    is_finite = all(np.isfinite(leaf.values).all() for leaf in plain) and all(
        np.all(np.abs(each) < subject.tolerance.limit)
        for each in _in_float64(replace(subject, widens=True), context) or ()
    )
    leaves = {
        path: ExpectedLeaf(
            np.zeros(x.values.shape), np.full(x.values.shape, ANY_NUMBER if is_finite else np.inf), x.dtype
        )
        for path, x in like.items()
    }
    return Expected(None, leaves, is_measured=True)


def _either(one: Expected, other: Expected, got: Leaves | None) -> Expected:
    """`other`, but for the elements at which `one` admits what JAX got.

    A `stop_gradient` may only spare work, with a rule further on that makes up for it.
    """
    leaves = dict(other.leaves)
    for (path, leaf), actual in zip(one.leaves.items(), (got or {}).values()):
        if actual.values.shape == leaf.values.shape:
            is_right = (leaf.excess(actual.values) <= 0) & (
                leaf.tolerance < 0.1 * max(largest(leaf.values), 1)
            )
            parts = {
                name: np.where(is_right, getattr(leaf, name), getattr(leaves[path], name))
                for name in ("values", "tolerance")
            }
            leaves[path] = replace(leaves[path], **parts)
    return replace(other, leaves=leaves)


def _admits(found: Expected, got: Leaves | None) -> bool:
    return (
        got is not None
        and len(got) == len(found.leaves)
        and difference(got, found, ("shape", "value")) is None
    )


def _is_inexact(leaf: Leaf) -> bool:
    return eps_of(leaf.dtype) > 0
