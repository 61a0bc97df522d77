"""Gathers the lines of JAX that a runner's workers reach."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakSet

# By line, such as `jax/_src/api.py:12`, its place: a name for it that other versions of JAX share.
Reached = dict[str, str]


class Recording:
    """A worker tells a line once, unless it is watched or the recording starts again."""

    def __init__(self, watched: Collection[str] = ()) -> None:
        self._watched, self._uncached = list(watched), False
        self._reached: Reached = {}
        self._states: set[str] | None = None
        self._briefed: WeakSet[object] = WeakSet()
        self._restarted: WeakSet[object] | None = None

    def start_again(self, *, uncached: bool = False) -> None:
        """What JAX has cached does not run again, unless it is to be `uncached`."""
        self._reached, self._restarted, self._uncached = {}, WeakSet(), uncached

    def take(self) -> Reached:
        reached, self._reached, self._restarted = self._reached, {}, None
        return reached

    @contextmanager
    def states(self) -> Iterator[set[str]]:
        """Gathers what `worker/states.py` says at the watched lines.

        Looking keeps variables alive for longer, which the leak checker may see. So it is only for steering.
        """
        self._states = set()
        try:
            yield self._states
        finally:
            self._states = None

    def request(self, worker: object) -> dict[str, Any]:
        again = self._restarted is not None and worker not in self._restarted
        watch = [] if worker in self._briefed else self._watched
        self._briefed.add(worker)
        if self._restarted is not None:
            self._restarted.add(worker)
        states = self._states is not None
        return {"watch": watch, "again": again, "uncached": again and self._uncached, "states": states}

    def add(self, reached: Reached, states: Collection[str]) -> None:
        self._reached |= reached
        if self._states is not None:
            self._states.update(states)
