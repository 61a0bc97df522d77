"""The choices that made a program, so that it can be drawn again with a few of them changed.

They are kept by the site in a strategy that asked for each, and not in one sequence. So one changed choice
leaves the others with the constructs that they were made for. See Padhye et al., "Semantic Fuzzing with Zest"
(ISSTA 2019), for such mutation of a generator's input.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from random import Random

Record = Mapping[str, Sequence[int]]  # by site


def site(function: str, line: str) -> str:
    """The strategy, and the words of the line that chooses.

    So a site stays the same when its line moves or its weights change. For one that is reworded, add a row to
    `corpus/renamed_sites.json`.
    """
    return " ".join([f"{function}:", *re.findall(r"[A-Za-z_]\w*", line)])


class Tape:
    """Plays `earlier` choices back, but for a share of them, and records all that are made."""

    def __init__(self, earlier: Record | None = None, changed: float = 0, seed: str = "") -> None:
        self._earlier, self._changed, self._random = earlier or {}, changed, Random(seed)
        self.record: dict[str, list[int]] = {}

    def choose(self, site: str, low: int, high: int, fresh: Callable[[], int]) -> int:
        made, earlier = self.record.setdefault(site, []), self._earlier.get(site, ())
        is_kept = len(made) < len(earlier) and low <= earlier[len(made)] <= high
        made.append(earlier[len(made)] if is_kept and self._random.random() >= self._changed else fresh())
        return made[-1]
