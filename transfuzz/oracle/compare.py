"""Compares one execution's outcome with what is expected."""

from dataclasses import replace

import numpy as np

from transfuzz.execution.outcomes import (
    DeviceFull,
    Died,
    Excused,
    Leaf,
    Outcome,
    OutOfMemory,
    Raised,
    Returned,
    TimedOut,
)
from transfuzz.oracle.assertions import assertions
from transfuzz.oracle.expected import Expected, ExpectedLeaf
from transfuzz.oracle.signatures import is_missing_rule, signature
from transfuzz.oracle.verdict import REFUSED, REFUSED_PLAINLY, Failure, Inconclusive, Kind
from transfuzz.program.executions import AS_WRITTEN, Execution
from transfuzz.program.render.on_mesh import WRONG_SHARDING

# Bytes that no program of ours has a use for. Below this, it was the limit that was tight.
_RUNAWAY = 2**30


def compare(outcome: Outcome, expected: Expected, execution: Execution) -> Failure | Inconclusive | None:
    """None if the outcome is right."""
    verdict = _compare(outcome, expected, execution)
    if isinstance(verdict, Failure) and expected.is_measured:
        return replace(verdict, assertions=assertions(expected, verdict))
    return verdict


def _compare(outcome: Outcome, expected: Expected, execution: Execution) -> Failure | Inconclusive | None:
    match outcome:
        case Excused():
            return REFUSED_PLAINLY if outcome.at_the_gate else REFUSED
        case Raised(type="AssertionError") if outcome.message.startswith(WRONG_SHARDING):
            return Failure(Kind.WRONG_SHARDING, execution, WRONG_SHARDING, outcome.message)
        case Raised():
            kind = Kind.MISSING_RULE if is_missing_rule(outcome) else Kind.EXCEPTION
            return Failure(kind, execution, signature(outcome), outcome.traceback)
        case Died():
            return Failure(Kind.CRASH, execution, f"crash: {outcome.cause}", outcome.stderr)
        case TimedOut():
            return Failure(Kind.HANG, execution, "hang", f"no result after {outcome.seconds:g} seconds")
        case OutOfMemory() if outcome.taken > _RUNAWAY:
            detail = f"stopped at the memory limit, after taking {outcome.taken / 2**30:.1f} GB"
            return Failure(Kind.OUT_OF_MEMORY, execution, "out of memory", detail)
        case OutOfMemory():
            return Inconclusive("memory limit")
        case DeviceFull():
            return Inconclusive(outcome.reason)
        case Returned():
            return _compare_results(outcome, expected, execution)


def _compare_results(actual: Returned, expected: Expected, execution: Execution) -> Failure | None:
    if expected.outline is None:
        return None
    if actual.outline != expected.outline:
        detail = f"result has the structure {actual.outline}, expected {expected.outline}"
        return Failure(Kind.WRONG_TREE, execution, "wrong tree", detail)
    # Without `jit`, and in Python loops, a forwarded value legitimately comes back as it went in.
    converts = execution == AS_WRITTEN
    faults = [
        (*fault, path)
        for path, leaf in actual.leaves.items()
        if (fault := _compare_leaf(leaf, expected.leaves[path], converts))
    ]
    if not faults:
        return _compare_calls(actual, expected.calls, execution) if expected.calls else None
    kind, detail, index, path = min(faults, key=lambda fault: list(Kind).index(fault[0]))
    if kind is Kind.WRONG_VALUE and expected.subject:
        is_finite = np.isfinite(actual.leaves[path].values.flat[index])
        kind = Kind.NOT_FINITE if not is_finite else Kind.INACCURATE if expected.is_right_in_float64 else kind
    words = "not a JAX array" if kind is Kind.WRONG_TYPE else kind.replace("-", " ")
    return Failure(
        kind, execution, f"{words} {expected.subject}".rstrip(), f"result{path} {detail}", path, index
    )


def _compare_calls(actual: Returned, expected: ExpectedLeaf, execution: Execution) -> Failure | None:
    calls = np.array(actual.calls)
    if calls.shape == expected.values.shape and np.all(np.abs(calls - expected.values) <= expected.tolerance):
        return None
    got, wanted = (np.round(each, 4).tolist() for each in (calls, expected.values))
    words = "wrong number of calls" if len(got) != len(wanted) else "wrong calls"
    return Failure(Kind.WRONG_EFFECTS, execution, words, f"callbacks recorded {got}, expected {wanted}")


def _compare_leaf(actual: Leaf, expected: ExpectedLeaf, converts: bool) -> tuple[Kind, str, int] | None:
    if actual.values.shape != expected.values.shape:
        return Kind.WRONG_SHAPE, f"has shape {actual.values.shape}, expected {expected.values.shape}", 0
    if actual.dtype != expected.dtype:
        return Kind.WRONG_DTYPE, f"has dtype {actual.dtype}, expected {expected.dtype}", 0
    tolerances = np.broadcast_to(expected.tolerance, expected.values.shape)
    with np.errstate(invalid="ignore"):
        excess = np.where(np.isinf(tolerances), 0, np.abs(actual.values - expected.values) - tolerances)
    if not np.all(excess <= 0):
        worst = int(np.argmax(excess))  # the first NaN, if there is one
        got, wanted = actual.values.flat[worst], expected.values.flat[worst]
        return (
            Kind.WRONG_VALUE,
            f"holds {got:.7g}, expected {wanted:.7g} within {tolerances.flat[worst]:.2g}",
            worst,
        )
    if converts and expected.is_array and not actual.is_array:
        return Kind.WRONG_TYPE, "is a Python or NumPy value, expected a jax.Array", 0
    return None
