"""What a campaign tries at each index: a stored program, a mutant of one, a fresh one, or a sweep's call.

It is a pure function of the seed, the language, the corpus and the change, so that all lanes agree. Only the
`Steered` ones are not.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain, count, islice, repeat
from random import Random

from transfuzz.corpus.change import Change, TestsReachingHunks, leads
from transfuzz.corpus.store import Corpus, Entry
from transfuzz.language import Language
from transfuzz.ops.table import CATALOGUE
from transfuzz.ops.variants import USUAL_DTYPES, Depth, Drawn, Variant, variants
from transfuzz.oracle.script_test import ScriptTest
from transfuzz.program.syntax import Program
from transfuzz.program.typecheck import is_valid
from transfuzz.strategies.drawing import draw_recorded
from transfuzz.strategies.tape import Record

_CHANGED = 0.02, 0.05, 0.1, 0.2  # the share of a mutant's choices that are made anew
_MOST_FUNCTIONS = 12  # of the catalogue, for one hunk
_FITTING = 0.5  # of the stored programs
_MOST_HUNKS = 100  # that are looked up in the corpus, at 10 ms each. Steering serves all of them
_MANY = 100  # stored programs
# About how many CPU seconds each takes. The time that was really spent would differ from lane to lane.
_FRESH, _GRAPH, _CALL, _THOROUGH, _SCRIPT, _EXPLORING = 0.12, 0.15, 1.0, 2.5, 1.5, 1.0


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
    is_graph: bool = False

    @property
    def seconds(self) -> float:
        usual = self.like.seconds if self.like else _GRAPH if self.is_graph else _FRESH
        return usual + _THOROUGH * self.is_thorough


class Steered(Enum):
    """What it is depends on the changed lines that earlier ones have run in that lane."""

    CALLS = auto()  # a round of guessed ones, which takes as long as they are owed
    PROGRAM = auto()


_Item = _Slot | Variant | ScriptTest | Steered
_Stream = Iterator[_Item]


class Schedule:
    def __init__(
        self,
        seed: int,
        language: Language,
        corpus: Corpus,
        change: Change | None = None,
        scripts: Sequence[ScriptTest] = (),
        *,
        explores: bool = False,
        is_for_compiler: bool = False,
    ) -> None:
        """`change` is None without a base, and empty if the base has the same Python source.

        Graphs get most of the time if it `is_for_compiler`, and a little unless it aims at Python source.
        """
        self._seed, self._language, self._random = seed, language, Random(seed)
        self._slots: list[_Item] = []
        self._entries = [] if language.callees else list(filter(self._is_wanted, corpus.entries))
        self._stored, self._coming = len(corpus.entries), self._blind()
        if change is not None and not (language.callees or language.only):
            self._coming = _sharing((self._coming, 0.75), (self._plain_calls(), 0.25))
        self.leads: list[TestsReachingHunks] = []
        if change and not language.callees:
            hunks = change if len(change) <= _MOST_HUNKS else tuple(self._random.sample(change, _MOST_HUNKS))
            self.leads = leads(hunks, replace(corpus, entries=self._entries, counted=corpus.frequency))
            steered = repeat(Steered.PROGRAM) if not language.only else iter(())
            self._coming = _sharing((self._aimed(self.leads), 0.25), (steered, 0.65), (self._coming, 0.1))
        if explores:
            self._coming = _sharing((repeat(Steered.CALLS), 0.65), (self._coming, 0.35))
        if self.leads:
            calls = _sharing(*((self._calls(lead), _weight(lead)) for lead in self.leads))
            self._coming = _sharing(
                (calls, 0.3 if len(self.leads) < _MOST_FUNCTIONS else 0.1), (self._coming, 0.7)
            )
        if language.has("compiler") and not (language.only or language.callees):
            share = 0.7 if is_for_compiler else 0.03 if change else 0.1
            graphs = _sharing((self._coming, 1 - share), (repeat(_Slot(is_graph=True)), share))
            self._coming = chain(islice(self._coming, round(1 / share)), graphs)
        self._coming = _sharing((iter(scripts), 0.1), (self._coming, 0.9))

    def __getitem__(self, index: int) -> Attempt | Drawn | ScriptTest | Steered:
        while len(self._slots) <= index:
            self._slots.append(next(self._coming))
        if isinstance(slot := self._slots[index], Variant):
            return Drawn(slot, self._seed)
        if isinstance(slot, ScriptTest | Steered):
            return slot
        if slot.like and not slot.changed:
            return Attempt(*as_program(slot.like, self._language, self._seed, index), slot.is_thorough)
        like = slot.like.choices if slot.like else None
        language = replace(self._language, only=frozenset(["compiler"])) if slot.is_graph else self._language
        drawn = draw_recorded(self._seed, index, language, like, slot.changed)
        return Attempt(*drawn, slot.is_thorough)

    def _is_wanted(self, entry: Entry) -> bool:
        language = self._language
        if not (language.only or language.without) and entry.features <= language.features:
            return True
        return all(map(language.has, entry.words)) and (
            not language.only or bool(language.only & entry.words)
        )

    def _blind(self) -> _Stream:
        """The stored programs beside some fresh ones, and then mostly fresh ones."""
        fresh, entries = (_Slot() for _ in count()), self._entries
        # They were chosen for what they reach in a recent JAX, and count for less in one that lacks many.
        is_like_theirs = len(entries) > _FITTING * self._stored or self._language.only
        for number, entry in enumerate(entries, 1):
            yield _Slot(entry)
            yield from islice(fresh, number % 3 == 0 if is_like_theirs else 5)
        yield from _sharing((fresh, 0.8), (self._mutants(entries), 0.2))

    def _plain_calls(self) -> _Stream:
        """Many functions have no reference but the base, and a change may lie outside the Python source."""
        names = frozenset(filter(self._language.has, CATALOGUE))
        usual = [x for x in variants(names) if x.depth is Depth.BRIEF and x.dtypes in USUAL_DTYPES]
        return (replace(each, depth=Depth.PLAIN) for each in Random(self._seed).sample(usual, len(usual)))

    def _mutants(self, entries: Sequence[Entry]) -> Iterator[_Slot]:
        """The cheap ones, which come first, are varied more often."""
        while entries:
            entry = entries[int(len(entries) * self._random.random() ** 2)]
            yield _Slot(entry, self._random.choice(_CHANGED))

    def _aimed(self, found: Sequence[TestsReachingHunks]) -> _Stream:
        """What is known to reach each hunk, and its like."""
        return _sharing(*((self._reaching(lead), _weight(lead)) for lead in found))

    def _reaching(self, lead: TestsReachingHunks) -> _Stream:
        stored = (_Slot(entry, is_thorough=i % 12 == 3) for i, entry in enumerate(lead.entries))
        mutants = (_Slot(x.like, x.changed, i % 20 == 19) for i, x in enumerate(self._mutants(lead.entries)))
        return _sharing((stored, 1), (mutants, 1))

    def _calls(self, lead: TestsReachingHunks) -> _Stream:
        """The sweep of its functions, float32 first. It is of little use for code that all programs run."""
        language, most = self._language, _MOST_FUNCTIONS if len(lead.entries) < _MANY else 2
        functions = [
            x for x in lead.functions if language.has(x) and (not language.only or x in language.only)
        ]
        calls = [each for name in functions[:most] for each in variants(frozenset([name]))]
        ranks: dict[tuple[str, ...], int] = {("float32",): 0, ("float64",): 1}
        yield from sorted(calls, key=lambda each: ranks.get(each.dtypes, 2))


def _weight(lead: TestsReachingHunks) -> float:
    """A hunk counts for more if few programs reach it, and for little if it only lays code out anew."""
    has_substance = any(hunk.names for hunk in lead.hunks)
    return (1 if has_substance else 0.1) * (1 + (len(lead.entries) < _MANY))


def as_program(entry: Entry, language: Language, seed: int, index: int) -> tuple[Program, Record]:
    """For a JAX that lacks a feature of the entry's own JAX, it is drawn again from its choices."""
    if entry.features <= language.features and is_valid(entry.program):
        return entry.program, entry.choices
    return draw_recorded(seed, index, language, entry.choices)


def _sharing(*shares: tuple[_Stream, float]) -> _Stream:
    """Gives each stream its share of the time, for as long as it lasts."""
    queue = [(0.0, i) for i in range(len(shares))]
    while queue:
        spent, i = heapq.heappop(queue)
        stream, share = shares[i]
        if (item := next(stream, None)) is not None:
            yield item
            heapq.heappush(queue, (spent + _seconds(item) / share, i))


def _seconds(item: _Item) -> float:
    if isinstance(item, _Slot):
        return item.seconds
    if isinstance(item, Variant):
        return _FRESH if item.depth is Depth.PLAIN else _CALL
    return _SCRIPT if isinstance(item, ScriptTest) else _EXPLORING if item is Steered.CALLS else 2 * _FRESH
