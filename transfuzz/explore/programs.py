"""Small generated programs of every area, and mutants of those that have run changed lines."""

from collections.abc import Collection
from dataclasses import replace
from random import Random

from transfuzz.explore.pool import Pool
from transfuzz.language import AREAS, Language
from transfuzz.program.syntax import Program
from transfuzz.strategies.drawing import draw_recorded
from transfuzz.strategies.tape import Record

_MUTANTS = 0.6  # of the programs, once there are any to vary
_CHANGED = 0.05, 0.1, 0.2, 0.3  # the share of a mutant's choices that are made anew


class Steering:
    def __init__(self, seed: int, language: Language, likely: Collection[str]) -> None:
        """The corpus knows programs of the `likely` areas to reach the change."""
        self._seed, self._language, self._random = seed, language, Random(seed)
        areas = [area for area in AREAS if language.has(area) and area not in ("catalogue", "compiler")]
        self._areas = [areas, *[[area] for area in areas if area in likely]]
        self._pool = Pool[tuple[Record, str]]()
        self._latest: tuple[Record, str] = {}, ""

    def draw(self, index: int) -> tuple[Program, Record]:
        random, like = self._random, None
        area = random.choice(random.choice(self._areas))
        if self._pool and random.random() < _MUTANTS:
            like, area = self._pool.pick(random)
        language = replace(self._language, only=frozenset([area]) - {"core"})
        program, choices = draw_recorded(self._seed, index, language, like, random.choice(_CHANGED))
        self._latest = choices, area
        return program, choices

    def note(self, features: Collection[str], seconds: float) -> bool:
        """What the latest program reached. Says whether few others have."""
        is_rare = self._pool.has_rare(features)
        self._pool.keep(self._latest, self._latest[1], seconds, features, self._random)
        return is_rare
