"""The tests that have run changed lines, from which the next to vary is picked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable
from random import Random
from typing import Generic, TypeVar

Parent = TypeVar("Parent")

QUICK = 0.004  # seconds; a test that takes longer comes up less often
_RARE = 4  # tests
_KEPT = 4  # tests, for each feature and group
_GROUPS = 30  # that are looked at for one pick


class Pool(Generic[Parent]):
    """A feature is a changed line, or a state of the variables there. A rare one is picked more often."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._having = defaultdict[str, dict[Hashable, list[tuple[Parent, float]]]](dict)

    def __bool__(self) -> bool:
        return bool(self._counts)

    def has_rare(self, features: Collection[str]) -> bool:
        return any(self._counts[each] < _RARE for each in features)

    def keep(
        self, parent: Parent, group: Hashable, seconds: float, features: Collection[str], random: Random
    ) -> None:
        self._counts.update(features)
        entry, place = (parent, 1 / max(seconds, QUICK)), random.randrange(_KEPT)
        for feature in features:
            kept = self._having[feature].setdefault(group, [])
            at = place if len(kept) == _KEPT else len(kept)
            kept[at : at + 1] = [entry]

    def pick(self, random: Random) -> Parent:
        """Each group that has the feature counts alike, but for its speed."""
        [feature] = random.choices(list(self._counts), [count**-0.7 for count in self._counts.values()])
        entries = list(map(random.choice, random.choices(list(self._having[feature].values()), k=_GROUPS)))
        return random.choices(entries, [speed for _, speed in entries])[0][0]
