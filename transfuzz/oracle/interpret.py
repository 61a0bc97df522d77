"""The cheapest look at a program: traced under one `jit`, lowered, interpreted and compared with the model.

What it sees is never a finding. It only says where the real executions are worth their cost.
"""

from dataclasses import replace

from transfuzz.execution.outcomes import Raised
from transfuzz.execution.runner import Runner
from transfuzz.oracle.compare import compare
from transfuzz.oracle.signatures import signature
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import Failure, Inconclusive
from transfuzz.program.executions import INTERPRETED, TRACED
from transfuzz.reference.compare import Expected
from transfuzz.trees import outline


def interpret(staged: Test, expected: Expected, runner: Runner) -> Failure | Inconclusive | None:
    """None if it looks right. `expected` may have the same leaves in another tree."""
    leaves = dict(zip(staged.source.leaves, expected.leaves.values(), strict=True))
    flat = replace(expected, outline=outline(tuple(leaves) if len(leaves) > 1 else 0), leaves=leaves)
    return compare(staged.run(runner, INTERPRETED), flat, INTERPRETED)


def when_traced(test: Test, runner: Runner) -> str | None:
    """The signature of what tracing it raises."""
    outcome = (staged := test.staged()) and staged.run(runner, TRACED)
    return signature(outcome) if isinstance(outcome, Raised) else None


def when_interpreted(test: Test, runner: Runner) -> str | None:
    """The signature of how it fails in the interpreter."""
    if not (staged := test.staged()) or isinstance(expected := staged.expected(runner), Inconclusive):
        return None
    failure = interpret(staged, expected, runner)
    return failure.signature if isinstance(failure, Failure) else None
