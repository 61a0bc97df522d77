"""Which lines of a change were tested."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from transfuzz.spelling import counted

_MOST_FILES = 12


def sentences(lines: Mapping[str, bool] | None, *, are_recorded: bool) -> list[str]:
    """`lines` says of each whether it ran under a judged program."""
    if lines is None:
        return []
    if not lines:
        return ["No line differs from the base's inside JAX's Python functions."]
    if not are_recorded:
        return []
    verdict = f"{sum(lines.values()):,} of {counted(len(lines), 'changed line')} ran under a judged program."
    listed = [("Ran", True), ("Never ran", False)]
    return [
        verdict,
        *(
            f"{word}: {text}."
            for word, has in listed
            if (text := _listed(x for x in lines if lines[x] is has))
        ),
    ]


def _listed(lines: Iterable[str]) -> str:
    pairs = sorted((file, int(number)) for file, _, number in (line.rpartition(":") for line in lines))
    files = [
        f"{file}:{','.join(_spans(n for _, n in own))}" for file, own in groupby(pairs, lambda pair: pair[0])
    ]
    rest = [f"and {counted(len(files) - _MOST_FILES, 'more file')}"] * (len(files) > _MOST_FILES)
    return "; ".join(files[:_MOST_FILES] + rest)


def _spans(numbers: Iterable[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        yield f"{first}-{rest[-1]}" if rest else str(first)
