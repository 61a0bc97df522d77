"""Tells a hang from a busy machine."""

import contextlib
import math
import time
from collections.abc import Callable

import psutil

POLL_SECONDS = 0.25


class Watchdog:
    """Counts CPU seconds, so that a busy machine makes no hangs, and idle ones, for deadlocks.

    Many threads spend CPU seconds faster than the clock runs, so that much time must have passed as well.
    """

    def __init__(self, cpu_seconds: Callable[[], float], limit: float, idle_limit: float = math.inf) -> None:
        self._cpu_seconds = cpu_seconds
        self._limit, self._idle_limit = limit, min(limit, idle_limit)
        self._start = self._latest = cpu_seconds()
        self._deadline = time.monotonic() + limit
        self._idle = 0.0

    def barks(self) -> bool:
        """To be asked after each wait of `POLL_SECONDS`."""
        previous, self._latest = self._latest, self._cpu_seconds()
        self._idle += POLL_SECONDS if self._latest == previous else 0
        is_busy = self._latest - self._start > self._limit and time.monotonic() > self._deadline
        return is_busy or self._idle > self._idle_limit


def descendants(pid: int | None = None) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return []


def kill_descendants(pid: int | None = None) -> None:
    for process in descendants(pid):
        with contextlib.suppress(psutil.Error):  # it has just ended by itself
            process.kill()
