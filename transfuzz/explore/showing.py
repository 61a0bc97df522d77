"""Really runs a guessed call on a change and on its base, and makes a failure as plain as it gets."""

from collections.abc import Callable
from dataclasses import replace

from transfuzz.execution.runner import Runner
from transfuzz.explore import layers
from transfuzz.explore.decisions import Decisions, Space
from transfuzz.oracle.call_test import CallTest
from transfuzz.oracle.judge import attempt
from transfuzz.oracle.verdict import Failure, Inconclusive
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.sweep.examine import mends

Failing = tuple[CallTest, Failure]


class RealRuns:
    def __init__(self, space: Space, runner: Runner, base: Runner) -> None:
        self._space, self._runner, self._base = space, runner, base

    def failing(self, decisions: Decisions) -> Failing | None:
        """If the two JAXes trace it to other shardings, the test asserts the base's."""
        test = self._space.test(decisions)
        if test.scene.within:
            theirs, ours = ([x.spec for x in test.traced(each).types] for each in (self._base, self._runner))
            if ours and ours != theirs:
                test = replace(test, scene=replace(test.scene, specs=tuple(theirs)))
        if isinstance(expected := test.expected(self._runner), Inconclusive):
            return None
        verdict = attempt(test, expected, AS_WRITTEN, self._runner)
        return (test, verdict) if isinstance(verdict, Failure) else None

    def shrunk(self, decisions: Decisions, failure: Failure) -> Failing | None:
        """If tracing shows the failure, a plainer call really runs only once it is as plain as it gets."""
        if not (failure.is_specific or failure.kind.is_of_a_result):  # each trial would cost a process
            return None

        def fails(plainer: Decisions) -> bool:
            again = self.failing(plainer)
            return again is not None and again[1].bucket == failure.bucket

        if not (symptom := self._mismatch(decisions)):
            return self.failing(_plainest(decisions, fails))
        quick = _plainest(decisions, lambda plainer: self._mismatch(plainer) == symptom)
        return self.failing(next(filter(fails, [quick, quick.under_jit()]), decisions))

    def _mismatch(self, decisions: Decisions) -> str:
        ours, theirs = (self._space.test(decisions).traced(each) for each in (self._runner, self._base))
        return "" if theirs.error else ours.error or "types" * (ours.types != theirs.types)

    def is_mended(self, decisions: Decisions) -> bool:
        """Whether a reference of the sweep's sides with the change, in this very call."""
        is_derived = any(kind in layers.DERIVATIVES for kind, _ in decisions.layers)
        call = self._space.test(replace(decisions, layers=(), mesh="", origins=0)).call
        return not decisions.sizes and mends(call, self._runner, with_derivatives=is_derived)


def _plainest(decisions: Decisions, fails: Callable[[Decisions], bool]) -> Decisions:
    while plainer := next(filter(fails, decisions.plainer()), None):
        decisions = plainer
    return decisions
