"""The cheapest look at a program: traced under one `jit`, lowered, interpreted and compared with the model.

What it sees is never a finding. It only says where the real executions are worth their cost.
"""

from dataclasses import replace

from transfuzz.constructs.jit import under_jit
from transfuzz.execution.outcomes import Raised
from transfuzz.execution.runner import Runner
from transfuzz.oracle.compare import compare
from transfuzz.oracle.expected import Expected, expect
from transfuzz.oracle.signatures import signature
from transfuzz.oracle.verdict import Failure, Inconclusive
from transfuzz.program.executions import INTERPRETED, TRACED
from transfuzz.program.render import render
from transfuzz.program.syntax import Program
from transfuzz.worker.trees import outline


def interpret(staged: Program, expected: Expected, runner: Runner) -> Failure | Inconclusive | None:
    """None if it looks right. `expected` may have the same leaves in another tree."""
    source = render(staged)
    leaves = dict(zip(source.leaves, expected.leaves.values(), strict=True))
    flat = replace(expected, outline=outline(tuple(leaves) if len(leaves) > 1 else 0), leaves=leaves)
    return compare(runner.run(source, INTERPRETED), flat, INTERPRETED)


def when_traced(program: Program, runner: Runner) -> str | None:
    """The signature of what tracing it raises."""
    outcome = (staged := under_jit(program)) and runner.run(render(staged), TRACED)
    return signature(outcome) if isinstance(outcome, Raised) else None


def when_interpreted(program: Program, runner: Runner) -> str | None:
    """The signature of how it fails in the interpreter."""
    if not (staged := under_jit(program)) or isinstance(
        expected := expect(render(staged), runner), Inconclusive
    ):
        return None
    failure = interpret(staged, expected, runner)
    return failure.signature if isinstance(failure, Failure) else None
