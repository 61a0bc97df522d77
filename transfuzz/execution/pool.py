"""Threads that each wait for a process."""

import concurrent.futures
from collections.abc import Callable, Iterable, Iterator
from threading import Event
from typing import TypeVar

from transfuzz.execution.watchdog import POLL_SECONDS, kill_descendants

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(
    function: Callable[[T], R], items: Iterable[T], workers: int, stop: Event | None = None
) -> Iterator[R]:
    """The results in order. An error or Ctrl-C ends all our processes, and any that a thread still starts.

    It sets `stop` first, so that a thread need not take the end of its process for a crash.
    """
    with concurrent.futures.ThreadPoolExecutor(workers) as pool:
        futures = [pool.submit(function, item) for item in items]
        try:
            for future in futures:
                yield future.result()
        finally:
            if stop:
                stop.set()
            running = [future for future in futures if not future.cancel() and not future.done()]
            while running:
                kill_descendants()
                running = list(concurrent.futures.wait(running, POLL_SECONDS).not_done)
