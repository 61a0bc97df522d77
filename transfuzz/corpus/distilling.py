"""Picks the cheapest programs that reach all that many do. Nothing else about a program counts."""

import heapq
from collections.abc import Collection, Sequence

from transfuzz.corpus.store import Entry


def distilled(entries: Sequence[Entry], reached: Collection[str] = ()) -> list[Entry]:
    """In the order of the places that each adds for a second of its time: the greedy cover."""
    covered, kept = set(reached), []
    reaches = [frozenset(entry.places) for entry in entries]
    queue = [(-float("inf"), i) for i in range(len(entries))]
    while queue:
        entry = entries[i := heapq.heappop(queue)[1]]
        if not (gain := len(reaches[i] - covered) / entry.seconds):
            continue
        if queue and gain < -queue[0][0]:  # gains only fall, so those in the queue are upper bounds
            heapq.heappush(queue, (-gain, i))
        else:
            kept.append(entry)
            covered |= reaches[i]
    return kept
