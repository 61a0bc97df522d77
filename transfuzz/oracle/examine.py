"""Decides how much of the oracle a program gets."""

from dataclasses import replace

from transfuzz.oracle.expected import expect
from transfuzz.oracle.glance import glance
from transfuzz.oracle.judge import judge
from transfuzz.oracle.verdict import Failure, Inconclusive, Passed, Verdict
from transfuzz.program import anatomy, walk
from transfuzz.program.render import render
from transfuzz.program.staged import under_jit
from transfuzz.program.syntax import Construct, Program
from transfuzz.targets.runner import Runner

# With `fast`, one program in so many is judged in full however it looks. A lone construct costs little, and
# is where JAX without a `jit` around it shows most.
_SAMPLE = 50
_SAMPLE_OF_LONE_CONSTRUCTS = 2


def examine(program: Program, runner: Runner, *, fast: bool) -> tuple[Program, Verdict]:
    """The verdict, and the program that it is on: this one, or if only that fails, this one under a `jit`."""
    source = render(program)
    if isinstance(expected := expect(source), Inconclusive):
        return program, expected
    staged = under_jit(replace(program, results=source.results))
    is_full = not fast or not staged or _is_sampled(program)
    verdict = judge(program, runner) if is_full else Passed(only_interpreted=True)
    if not staged or not isinstance(verdict, Passed) or not glance(staged, expected, runner):
        return program, verdict
    second = judge(staged, runner)
    return (staged, second) if isinstance(second, Failure) or not is_full else (program, verdict)


def _is_sampled(program: Program) -> bool:
    is_lone = len(list(walk.find(Construct, program))) <= 1
    return anatomy.fingerprint(program) % (_SAMPLE_OF_LONE_CONSTRUCTS if is_lone else _SAMPLE) == 0
