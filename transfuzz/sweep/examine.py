"""Puts one call through its trials. Each gets a cheap look, and a real execution if that looks wrong."""

from dataclasses import dataclass, field, replace

from msgspec import structs

from transfuzz.execution.runner import Runner
from transfuzz.oracle.expected import Expected, expect
from transfuzz.oracle.judge import attempt
from transfuzz.oracle.verdict import REFUSED, REFUSED_PLAINLY, Failure, Inconclusive, Passed
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.render import Source, render
from transfuzz.program.syntax import Program
from transfuzz.program.trial import FORWARD, REVERSE, Call, Trial
from transfuzz.sweep.battery import trials
from transfuzz.sweep.calls import KEY, Depth, Drawn, settings
from transfuzz.sweep.table import Cells, Status, column, note

_SMALL = 20  # equations
_INDEXED = {(), ("vmap",), ("jvp",), ("grad",), ("vmap", "grad"), ("grad", "grad"), ("grad", "checkpoint")}


@dataclass
class Examined:
    cells: Cells = field(default_factory=dict)
    failures: list[tuple[Program, Failure]] = field(default_factory=list)

    @property
    def verdict(self) -> Passed | Inconclusive:
        """Of the trials that did not fail."""
        if Status.HELD in self.cells.values() or self.failures:
            return Passed()
        return REFUSED_PLAINLY if Status.REFUSED in self.cells.values() else Inconclusive("no reference")


def examine_call(drawn: Drawn, runner: Runner, *, fast: bool = True) -> Examined:
    found, dead_ends = Examined(), list[tuple[Trial, Status | Failure]]()
    call = _typed(drawn.call, runner)
    for trial in trials(drawn, call) if call.gives else [Trial(call)]:
        if any(_is_beyond(trial, *each) for each in dead_ends):
            continue
        verdict = _judged(trial, runner) if fast and call.gives else _really_run(trial, runner)
        if isinstance(verdict, Failure):
            found.failures.append((trial.as_program(), verdict))
        status = Status.FAILED if isinstance(verdict, Failure) else verdict
        note(found.cells, column(trial), status)
        if status is not Status.HELD:
            dead_ends.append((trial, verdict))
    return found


def lower_trials(name: str, runner: Runner) -> None:
    """Traces and lowers enough of a function's trials to tell the rules that it reaches."""
    for setting in settings(frozenset([name])):
        if setting.dtypes[0] in ("float32", "int32", "complex64", KEY) and setting.depth is not Depth.POINTS:
            call = _typed(Drawn(setting, seed=0).call, runner)
            is_small = call.size < _SMALL and setting.dtypes == ("float32",)
            if not call.gives:
                continue
            drawn = Drawn(replace(setting, depth=Depth.PAIRS if is_small else Depth.BRIEF), seed=0)
            last = {trial.tower: trial for trial in trials(drawn, call)}
            singly = (
                each for each in trials(drawn, call) if call.lacks_derivatives and each.tower == ("jvp",)
            )
            for trial in [*singly, *(each for tower, each in last.items() if tower in _INDEXED)]:
                _ask("lowering", trial, runner)


def _ask(wants: str, trial: Trial, runner: Runner) -> dict[str, object]:
    return runner.plain_call(Source("", trial.call.x64, {}), {"wants": wants, "trial": trial.question()})


def _typed(call: Call, runner: Runner) -> Call:
    """As it was, if JAX refuses it."""
    match _ask("types", Trial(structs.replace(call, rank=0)), runner):
        case {"gives": [*gives], "ranks": [*ranks], "is_array": is_array, "size": size}:
            return structs.replace(call, gives=tuple(gives), rank=ranks[0] if is_array else None, size=size)
    return call


def _judged(trial: Trial, runner: Runner) -> Status | Failure:
    match _ask("look", trial, runner).get("looks"):
        case "right":
            return Status.HELD
        case "unjudged":
            return Status.UNJUDGED
    return _really_run(trial, runner)


def _really_run(trial: Trial, runner: Runner) -> Status | Failure:
    source = render(trial.as_program())
    expected = expect(source, runner)
    assert isinstance(expected, Expected)
    verdict = attempt(source, expected, AS_WRITTEN, runner)
    if isinstance(verdict, Inconclusive):
        return {REFUSED: Status.NO_RULE, REFUSED_PLAINLY: Status.REFUSED}.get(verdict, Status.UNJUDGED)
    return verdict or (Status.HELD if expected.judges_anything else Status.UNJUDGED)


def _is_beyond(trial: Trial, earlier: Trial, verdict: Status | Failure) -> bool:
    """Whether `trial` holds all of an `earlier` one that did not hold, and so would only repeat it."""
    if trial.point and earlier.point:
        if trial.point.operand != earlier.point.operand:
            return False
        is_of_numbers = (
            verdict.kind.is_of_a_number if isinstance(verdict, Failure) else verdict is Status.UNJUDGED
        )
        is_near = isinstance(verdict, Failure) and trial.point.place == earlier.point.place
        if is_of_numbers and trial.point != earlier.point and not is_near:
            return False
    elif verdict is Status.UNJUDGED:
        return False
    remaining = iter(trial.layers)
    return all(
        any(
            # Reverse mode starts from the rules of forward mode.
            (later.keyword in FORWARD + REVERSE if layer.keyword in FORWARD else later.keyword in REVERSE)
            and {*layer.wrt} <= {*later.wrt}
            if layer.wrt
            else later.keyword == layer.keyword
            for later in remaining
        )
        for layer in earlier.layers
    )
