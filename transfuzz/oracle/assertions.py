"""What is expected of a program, as the last lines of a script."""

import math
from collections.abc import Iterator

import numpy as np

from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.reference.compare import ANY_NUMBER, Expected, ExpectedLeaf

ANY_RESULT = "assert jax.tree_util.tree_leaves(result)"
_LARGEST_LITERAL = 24  # elements


def assertions(expected: Expected, failure: Failure) -> str:
    return "\n".join(_assertions(expected, failure))


def _assertions(expected: Expected, failure: Failure) -> Iterator[str]:
    """The one that fails, if the result is to blame; and always the values, so that a fix has to be right."""
    subject = f"result{failure.path}"
    match failure.kind:
        case Kind.WRONG_TREE:
            yield f"assert jax.tree_util.tree_map(lambda _: 0, result) == {expected.outline}, result"
        case Kind.WRONG_SHAPE:
            shape = expected.leaves[failure.path].values.shape
            yield f"assert np.shape({subject}) == {shape}, np.shape({subject})"
        case Kind.WRONG_DTYPE:
            dtype = expected.leaves[failure.path].dtype
            yield f'assert str(jnp.result_type({subject})) == "{dtype}", {subject}'
            if (is_weak := expected.leaves[failure.path].is_weak) is not None:
                yield f"assert {'' if is_weak else 'not '}{subject}.weak_type"
        case Kind.WRONG_TYPE:
            yield f"assert isinstance({subject}, jax.Array), type({subject})"
    if expected.about:
        yield _of_one_element(expected, failure)
        return
    for path, leaf in expected.leaves.items():
        yield _close_to(f"result{path}", leaf, failure.index if path == failure.path else 0)
    if expected.calls:
        yield f"assert len(calls) == {expected.calls.values.size}, calls"
        yield _close_to("calls", expected.calls, 0, whole=True)


def _of_one_element(expected: Expected, failure: Failure) -> str:
    """Each element has a tolerance of its own, so only one is asserted: the worst, or one that is judged."""
    for path, leaf in expected.leaves.items():
        tolerances = np.ravel(leaf.tolerance)
        judged = np.flatnonzero(np.isfinite(tolerances))
        if path == failure.path if failure.kind.is_of_a_number else judged.size:
            index = failure.index if failure.kind.is_of_a_number else judged[0]
            place = ", ".join(map(str, np.unravel_index(index, leaf.values.shape)))
            subject = f"np.asarray(result{path})[{place}]" if place else f"result{path}"  # it may be sharded
            value, tolerance = leaf.values.flat[index], tolerances[index]
            if not tolerance:
                return f"assert {subject}.item() == {value.item()}, {subject}"
            if tolerance >= ANY_NUMBER:
                return f"assert jnp.isfinite({subject}), {subject}"
            compared = f"{subject}.item(), {_literal(value)}"
            return f"np.testing.assert_allclose({compared}, rtol=0, atol={tolerance:.3g})"
    return ANY_RESULT


def _literal(number: complex) -> str:
    return f"{number:.10g}" if np.isfinite(number) else f'complex("{number}")'


def _close_to(subject: str, leaf: ExpectedLeaf, worst: int, whole: bool = False) -> str:
    values = leaf.values
    if not values.size:
        return f"assert np.shape({subject}) == {values.shape}, np.shape({subject})"
    if values.size > _LARGEST_LITERAL and not whole:
        sample = sorted({0, worst, values.size // 2, values.size - 1})
        subject, values = f"np.ravel({subject})[{sample}]", values.ravel()[sample]
    if not (tolerance := float(leaf.tolerance)):
        whole = values if np.iscomplexobj(values) else values.astype(int)
        return f"np.testing.assert_array_equal({subject}, {whole.tolist()})"
    decimals = 2 - math.floor(math.log10(tolerance))
    literal = (np.round(values, decimals) + 0).tolist()
    return f"np.testing.assert_allclose({subject}, {literal}, rtol=0, atol={tolerance:g})"
