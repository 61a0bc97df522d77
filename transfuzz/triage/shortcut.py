"""Shrinks a failure by tracing or interpreting it, which takes a fraction of the time of running it."""

from collections.abc import Callable
from functools import partial

from transfuzz.execution.runner import Runner
from transfuzz.oracle.interpret import when_interpreted, when_traced
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.triage.finding import Case

_LOOKS = {
    **{kind: [when_traced, when_interpreted] for kind in (Kind.EXCEPTION, Kind.MISSING_RULE)},
    Kind.WRONG_SHARDING: [when_interpreted],
    **{
        kind: [when_interpreted]
        for kind in (Kind.WRONG_SHAPE, Kind.WRONG_DTYPE, Kind.WRONG_VALUE, Kind.WRONG_EFFECTS)
    },
}


def shortcut(
    case: Case, runner: Runner, fails: Callable[[Test], bool], has_time: Callable[[], bool]
) -> tuple[Test, bool]:
    """A program that really `fails`, and whether there is no more to gain from shrinking it."""
    may_show = case.failure.execution == AS_WRITTEN and not case.test.source.is_exact
    for preview in _LOOKS.get(case.failure.kind, []) if may_show else []:
        if symptom := (seen := partial(preview, runner=runner))(case.test):
            steps = list(case.test.shrink(partial(_shows, seen, symptom, has_time)))
            return _last_real(case.test, steps, fails)
    return case.test, False


def _shows(
    preview: Callable[[Test], str | None], symptom: str, has_time: Callable[[], bool], test: Test
) -> bool:
    return has_time() and preview(test) == symptom


def _last_real(original: Test, steps: list[Test], fails: Callable[[Test], bool]) -> tuple[Test, bool]:
    """Interpreting brings a `jit` of its own, so it lets the program lose one that the failure needs."""
    is_last = True
    while steps:
        if fails(steps[-1]):
            return steps[-1], is_last
        if (staged := steps[-1].staged()) and staged.size < original.size and fails(staged):
            return staged, is_last
        del steps[len(steps) // 2 :]
        is_last = False
    return original, False
