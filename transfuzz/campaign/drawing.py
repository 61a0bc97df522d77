"""Program `index` of a campaign, as a pure function of the seed and the index."""

import random

from hypothesis import HealthCheck, given, settings

from transfuzz.program.syntax import Program
from transfuzz.strategies import programs

_BYTES = 4096  # a program uses a few hundred
_drawn: list[Program] = []


@settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(programs())
def _collect(program: Program) -> None:
    _drawn.append(program)


def draw_program(seed: int, index: int) -> Program:
    """Feeds Hypothesis random bytes. Its own runner would start every seed with the same simplest program."""
    rng = random.Random(f"{seed}/{index}")
    while not _drawn:
        _collect.hypothesis.fuzz_one_input(rng.randbytes(_BYTES))  # type: ignore[attr-defined]
    return _drawn.pop()
