"""Really runs a guessed call on a change and on its base, and makes a failure as plain as it gets."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from transfuzz.execution.runner import Runner
from transfuzz.explore.decisions import Decisions, Space
from transfuzz.ops.variants import USUAL_DTYPES, Depth, Drawn, variants
from transfuzz.oracle.call_test import CallTest
from transfuzz.oracle.judge import attempt
from transfuzz.oracle.verdict import Failure, Inconclusive
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.sweep.examine import examine_call

Failing = tuple[CallTest, Failure]


class RealRuns:
    def __init__(self, space: Space, runner: Runner, base: Runner) -> None:
        self._space, self._runner, self._base = space, runner, base
        self.is_mended = cache(self._is_mended)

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

    def _is_mended(self, function: str) -> bool:
        """Whether the sweep's references side with the change, in some call of this function."""
        usual = (
            x for x in variants(frozenset([function])) if x.dtypes in USUAL_DTYPES or x.depth is Depth.PAIRS
        )
        return any(examine_call(Drawn(each, seed=0), self._runner).fixes for each in usual)


def _plainest(decisions: Decisions, fails: Callable[[Decisions], bool]) -> Decisions:
    while plainer := next(filter(fails, decisions.plainer()), None):
        decisions = plainer
    return decisions
