"""Shrinks a failure by tracing or interpreting it, which takes a fraction of the time of running it."""

from collections.abc import Callable
from functools import partial

from transfuzz.constructs.jit import under_jit
from transfuzz.execution.runner import Runner
from transfuzz.oracle.interpret import when_interpreted, when_traced
from transfuzz.oracle.verdict import Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.syntax import Program
from transfuzz.triage.finding import Case
from transfuzz.triage.shrink import shrink, size

_LOOKS = {
    **{kind: [when_traced, when_interpreted] for kind in (Kind.EXCEPTION, Kind.MISSING_RULE)},
    Kind.WRONG_SHARDING: [when_interpreted],
    **{
        kind: [when_interpreted]
        for kind in (Kind.WRONG_SHAPE, Kind.WRONG_DTYPE, Kind.WRONG_VALUE, Kind.WRONG_EFFECTS)
    },
}


def shortcut(
    case: Case, runner: Runner, fails: Callable[[Program], bool], has_time: Callable[[], bool]
) -> tuple[Program, bool]:
    """A program that really `fails`, and whether there is no more to gain from shrinking it."""
    for look in _LOOKS.get(case.failure.kind, []) if case.failure.execution == AS_WRITTEN else []:
        if symptom := (seen := partial(look, runner=runner))(case.program):
            steps = list(shrink(case.program, partial(_shows, seen, symptom, has_time)))
            return _last_real(case.program, steps, fails)
    return case.program, False


def _shows(
    look: Callable[[Program], str | None], symptom: str, has_time: Callable[[], bool], program: Program
) -> bool:
    return has_time() and look(program) == symptom


def _last_real(
    original: Program, steps: list[Program], fails: Callable[[Program], bool]
) -> tuple[Program, bool]:
    """Interpreting brings a `jit` of its own, so it lets the program lose one that the failure needs."""
    is_last = True
    while steps:
        if fails(steps[-1]):
            return steps[-1], is_last
        if (staged := under_jit(steps[-1])) and size(staged) < size(original) and fails(staged):
            return staged, is_last
        del steps[len(steps) // 2 :]
        is_last = False
    return original, False
