"""The fuzzer as an ordinary Hypothesis test. `--hypothesis-profile hunt` makes it long and random."""

import pytest
from hypothesis import given, seed, settings

from support.judging import case_of, judge
from transfuzz.execution.identify import identify
from transfuzz.execution.runner import Runner
from transfuzz.known.cures import KnownBugs
from transfuzz.known.header import load_all
from transfuzz.language import Language
from transfuzz.oracle.verdict import Failure, Passed
from transfuzz.strategies import programs
from transfuzz.triage.investigate import investigate
from transfuzz.triage.repro import repro

HUNTING = not settings().derandomize
SHARDS = 32 if HUNTING else 2  # what pytest-xdist has to spread


@pytest.mark.parametrize("shard", range(SHARDS))
def test_jax_gives_every_program_its_meaning(shard, target):
    identity = identify(target)
    verdicts = []

    @given(programs(Language(identity.features)))
    def run(program):
        verdicts.append(verdict := judge(program, runner))
        if isinstance(verdict, Failure):
            seen = known.examine(case_of(program, verdict, runner.history(program.x64)))
            for case in list(investigate(seen, runner, known))[-1:] if seen.is_new else []:
                if case.is_new:
                    raise NewBug(f"{case.failure.detail}\n\n{repro(case, str(identity))}")

    with Runner(target, timeout=30) as runner:
        known = KnownBugs(load_all(), runner, identity)
        try:
            (run if HUNTING else seed(shard)(run))()
        except NewBug as bug:
            raise pytest.fail.Exception(str(bug), pytrace=False) from None
    assert any(isinstance(verdict, Passed) for verdict in verdicts)


class NewBug(BaseException):
    """No `Exception`, or Hypothesis would run the program again, and all its shrinking with it."""
