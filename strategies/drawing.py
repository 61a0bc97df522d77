"""Program `index` of a campaign, as a pure function of the seed, the index and the language."""

import random
from functools import cache
from typing import Any

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from transfuzz.errors import UserError
from transfuzz.language import EVERYTHING, Language
from transfuzz.program.syntax import Program
from transfuzz.strategies import draw_with
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.tape import Record, Tape

_BYTES = 4096  # a program uses a few hundred
_ATTEMPTS = 2000
_LOOSENING = 0.02  # more of the choices are fresh after each attempt that gives no valid program
_given: list[Tape] = []  # Hypothesis passes a test only what it draws, and keeps no result
_drawn: list[Program] = []


@cache
def _collector(language: Language) -> Any:
    @st.composite
    def programs(draw: st.DrawFn) -> Program:
        return draw_with(Choices(draw, _given[0]), language)

    @settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(programs())
    def collect(program: Program) -> None:
        _drawn.append(program)

    return collect


def draw_program(seed: int, index: int, language: Language = EVERYTHING) -> Program:
    return draw_recorded(seed, index, language)[0]


def draw_recorded(
    seed: int,
    index: int,
    language: Language,
    like: Record | None = None,
    changed: float = 0,
) -> tuple[Program, Record]:
    """A program and its choices, which are those of `like` but for a share of them, if it is given.

    This feeds Hypothesis random bytes. Its own runner would start every seed with the same simplest program.
    """
    rng = random.Random(f"{seed}/{index}")
    for attempt in range(_ATTEMPTS):
        tape = Tape(like, changed + attempt * _LOOSENING, f"{seed}/{index}/{attempt}")
        _given[:] = [tape]
        _collector(language).hypothesis.fuzz_one_input(rng.randbytes(_BYTES))
        if _drawn:
            return _drawn.pop(), tape.record
    raise UserError("no program can be drawn with this --only, --without and --op")
