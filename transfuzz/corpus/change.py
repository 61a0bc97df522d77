"""What a change did to JAX's Python source, and what in a corpus reaches that."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import msgspec

from transfuzz.corpus.store import Corpus, Entry
from transfuzz.execution.runner import Runner
from transfuzz.language import AREAS
from transfuzz.ops import names
from transfuzz.ops.table import CATALOGUE

_SAMPLE = 30  # programs; to read one takes milliseconds
_BINDING = "lax.", "jax.random."  # the modules whose functions bind primitives


class Hunk(msgspec.Struct, frozen=True):
    file: str
    lines: tuple[int, ...]  # those that run in a function, as the changed JAX numbers them
    places: tuple[str, ...]  # of its old and new lines, or else of a line next to them
    primitives: tuple[str, ...]  # that it names, since a rule is registered outside any function
    names: tuple[str, ...] = ()  # in its code, old and new

    @property
    def functions(self) -> list[str]:
        """The name of the function of each of its places."""
        return [place.partition(":")[2].partition("#")[0] for place in self.places]


Change = tuple[Hunk, ...]


def change_since(base: str, runner: Runner) -> Change:
    return msgspec.convert(runner.look_up(changes=base)["hunks"], Change)


def changed_lines(change: Change) -> list[str]:
    return list(dict.fromkeys(f"{hunk.file}:{line}" for hunk in change for line in hunk.lines))


@dataclass(frozen=True)
class TestsReachingHunks:
    """Where to look for what some hunks broke, the most promising first."""

    entries: tuple[Entry, ...]
    functions: tuple[str, ...]  # of the catalogue
    hunks: tuple[Hunk, ...]  # that have these leads

    @property
    def areas(self) -> set[str]:
        """Those that most of its programs are in."""
        counts = Counter(area for entry in self.entries[:_SAMPLE] for area in entry.words & AREAS.keys())
        return {area for area, count in counts.items() if 2 * count > len(self.entries[:_SAMPLE])}


def leads(change: Change, corpus: Corpus) -> list[TestsReachingHunks]:
    """Those for the code that the fewest programs reach come first, since blind search would miss it."""
    by_function = dict[str, set[str]]()
    for place in corpus.frequency:
        by_function.setdefault(place.partition("#")[0], set()).add(place)
    found = dict[tuple[tuple[Entry, ...], tuple[str, ...]], list[Hunk]]()
    for hunk in change:
        named = _named_in(hunk)
        wanted = next(
            filter(None, _ever_wider(hunk, corpus, by_function, has_names=bool(hunk.primitives and named))),
            set(),
        )
        entries = sorted(
            (x for x in corpus.entries if not x.places.isdisjoint(wanted)), key=lambda x: x.seconds
        )
        functions = [name for name, own in corpus.functions.items() if not own.isdisjoint(wanted)]
        functions.sort(key=lambda name: len(corpus.functions[name]))
        found.setdefault((tuple(entries), tuple(dict.fromkeys(chain(named, functions)))), []).append(hunk)
    distinct = (TestsReachingHunks(*key, tuple(hunks)) for key, hunks in found.items())
    return sorted(distinct, key=lambda each: len(each.entries) + len(each.functions))


def _named_in(hunk: Hunk) -> list[str]:
    """The functions of the primitives that it names. A rule is mostly named `_primitive_kind_rule`."""
    primitives = list(hunk.primitives)
    for function in hunk.functions:
        words = function.strip("_").split("_")
        stems = ("_".join(words[:count]) for count in range(len(words) - 1, 0, -1))
        primitives += [stem for stem in stems if stem in names.PRIMITIVES or f"lax.{stem}" in CATALOGUE][:1]
    return sorted({name for each in primitives for name in names.named(each) if name.startswith(_BINDING)})


def _ever_wider(
    hunk: Hunk, corpus: Corpus, by_function: dict[str, set[str]], has_names: bool
) -> Iterator[set[str]]:
    """The places of its lines; of its functions; of its file."""
    yield {place for place in hunk.places if place in corpus.frequency}
    yield set().union(*(by_function.get(place.partition("#")[0], ()) for place in hunk.places))
    if not has_names:
        yield set().union(*(own for key, own in by_function.items() if key.startswith(f"{hunk.file}:")))
