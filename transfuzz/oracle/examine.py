"""Decides how much of the oracle a program gets."""

from dataclasses import replace
from enum import Enum, auto

from transfuzz.constructs.jit import Jit, under_jit
from transfuzz.execution.runner import Runner
from transfuzz.ops.table import ARRAY_OPS
from transfuzz.oracle.expected import expect
from transfuzz.oracle.interpret import interpret, when_traced
from transfuzz.oracle.judge import attempt, judge
from transfuzz.oracle.verdict import REFUSED_PLAINLY, Failure, Inconclusive, Passed, Verdict
from transfuzz.program import anatomy, walk
from transfuzz.program.construct import Construct
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.render import render
from transfuzz.program.syntax import Apply, Constant, Program

_SAMPLE = 100  # with `fast`, one program in so many is judged in full however it looks
_EAGER = 31  # and beyond the core, one in so many runs as written
_INPUTS = 3
_TINY = 6  # ops
_REWRITTEN = {op.name for op in ARRAY_OPS}


class Treatment(Enum):
    FULL = auto()  # all the real executions, and the interpreter
    AS_WRITTEN = auto()
    INTERPRETED = auto()


def examine(program: Program, runner: Runner, *, fast: bool) -> tuple[Program, Verdict]:
    """The verdict, and the program that it is on: this one, or if only that fails, this one under a `jit`."""
    judged, verdict = _examine(program, runner, fast)
    if isinstance(verdict, Passed) and program.mesh and program.mesh.devices() == 1:
        verdict = replace(verdict, not_applicable=(*verdict.not_applicable, "on several devices"))
    return judged, verdict


def traces_cleanly(program: Program, runner: Runner) -> bool:
    """Which says nothing of its numbers, but takes a fifth of the time of compiling it."""
    return bool(under_jit(program)) and when_traced(program, runner) is None


def on_other_inputs(program: Program, runner: Runner) -> tuple[Program, Failure] | None:
    """A program that has just run can take other branches and indices cheaply, since it is compiled."""
    for shift in range(1, _INPUTS):
        statements = tuple(
            replace(x, seed=x.seed + shift) if isinstance(x, Constant) else x for x in program.body.statements
        )
        source = render(other := replace(program, body=replace(program.body, statements=statements)))
        if isinstance(expected := expect(source, runner), Inconclusive):
            continue
        if isinstance(failure := attempt(source, expected, AS_WRITTEN, runner), Failure):
            return other, failure
    return None


def _examine(program: Program, runner: Runner, fast: bool) -> tuple[Program, Verdict]:
    source = render(program)
    if isinstance(expected := expect(source, runner), Inconclusive):
        return program, expected
    staged = under_jit(replace(program, results=source.results))
    treatment = when_fast(program, can_be_staged=bool(staged)) if fast else Treatment.FULL
    if treatment is Treatment.AS_WRITTEN:
        return program, attempt(source, expected, AS_WRITTEN, runner) or Passed(shortened=True)
    is_full = treatment is Treatment.FULL
    verdict = judge(program, runner) if is_full else Passed(shortened=True)
    if not staged or not isinstance(verdict, Passed) or not (look := interpret(staged, expected, runner)):
        return program, verdict
    if look == REFUSED_PLAINLY:
        return program, verdict if is_full else look
    if isinstance(second := judge(staged, runner), Failure):
        return staged, second
    return program, verdict if is_full else second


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
