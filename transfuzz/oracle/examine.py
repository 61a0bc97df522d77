"""Decides which executions a generated program gets. `docs/oracle.md` has it as a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from transfuzz import anatomy
from transfuzz.constructs.jit import Jit
from transfuzz.execution.runner import Runner
from transfuzz.ops.apply import Apply
from transfuzz.ops.meanings.groups import ARRAY_OPS
from transfuzz.oracle.interpret import interpret, when_traced
from transfuzz.oracle.judge import attempt, judge
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.verdict import ONLY_TRACED, REFUSED_PLAINLY, Failure, Inconclusive, Passed, Verdict
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.syntax import Constant, Program

_SAMPLE = 100  # one program in so many is judged in full however it looks
_EAGER = 31  # and beyond the core, one in so many runs as written
_FIRST, _COMPILED = 16, 4  # without an interpreter, those programs and then one in so many are compiled
_SECOND_LOOKS = 0.1  # of the time, at most, for the real executions of programs that reached something new
_INPUTS = 3
_TINY = 6  # ops
_REWRITTEN = {op.name for op in ARRAY_OPS}


class Treatment(Enum):
    THOROUGH = auto()  # as the next, and then as written on further inputs
    FULL = auto()  # all the real executions, and the interpreter
    AS_WRITTEN = auto()
    COMPILED = auto()  # a graph runs as written, and that is all that it is for
    INTERPRETED = auto()
    TRACED = auto()  # which says nothing of its numbers, but takes a fifth of the time of compiling it


@dataclass
class Examiner:
    runner: Runner
    fast: bool | None  # as `--fast` and `--no-fast` say; None leaves it to each program
    _second_looks: float = 0  # CPU seconds

    def examine(
        self,
        program: Program,
        index: int = 0,
        *,
        is_thorough: bool = False,
        reached_something_new: Callable[[], bool] = lambda: False,
    ) -> tuple[ProgramTest, Verdict]:
        """The verdict, and the program that it is on: this one, or a close relative if only that fails."""
        test, clock = ProgramTest(program), self.runner.cpu_seconds
        judged, verdict = _treated(test, self.treatment(program, index, is_thorough), self.runner)
        was_spared = reached_something_new() and isinstance(verdict, Passed) and verdict.shortened
        if was_spared and self._may_look_again and self._second_looks < _SECOND_LOOKS * (start := clock()):
            judged, verdict = _treated(test, Treatment.FULL, self.runner)
            self._second_looks += clock() - start
        if isinstance(verdict, Passed) and program.mesh and program.mesh.devices() == 1:
            verdict = replace(verdict, not_applicable=(*verdict.not_applicable, "on several devices"))
        return judged, verdict

    @property
    def _may_look_again(self) -> bool:
        return self.fast is None and self.runner.target.device == "cpu"

    def treatment(self, program: Program, index: int, is_thorough: bool) -> Treatment:
        if program.exact:
            return Treatment.COMPILED
        if self.fast is None and is_thorough:
            return Treatment.THOROUGH
        if self.fast is False:
            return Treatment.FULL
        if self.fast is None and self.runner.target.device != "cpu":  # the references say nothing of a card
            return Treatment.AS_WRITTEN
        test, identity = ProgramTest(program), self.runner.identity
        can_be_staged, lacks_interpreter = bool(test.staged()), identity and not identity.interprets
        may_trace = lacks_interpreter and not self.fast and not test.calls_users_function and index >= _FIRST
        if may_trace and can_be_staged and test.fingerprint % _COMPILED:
            return Treatment.TRACED
        return when_fast(program, can_be_staged=can_be_staged)


def when_fast(program: Program, *, can_be_staged: bool = True) -> Treatment:
    constructs, ops = (len(list(walk.find(kind, program))) for kind in (Construct, Apply))
    if (lot := anatomy.fingerprint(program)) % _SAMPLE == 0:
        return Treatment.FULL
    if anatomy.areas(program) != {"core"}:  # even one op is slow to run eagerly on a mesh, or on a ref
        return Treatment.INTERPRETED if can_be_staged and lot % _EAGER else Treatment.AS_WRITTEN
    # A tiny program costs little, and shows the most of what JAX does with no `jit` around it.
    if (constructs <= 1 and ops <= _TINY) or not can_be_staged:
        return Treatment.FULL
    # Array ops that meet under a `jit` are what XLA rewrites, and the interpreter would not.
    if any(sum(x.op in _REWRITTEN for x in walk.find(Apply, jit)) > 1 for jit in walk.find(Jit, program)):
        return Treatment.AS_WRITTEN
    return Treatment.INTERPRETED


def _treated(test: ProgramTest, treatment: Treatment, runner: Runner) -> tuple[ProgramTest, Verdict]:
    if treatment is Treatment.TRACED:
        return (
            (test, ONLY_TRACED)
            if when_traced(test, runner) is None
            else _treated(test, Treatment.AS_WRITTEN, runner)
        )
    if isinstance(expected := test.expected(runner), Inconclusive):
        return test, expected
    if treatment in (Treatment.AS_WRITTEN, Treatment.COMPILED):
        passed = Passed(shortened=treatment is Treatment.AS_WRITTEN)
        return test, attempt(test, expected, AS_WRITTEN, runner) or passed
    is_full = treatment is not Treatment.INTERPRETED
    verdict = judge(test, runner) if is_full else Passed(shortened=True)
    if (
        isinstance(verdict, Passed)
        and (staged := test.staged())
        and (preview := interpret(staged, expected, runner))
    ):
        second = preview if preview == REFUSED_PLAINLY else judge(staged, runner)
        if isinstance(second, Failure):
            return staged, second
        verdict = verdict if is_full else second
    if treatment is Treatment.THOROUGH and isinstance(verdict, Passed):
        return next(_on_other_inputs(test.program, runner), (test, verdict))
    return test, verdict


def _on_other_inputs(program: Program, runner: Runner) -> Iterator[tuple[ProgramTest, Verdict]]:
    """A program that has just run can take other branches and indices cheaply, since it is compiled."""
    for shift in range(1, _INPUTS):
        statements = tuple(
            replace(x, seed=x.seed + shift) if isinstance(x, Constant) else x for x in program.body.statements
        )
        other = ProgramTest(replace(program, body=replace(program.body, statements=statements)))
        if not isinstance(expected := other.expected(runner), Inconclusive) and isinstance(
            failure := attempt(other, expected, AS_WRITTEN, runner), Failure
        ):
            yield other, failure
