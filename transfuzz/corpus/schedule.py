"""What a campaign tries at each index: a stored program, a mutant of one, a fresh one, or a sweep's call.

It is a pure function of the seed, the language, the corpus and the change, so that all lanes agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from random import Random

from transfuzz.campaign.drawing import draw_recorded
from transfuzz.corpus.change import Change, Leads, leads
from transfuzz.corpus.store import Corpus, Entry
from transfuzz.language import Language
from transfuzz.program import anatomy
from transfuzz.program.syntax import Program
from transfuzz.program.typecheck import is_valid
from transfuzz.strategies.tape import Record
from transfuzz.sweep.calls import Depth, Drawn, Setting, settings

_CHANGED = 0.02, 0.05, 0.1, 0.2  # the share of a mutant's choices that are made anew
_MOST_FUNCTIONS = 12  # of the catalogue, for one hunk
_MANY = 100  # stored programs
_ROUND = 4  # of so many indices, the last is not aimed, or not from the corpus


@dataclass(frozen=True)
class Attempt:
    program: Program
    choices: Record
    is_thorough: bool = False  # it gets the real executions


@dataclass(frozen=True)
class _Slot:
    like: Entry | None = None
    changed: float = 0
    is_thorough: bool = False


class Schedule:
    def __init__(self, seed: int, language: Language, corpus: Corpus, change: Change = ()) -> None:
        self._seed, self._language, self._random = seed, language, Random(seed)
        self._slots: list[_Slot | Setting] = []
        entries = [] if language.callees else list(filter(self._is_wanted, corpus.entries))
        self._coming: Iterator[_Slot | Setting] = self._blind(entries)
        if change and not language.callees:
            aimed = leads(change, replace(corpus, entries=entries, counted=corpus.frequency))
            self._coming = _mixed(_in_turn(list(map(self._following, aimed))), self._coming)

    def __getitem__(self, index: int) -> Attempt | Drawn:
        while len(self._slots) <= index:
            self._slots.append(next(self._coming))
        if isinstance(slot := self._slots[index], Setting):
            return Drawn(slot, self._seed)
        if slot.like and not slot.changed:
            return Attempt(*as_program(slot.like, self._language, self._seed, index), slot.is_thorough)
        like = slot.like.choices if slot.like else None
        return Attempt(
            *draw_recorded(self._seed, index, self._language, like, slot.changed), slot.is_thorough
        )

    def _is_wanted(self, entry: Entry) -> bool:
        only, without = self._language.only, self._language.without
        if not (only or without):
            return True
        words = anatomy.vocabulary(entry.program) | anatomy.areas(entry.program)
        return without.isdisjoint(words) and (not only or not only.isdisjoint(words))

    def _blind(self, entries: list[Entry]) -> Iterator[_Slot | Setting]:
        """The stored programs, and then mostly fresh ones."""
        fresh = (_Slot() for _ in count())
        if entries:
            yield from _mixed(map(_Slot, entries), fresh, ends=True)
        yield from _mixed(fresh, self._mutants(entries)) if entries else fresh

    def _mutants(self, entries: list[Entry]) -> Iterator[_Slot]:
        """The cheap ones, which come first, are varied more often."""
        while True:
            entry = entries[int(len(entries) * self._random.random() ** 2)]
            yield _Slot(entry, self._random.choice(_CHANGED))

    def _following(self, lead: Leads) -> Iterator[_Slot | Setting]:
        language, entries = self._language, list(lead.entries)
        functions = [
            x for x in lead.functions if language.has(x) and (not language.only or x in language.only)
        ]
        calls = [each for name in functions[:_MOST_FUNCTIONS] for each in settings(frozenset([name]))]
        calls.sort(
            key=lambda each: each.depth is Depth.POINTS or each.dtypes[0] not in ("float32", "float64")
        )
        stored = (_Slot(entry, is_thorough=i % 8 < 1) for i, entry in enumerate(entries))
        mutants = (_Slot(x.like, x.changed, i % 12 == 11) for i, x in enumerate(self._mutants(entries)))
        programs = _in_turn([stored, mutants]) if entries else iter(())
        # A call costs as much as several programs, and is of little use for code that every program runs.
        yield from _in_turn([iter(calls), *[programs] * min(len(entries), 8 if len(entries) > _MANY else 3)])


def as_program(entry: Entry, language: Language, seed: int, index: int) -> tuple[Program, Record]:
    """For a JAX that lacks a feature of the entry's own JAX, it is drawn again from its choices."""
    if entry.features <= language.features and is_valid(entry.program):
        return entry.program, entry.choices
    return draw_recorded(seed, index, language, entry.choices)


def _in_turn(streams: list[Iterator["_Slot | Setting"]]) -> Iterator[_Slot | Setting]:
    while streams:
        for stream in list(streams):
            if (item := next(stream, None)) is None:
                streams.remove(stream)
            else:
                yield item


def _mixed(
    main: Iterator[_Slot | Setting], other: Iterator[_Slot | Setting], *, ends: bool = False
) -> Iterator[_Slot | Setting]:
    """Unless it `ends` with `main`, it goes on with the other."""
    for number, item in enumerate(main, 1):
        yield item
        if number % (_ROUND - 1) == 0:
            yield next(other)
    yield from () if ends else other
