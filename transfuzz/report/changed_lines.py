"""How much of a change was tested, file by file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from transfuzz.markdown import code, table
from transfuzz.spelling import counted

SHOWN = 5  # files, where the others are folded away
_LISTED = 50  # files in a job's summary


@dataclass
class File:
    name: str
    ran: int = 0
    missed: list[int] = field(default_factory=list)  # the numbers of the lines that never ran

    @property
    def share(self) -> str:
        return f"{self.ran:,} of {self.ran + len(self.missed):,}"

    @property
    def never_ran(self) -> str:
        return ", ".join(_spans(sorted(self.missed)))


@dataclass(frozen=True)
class Tested:
    sentence: str = ""  # empty if there is nothing to say
    files: tuple[File, ...] = ()  # the least tested first

    @classmethod
    def of(cls, lines: Mapping[str, bool] | None, *, are_recorded: bool) -> "Tested":
        """`lines` says of each whether it ran under a judged program."""
        if lines == {}:
            return cls("No line differs from the base's inside JAX's Python functions.")
        if not (lines and are_recorded):
            return cls()
        by_file = defaultdict[str, list[tuple[int, bool]]](list)
        for line, has_run in lines.items():
            name, _, number = line.rpartition(":")
            by_file[name].append((int(number), has_run))
        files = [
            File(name, sum(ran for _, ran in own), [number for number, ran in own if not ran])
            for name, own in by_file.items()
        ]
        files.sort(key=lambda x: (x.ran / (x.ran + len(x.missed)), -len(x.missed), x.name))
        total = counted(len(lines), "changed line")
        return cls(f"{sum(lines.values()):,} of {total} ran under a judged program.", tuple(files))

    def as_text(self) -> Iterator[str]:
        yield from filter(None, [self.sentence])
        width = max((len(file.share) for file in self.files[:SHOWN]), default=0)
        yield from (f"  {file.share:>{width}}  {file.name}" for file in self.files[:SHOWN])
        if rest := self.files[SHOWN:]:
            yield f"  and {counted(len(rest), 'more file')}; `transfuzz report` lists them, with the lines"

    def as_markdown(self) -> Iterator[str]:
        if not self.files:
            yield from filter(None, [self.sentence])
            return
        rows = [(code(file.name), file.share) for file in self.files[:_LISTED]]
        listing = table(("file, least tested first", "ran"), rows)
        yield f"<details><summary>{self.sentence}</summary>\n\n{listing}\n\n</details>"


def _spans(numbers: Iterable[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        yield f"{first}-{rest[-1]}" if rest else str(first)
