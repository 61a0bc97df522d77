"""Tries a failure on the JAX from before a change. Only what the change has made worse is a regression."""

from collections import Counter
from dataclasses import replace

import numpy as np

from transfuzz.execution.outcomes import Excused, Outcome, Raised, Returned
from transfuzz.execution.runner import History, Runner
from transfuzz.execution.scripts.missing import LACKS, missing_api
from transfuzz.oracle.compare import compare
from transfuzz.oracle.judge import fails_like
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import Failure, Inconclusive
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.reference.compare import Expected
from transfuzz.triage.confirm import fails_afresh
from transfuzz.triage.failure_filter import FailureFilter
from transfuzz.triage.finding import Case, OnBase, Recurrence

# For a failure that comes and goes. If it does so on the base too, one time in two, it passes for a
# regression once in 256 times.
_FLAKY_TRIALS = 8
_UNMASKINGS, _UNMASKING_SECONDS = 2, 5  # for each signature in a lane, and for each of those
_SAME = 1e-3  # the share by which rounding may move a wrong number, beyond the tolerance of the right one


class Base(FailureFilter):
    def __init__(self, change: Runner) -> None:
        assert change.base
        self._change, self._base = change, change.base
        self._unmaskings = Counter[tuple[str, str]]()

    def examine(self, case: Case) -> Case:
        """A used worker gives the first answer, and a new one each that could hide or make a regression.

        Some releases of jaxlib compute wrong numbers with an executable that comes from the cache.
        """
        if case.recurrence is Recurrence.UNCONFIRMED:
            if (first := self._tried(case, self._base)).on_base is not OnBase.FAILS_OTHERWISE:
                return first
            case = self._tried_afresh(case, ())
            return (self._unmasked(case) or case) if case.on_base is OnBase.FAILS_OTHERWISE else case
        is_flaky = case.recurrence is Recurrence.FLAKY
        for _ in range(_FLAKY_TRIALS if is_flaky else 1):
            if not (case := self._tried_afresh(case, case.history)).is_new:
                return case
        if is_flaky and not any(fails_afresh(case, self._change) for _ in range(_FLAKY_TRIALS)):
            return replace(case, on_base=OnBase.UNCLEAR, base_detail="the failure did not recur")
        return case

    def keeps(self, original: Case, smaller: Case) -> bool:
        """One that is `shrunk` has just been examined.

        If the base fails too, the test may hold two old bugs, of which the change mends one. So it shrinks
        freely, and what is left of it decides.
        """
        if original.on_base is not OnBase.PASSES:
            return True
        return (smaller if smaller.shrunk else self._tried(smaller, self._base)).on_base is OnBase.PASSES

    def _unmasked(self, case: Case) -> Case | None:
        """Another bug of the base may hide a regression, which a part of the program then shows."""
        self._unmaskings[case.failure.bucket] += 1
        if self._unmaskings[case.failure.bucket] > _UNMASKINGS:
            return None
        deadline, failures = self._change.cpu_seconds() + _UNMASKING_SECONDS, {}

        def fails(test: Test) -> bool:
            if self._change.cpu_seconds() < deadline:
                failures[test] = fails_like(case.failure, test, self._change)
            return bool(failures.get(test))

        for test in case.test.shrink(fails):
            if (smaller := self._tried(Case(test, failures[test] or case.failure), self._base)).is_new:
                return smaller
        return None

    def _tried_afresh(self, case: Case, history: History) -> Case:
        with self._base.afresh() as fresh:
            fresh.identity = self._base.identity
            for source in history:
                fresh.run(source, AS_WRITTEN)
            return self._tried(case, fresh)

    def _tried(self, case: Case, base: Runner) -> Case:
        on_base, detail = self._compared(case, case.test.run(base, case.failure.execution), base)
        return replace(case, on_base=on_base, base_detail=detail)

    def _compared(self, case: Case, outcome: Outcome, base: Runner) -> tuple[OnBase, str]:
        """Each JAX is held to its own plain calls."""
        failure, expected = case.failure, case.test.expected(base)
        is_measurable = isinstance(expected, Expected) and (
            expected.outline or not failure.kind.is_of_a_result
        )
        other = compare(
            outcome, expected if isinstance(expected, Expected) else Expected(None, {}), failure.execution
        )
        if other is None:
            return (OnBase.PASSES, "") if is_measurable else (OnBase.DIFFERS, "it has no reference")
        if failure.excuse:
            return OnBase.REFUSES_ALIKE, failure.excuse
        if isinstance(other, Failure) and other.kind.is_of_a_number and failure.kind.is_of_a_number:
            is_worse = self._is_worse(case, outcome)
            return (OnBase.DIFFERS, "another wrong value") if is_worse else (OnBase.FAILS_ALIKE, "")
        if isinstance(other, Failure) and other.signature == failure.signature:
            is_alike = not failure.kind.is_of_a_result or other.detail == failure.detail
            return (OnBase.FAILS_ALIKE, "") if is_alike else (OnBase.DIFFERS, other.detail)
        return _when_it_fails_otherwise(failure, other, outcome)

    def _is_worse(self, case: Case, theirs: Outcome) -> bool:
        """Whether some wrong number of the change's is not the base's, and no nearer to the right one."""
        ours, expected = case.test.run(self._change, case.failure.execution), case.test.expected(self._change)
        if not (
            isinstance(ours, Returned) and isinstance(theirs, Returned) and isinstance(expected, Expected)
        ):
            return True
        for path, leaf in expected.leaves.items():
            new, old = ours.leaves[path].values, theirs.leaves[path].values
            is_same = np.isclose(new, old, _SAME, np.where(np.isinf(leaf.tolerance), 0, leaf.tolerance), True)
            is_nearer = np.isfinite(old) & (leaf.excess(new) < leaf.excess(old))
            if not np.all((leaf.excess(new) <= 0) | is_same | is_nearer):
                return True
        return False


def _when_it_fails_otherwise(
    failure: Failure, other: Failure | Inconclusive, outcome: Outcome
) -> tuple[OnBase, str]:
    """A new error in place of an old failure is no regression. A wrong result, a crash or a hang is."""
    api = isinstance(outcome, Raised) and missing_api(f"{outcome.type}: {outcome.message}", outcome.traceback)
    detail = f"it lacks {api}" if api else other.signature if isinstance(other, Failure) else other.reason
    detail = detail.replace(LACKS, "it lacks ")
    if not failure.is_specific and isinstance(outcome, Raised | Excused):
        return OnBase.RAISES, detail
    if not failure.is_specific and (isinstance(outcome, Returned) or failure.kind.is_of_a_result):
        return OnBase.DIFFERS, detail
    return OnBase.FAILS_OTHERWISE if isinstance(other, Failure) and not api else OnBase.CANNOT_RUN, detail
