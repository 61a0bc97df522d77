"""A corpus, and its file: JSON under xz."""

import lzma
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from transfuzz import anatomy, codec
from transfuzz.errors import UserError
from transfuzz.files import write_bytes
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.program.syntax import Program
from transfuzz.program.typecheck import describe
from transfuzz.strategies.tape import Record

FORMAT = 2
SUFFIX = ".json.xz"
BUNDLED = Path(__file__).with_name(f"bundled{SUFFIX}")
_LEAST_SECONDS = 0.05  # distilling divides by them


@dataclass(frozen=True, eq=False)
class Entry:
    stored: dict[str, Any]  # the program, as `codec` writes it
    choices: Record  # that drew it
    features: frozenset[str]  # of the JAX for which it was drawn
    seconds: float  # of CPU time, to judge it
    places: Set[str]

    @classmethod
    def of(
        cls, program: Program, choices: Record, features: frozenset[str], seconds: float, places: Set[str]
    ) -> "Entry":
        return cls(
            codec.to_json(ProgramTest(program)),
            choices,
            features,
            max(round(seconds, 2), _LEAST_SECONDS),
            places,
        )

    @cached_property
    def program(self) -> Program:
        if not isinstance(test := codec.from_json(self.stored), ProgramTest):
            raise TypeError("it is no generated program")
        return test.program

    @cached_property
    def words(self) -> set[str]:
        """Its areas, constructs and ops."""
        return anatomy.vocabulary(self.program) | anatomy.areas(self.program)


@dataclass(frozen=True)
class Corpus:
    entries: Sequence[Entry] = ()
    functions: Mapping[str, Set[str]] = field(default_factory=dict)  # of the catalogue, with their places
    counted: Counter[str] | None = None  # the frequency, if it is known already
    scripts: Mapping[str, Set[str]] = field(default_factory=dict)  # regression files, with their places

    def __add__(self, other: "Corpus") -> "Corpus":
        functions = {**self.functions, **other.functions}
        return Corpus(
            [*self.entries, *other.entries],
            functions,
            self.frequency + other.frequency,
            {**self.scripts, **other.scripts},
        )

    @cached_property
    def frequency(self) -> Counter[str]:
        """Of each place."""
        reaches = [*(entry.places for entry in self.entries), *self.functions.values()]
        return self.counted or Counter(place for places in reaches for place in places)


class _Bits(Set[str]):
    """Some of a file's places. To make sets of them all would take a second of each run."""

    def __init__(self, bits: NDArray[np.uint8], numbers: Mapping[str, int], places: Sequence[str]) -> None:
        self._bits, self._numbers, self._places = bits, numbers, places

    def __contains__(self, place: object) -> bool:
        return isinstance(place, str) and place in self._numbers and bool(self._bits[self._numbers[place]])

    def __iter__(self) -> Iterator[str]:
        return map(self._places.__getitem__, np.flatnonzero(self._bits).tolist())

    def __len__(self) -> int:
        return int(np.count_nonzero(self._bits))


class _Entry(msgspec.Struct):
    program: dict[str, Any]
    choices: dict[str, list[int]]
    features: list[str]
    seconds: float
    reach: bytes  # a bit for each of the file's places


class _File(msgspec.Struct):
    format: int
    places: list[str] = []
    entries: list[_Entry] = []
    functions: dict[str, bytes] = {}
    scripts: dict[str, bytes] = {}


def encoded(corpus: Corpus) -> bytes:
    places = [place for place, _ in sorted(corpus.frequency.items(), key=lambda item: (-item[1], item[0]))]
    places += sorted(set().union(*corpus.scripts.values()).difference(places))

    numbers = {place: number for number, place in enumerate(places)}

    def bits(own: Set[str]) -> bytes:
        marks = np.zeros(len(places), bool)
        marks[[numbers[place] for place in own]] = True
        return np.packbits(marks).tobytes()

    entries = [
        _Entry(
            x.stored,
            {k: list(v) for k, v in x.choices.items()},
            sorted(x.features),
            x.seconds,
            bits(x.places),
        )
        for x in corpus.entries
    ]
    functions, scripts = (
        {name: bits(own) for name, own in x.items()} for x in (corpus.functions, corpus.scripts)
    )
    return lzma.compress(msgspec.json.encode(_File(FORMAT, places, entries, functions, scripts)))


def decoded(data: bytes, name: object = "a corpus") -> Corpus:
    try:
        file = msgspec.json.decode(lzma.decompress(data), type=_File)
        if file.format not in range(1, FORMAT + 1):
            raise UserError(f"{name}: this transfuzz reads a corpus up to format {FORMAT}, not {file.format}")
        numbers, counts = {x: i for i, x in enumerate(file.places)}, np.zeros(len(file.places), int)

        def own(packed: bytes) -> Set[str]:
            bits = np.unpackbits(np.frombuffer(packed, np.uint8), count=len(numbers))
            np.add(counts, bits, out=counts)
            return _Bits(bits, numbers, file.places)

        entries = [
            Entry(x.program, _renamed(x.choices), frozenset(x.features), x.seconds, own(x.reach))
            for x in file.entries
        ]
        functions = {name: own(packed) for name, packed in file.functions.items()}
        frequency = +Counter(dict(zip(file.places, counts.tolist(), strict=True)))  # scripts do not count
        return Corpus(
            entries, functions, frequency, {name: own(packed) for name, packed in file.scripts.items()}
        )
    except (lzma.LZMAError, msgspec.DecodeError) as error:
        raise UserError(f"{name} is damaged, or is no corpus: {error}; delete it") from error


def _renamed(choices: Record) -> Record:
    """By today's sites. Format 1 named each by the number of its line."""
    return {_renamed_sites().get(site, site): made for site, made in choices.items()}


@cache
def _renamed_sites() -> dict[str, str]:
    return msgspec.json.decode(
        Path(__file__).with_name("renamed_sites.json").read_bytes(), type=dict[str, str]
    )


@cache
def bundled() -> Corpus:
    return decoded(BUNDLED.read_bytes(), BUNDLED)


def read(files: Iterable[Path]) -> Corpus:
    """Raises `UserError` unless every program in them can be read."""
    whole = Corpus()
    for file in files:
        corpus = decoded(file.read_bytes(), file)
        try:
            for entry in corpus.entries:
                describe(entry.program)
        except codec.ERRORS as error:
            raise UserError(
                f"{file} holds a program that this transfuzz cannot read ({error}); upgrade, or delete it"
            ) from error
        whole += corpus
    return whole


def write(file: Path, corpus: Corpus) -> None:
    write_bytes(file, encoded(corpus))
