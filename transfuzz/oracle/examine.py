"""Decides how much of the oracle a program gets."""

from dataclasses import replace

from transfuzz.oracle.expected import expect
from transfuzz.oracle.glance import glance
from transfuzz.oracle.judge import attempt, judge
from transfuzz.oracle.verdict import Failure, Inconclusive, Passed, Verdict
from transfuzz.program import anatomy, walk
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.ops.table import ARRAY_OPS
from transfuzz.program.render import render
from transfuzz.program.staged import under_jit
from transfuzz.program.syntax import Apply, Construct, Jit, Program
from transfuzz.targets.runner import Runner

_SAMPLE = 100  # with `fast`, one program in so many is judged in full however it looks
_TINY = 6  # ops
_REWRITTEN = {op.name for op in ARRAY_OPS}


def examine(program: Program, runner: Runner, *, fast: bool) -> tuple[Program, Verdict]:
    """The verdict, and the program that it is on: this one, or if only that fails, this one under a `jit`."""
    source = render(program)
    if isinstance(expected := expect(source), Inconclusive):
        return program, expected
    staged = under_jit(replace(program, results=source.results))
    is_full = not fast or not staged or _is_sampled(program)
    if not is_full and _is_for_the_compiler(program):
        return program, attempt(source, expected, AS_WRITTEN, runner) or Passed(shortened=True)
    verdict = judge(program, runner) if is_full else Passed(shortened=True)
    if not staged or not isinstance(verdict, Passed) or not glance(staged, expected, runner):
        return program, verdict
    if isinstance(second := judge(staged, runner), Failure):
        return staged, second
    return program, verdict if is_full else second


def _is_sampled(program: Program) -> bool:
    """A tiny program costs little, and shows the most of what JAX does with no `jit` around it."""
    constructs, ops = (len(list(walk.find(kind, program))) for kind in (Construct, Apply))
    return (constructs <= 1 and ops <= _TINY) or anatomy.fingerprint(program) % _SAMPLE == 0


def _is_for_the_compiler(program: Program) -> bool:
    """Array ops that meet under a `jit` are what XLA rewrites, and the interpreter would not."""
    return any(
        sum(node.op in _REWRITTEN for node in walk.find(Apply, jit)) > 1 for jit in walk.find(Jit, program)
    )
