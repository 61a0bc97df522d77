"""The tests that have run changed lines, from which the next to vary is picked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable
from random import Random
from typing import Generic, TypeVar

Parent = TypeVar("Parent")

_KEPT = 8  # tests, for each line and group
_QUICK = 0.01  # seconds; a test that takes longer is varied less often


class Pool(Generic[Parent]):
    """A seldom-run line is picked more often, and then each group that runs it equally often."""

    def __init__(self) -> None:
        self._runs = Counter[str]()
        self._reaching = defaultdict[str, dict[Hashable, list[tuple[Parent, float]]]](dict)

    def __bool__(self) -> bool:
        return bool(self._runs)

    def has_seldom_run(self, lines: Collection[str]) -> bool:
        return any(self._runs[line] < _KEPT for line in lines)

    def keep(
        self, parent: Parent, group: Hashable, seconds: float, lines: Collection[str], random: Random
    ) -> None:
        self._runs.update(lines)
        for line in sorted(lines):
            kept = self._reaching[line].setdefault(group, [])
            at = random.randrange(_KEPT) if len(kept) == _KEPT else len(kept)
            kept[at : at + 1] = [(parent, seconds)]

    def pick(self, random: Random) -> Parent:
        [line] = random.choices(list(self._runs), [count**-0.5 for count in self._runs.values()])
        weighted = [
            (parent, 1 / len(kept) / max(seconds, _QUICK))
            for kept in self._reaching[line].values()
            for parent, seconds in kept
        ]
        return random.choices(weighted, [weight for _, weight in weighted])[0][0]
