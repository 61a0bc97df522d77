"""Program `index` of a campaign, as a pure function of the seed, the index and the language."""

import random
from functools import cache
from typing import Any

from hypothesis import HealthCheck, given, settings

from transfuzz.errors import UserError
from transfuzz.language import EVERYTHING, Language
from transfuzz.program.syntax import Program
from transfuzz.strategies import programs

_BYTES = 4096  # a program uses a few hundred
_ATTEMPTS = 2000
_drawn: list[Program] = []


@cache
def _collector(language: Language) -> Any:
    @settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(programs(language))
    def collect(program: Program) -> None:
        _drawn.append(program)

    return collect


def draw_program(seed: int, index: int, language: Language = EVERYTHING) -> Program:
    """Feeds Hypothesis random bytes. Its own runner would start every seed with the same simplest program."""
    rng = random.Random(f"{seed}/{index}")
    for _ in range(_ATTEMPTS):
        _collector(language).hypothesis.fuzz_one_input(rng.randbytes(_BYTES))
        if _drawn:
            return _drawn.pop()
    raise UserError("no program can be drawn with this --only, --without and --op")
