"""Compares one execution's outcome with what is expected."""

from dataclasses import replace

import numpy as np

from transfuzz.execution.outcomes import (
    DeviceFull,
    Died,
    Excused,
    Outcome,
    OutOfMemory,
    Raised,
    Returned,
    TimedOut,
)
from transfuzz.oracle.assertions import assertions
from transfuzz.oracle.signatures import is_missing_rule, signature
from transfuzz.oracle.verdict import Failure, Inconclusive, Kind
from transfuzz.program.executions import AS_WRITTEN, Execution
from transfuzz.program.render.on_mesh import WRONG_SHARDING
from transfuzz.reference.compare import Expected, ExpectedLeaf, difference

# Bytes that no program of ours has a use for. Below this, it was the limit that was tight.
_RUNAWAY = 2**30
_KINDS = {
    "shape": (Kind.WRONG_SHAPE, "has shape"),
    "dtype": (Kind.WRONG_DTYPE, "has dtype"),
    "value": (Kind.WRONG_VALUE, "holds"),
    "weak type": (Kind.WRONG_DTYPE, "has weak_type"),
    "type": (Kind.WRONG_TYPE, "is"),
}


def compare(outcome: Outcome, expected: Expected, execution: Execution) -> Failure | Inconclusive | None:
    """None if the outcome is right."""
    verdict = _compare(outcome, expected, execution)
    if isinstance(verdict, Failure) and expected.is_measured:
        return replace(verdict, assertions=assertions(expected, verdict))
    return verdict


def _compare(outcome: Outcome, expected: Expected, execution: Execution) -> Failure | Inconclusive | None:
    match outcome:
        case Excused():
            return Inconclusive(outcome.raised.excuse)
        case Raised(type="AssertionError") if outcome.message.startswith(WRONG_SHARDING):
            return Failure(Kind.WRONG_SHARDING, execution, WRONG_SHARDING, outcome.message)
        case Raised():
            kind = Kind.MISSING_RULE if is_missing_rule(outcome) else Kind.EXCEPTION
            return Failure(kind, execution, signature(outcome), outcome.traceback, excuse=outcome.excuse)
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
    found = difference(actual.leaves, expected, worst=True)
    # Without `jit`, and in Python loops, a forwarded value legitimately comes back as it went in.
    if found is None or (found.kind in ("type", "weak type") and execution != AS_WRITTEN):
        return _compare_calls(actual, expected.calls, execution) if expected.calls else None
    (kind, verb), values = _KINDS[found.kind], actual.leaves[found.path].values
    if kind is Kind.WRONG_VALUE and expected.about:
        is_finite = np.isfinite(values[found.index])
        kind = Kind.NOT_FINITE if not is_finite else Kind.INACCURATE if expected.is_right_in_float64 else kind
    words = {"type": "not a JAX array", "weak type": "wrong weak type"}.get(
        found.kind, kind.replace("-", " ")
    )
    detail = f"result{found.path} {verb} {found.actual}, expected {found.expected}"
    index = int(np.ravel_multi_index(found.index, values.shape)) if found.index else 0
    return Failure(kind, execution, f"{words} {expected.about}".rstrip(), detail, found.path, index)


def _compare_calls(actual: Returned, expected: ExpectedLeaf, execution: Execution) -> Failure | None:
    calls = np.array(actual.calls)
    if calls.shape == expected.values.shape and np.all(expected.excess(calls) <= 0):
        return None
    got, wanted = (np.round(each, 4).tolist() for each in (calls, expected.values))
    words = "wrong number of calls" if len(got) != len(wanted) else "wrong calls"
    return Failure(Kind.WRONG_EFFECTS, execution, words, f"callbacks recorded {got}, expected {wanted}")
