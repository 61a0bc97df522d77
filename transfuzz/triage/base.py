"""Tries a failure on the JAX from before a change. Only what passes there is a regression."""

from collections import Counter
from dataclasses import replace

import numpy as np

from transfuzz.execution.outcomes import Excused, Outcome, Raised, Returned
from transfuzz.execution.runner import History, Runner
from transfuzz.execution.scripts.missing import missing_api
from transfuzz.oracle.compare import compare
from transfuzz.oracle.expected import Expected, expect
from transfuzz.oracle.judge import fails_like
from transfuzz.oracle.signatures import signature
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.render import render
from transfuzz.program.syntax import Program
from transfuzz.program.trial import trial_of
from transfuzz.triage.confirm import fails_afresh
from transfuzz.triage.finding import Case, OnBase, Recurrence
from transfuzz.triage.screen import Screen
from transfuzz.triage.shrink import shrink

# For a failure that comes and goes. If it does so on the base too, one time in two, it passes for a
# regression once in 256 times.
_FLAKY_TRIALS = 8
_UNMASKINGS, _UNMASKING_SECONDS = 2, 5  # for each signature in a lane, and for each of those
_ANY = 1e30  # in place of an infinite tolerance


class Base(Screen):
    def __init__(self, change: Runner, base: Runner) -> None:
        """A refusal that both have by design is no longer excused, since the change may refuse more."""
        assert base.identity
        self._change, self._base, jax = change, base, base.identity.jax
        self._unmaskings = Counter[tuple[str, str]]()
        change.excuses = lambda refusal: not refusal.is_in(jax)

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
            if not (case := self._tried_afresh(case, case.history)).is_news:
                return case
        if is_flaky and not any(fails_afresh(case, self._change) for _ in range(_FLAKY_TRIALS)):
            return replace(case, on_base=OnBase.UNCLEAR, base_detail="the failure did not recur")
        return case

    def keeps(self, original: Case, smaller: Case) -> bool:
        """One that is `shrunk` has just been examined."""
        return (smaller if smaller.shrunk else self._tried(smaller, self._base)).is_news

    def _unmasked(self, case: Case) -> Case | None:
        """Another bug of the base may hide a regression, which a part of the program then shows."""
        self._unmaskings[case.failure.bucket] += 1
        if self._unmaskings[case.failure.bucket] > _UNMASKINGS:
            return None
        deadline, failures = self._change.cpu_seconds() + _UNMASKING_SECONDS, {}

        def fails(program: Program) -> bool:
            if self._change.cpu_seconds() < deadline:
                failures[program] = fails_like(case.failure, program, self._change)
            return bool(failures.get(program))

        for program in shrink(case.program, fails):
            if (smaller := self._tried(Case(program, failures[program] or case.failure), self._base)).is_news:
                return smaller
        return None

    def _tried_afresh(self, case: Case, history: History) -> Case:
        with self._base.afresh() as fresh:
            fresh.identity = self._base.identity
            for source in history:
                fresh.run(source, AS_WRITTEN)
            return self._tried(case, fresh)

    def _tried(self, case: Case, base: Runner) -> Case:
        outcome = base.run(render(case.program), case.failure.execution)
        on_base, detail = self._compared(case, outcome, base)
        return replace(case, on_base=on_base, base_detail=detail)

    def _compared(self, case: Case, outcome: Outcome, base: Runner) -> tuple[OnBase, str]:
        source, failure = render(case.program), case.failure
        # A trial holds each JAX to its own plain call.
        expected = expect(source, base if trial_of(case.program) else self._change)
        if isinstance(expected, Inconclusive):  # its plain call is unsteady
            return OnBase.UNCLEAR, expected.reason
        other = compare(outcome, expected, failure.execution)
        if other is None:
            return OnBase.PASSES, ""
        if isinstance(outcome, Excused) and (
            outcome.at_the_gate or signature(outcome.raised) == failure.signature
        ):
            return OnBase.REFUSES_ALIKE, ""
        if isinstance(other, Inconclusive):
            return OnBase.CANNOT_RUN, other.reason
        if other.kind is failure.kind and failure.kind.is_of_a_number:
            is_alike = _agree(outcome, self._change.run(source, failure.execution), expected)
            return (OnBase.FAILS_ALIKE, "") if is_alike else (OnBase.FAILS_OTHERWISE, "another wrong value")
        is_of_form = failure.kind.startswith("wrong")  # then the detail says which form
        if other.signature == failure.signature and (not is_of_form or other.detail == failure.detail):
            return OnBase.FAILS_ALIKE, ""
        if isinstance(outcome, Raised) and (
            api := missing_api(f"{outcome.type}: {outcome.message}", outcome.traceback)
        ):
            return OnBase.CANNOT_RUN, f"it lacks {api}"
        return OnBase.FAILS_OTHERWISE, other.signature


def _agree(one: Outcome, other: Outcome, expected: Expected) -> bool:
    """Whether both have the same numbers. A wrong number may be large, and is rounded in proportion."""
    if not (isinstance(one, Returned) and isinstance(other, Returned) and one.outline == other.outline):
        return False
    return all(
        (a := one.leaves[path].values).shape == (b := other.leaves[path].values).shape
        and np.allclose(a, b, rtol=(near := np.minimum(leaf.tolerance, _ANY)), atol=near, equal_nan=True)
        for path, leaf in expected.leaves.items()
    )
