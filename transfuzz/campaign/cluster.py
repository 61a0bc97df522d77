"""Lanes on a Dask cluster, seen from the controller. Each job is one Dask task."""

import contextlib
import itertools
import logging
import pickle
import queue
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from transfuzz.campaign import dask_worker
from transfuzz.campaign.lanes import Event, Job, task_of
from transfuzz.campaign.messages import Broke, Identified, Limits, Lost, Orders, Targets
from transfuzz.errors import UserError

_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 2  # between counts of the workers, who come and go
_VACANT_SECONDS = 600  # that a cluster may be without any


class Cluster:
    python = "python"

    def __init__(
        self,
        address: str,
        locate: Callable[[], Targets],
        limits: Limits,
        workers: int | None,
        announce: Callable[[str], None],
    ) -> None:
        """`locate` travels, and finds or installs the JAX on each machine."""
        try:
            import distributed
        except ImportError as error:
            raise UserError(
                '--scheduler needs Dask; install transfuzz with its extra: pip install ".[dask]"'
            ) from error
        for name in ("distributed", "distributed.client"):  # we say what went wrong, in one line
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._address, self._limit, self._announce = address, workers, announce
        self._mission = dask_worker.Mission(
            f"transfuzz-{uuid.uuid4().hex}", locate, limits, dask_worker.versions()
        )
        try:
            distributed.comm.resolve_address(address)  # a client that is given nonsense hangs as it exits
            self._client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UserError(f"cannot reach the Dask scheduler at {address}: {error}") from error
        self._threads, self._counted_at, self._manned_at = 0, float("-inf"), time.monotonic()
        self._orders: Orders | None = None
        self._numbers = itertools.count()
        self._jobs: dict[str, tuple[Job, Any]] = {}  # with its future, by key
        self._news: queue.SimpleQueue[tuple[str, bytes | None]] = queue.SimpleQueue()  # None when it is done
        self._client.subscribe_topic(self._mission.name, lambda event: self._news.put(tuple(event[1])))

    @property
    def workers(self) -> int:
        return min(self._threads, self._limit or self._threads)

    def identify(self) -> Identified:
        """Of the JAX out there. This machine needs none, and no GPU."""
        self._take_census()
        if not self._threads:
            self._announce(f"Waiting for a worker to join {self._address} ...")
        while not self._threads:
            time.sleep(_CENSUS_SECONDS)
            self._take_census()
        try:
            identity: Identified = self._client.submit(
                dask_worker.identity, self._mission, pure=False
            ).result()
        except Exception as error:
            raise UserError(self._trouble(error)) from error
        return identity

    def lanes(self, orders: Orders) -> "Cluster":
        self._orders = orders
        return self

    @property
    def has_room(self) -> bool:
        return len(self._jobs) < self.workers

    @property
    def is_idle(self) -> bool:
        return not self._jobs

    def start(self, job: Job) -> None:
        key = f"{self._mission.name}-{next(self._numbers)}"
        # As bytes, or Dask would search the program for tasks of its own.
        parcel = pickle.dumps((self._mission, self._orders, task_of(job)))
        try:
            future = self._client.submit(dask_worker.perform, parcel, key=key)
        except Exception as error:
            raise UserError(self._trouble(error)) from error
        self._jobs[key] = job, future
        future.add_done_callback(lambda _: self._news.put((key, None)))

    def events(self, seconds: float) -> Iterator[Event]:
        self._take_census()
        try:
            key, progress = self._news.get(timeout=seconds)
        except queue.Empty:
            return
        if key not in self._jobs:
            return  # progress that its job's end has overtaken
        if progress:
            yield Event(self._jobs[key][0], pickle.loads(progress), 0)
        else:
            yield self._outcome(*self._jobs.pop(key))

    def stop(self) -> float:
        self.close()
        return 0

    def close(self) -> None:
        """Dask's workers notice that their tasks are cancelled, and idle lanes end by themselves."""
        with contextlib.suppress(OSError):  # the scheduler is gone, and its tasks with it
            self._client.close(timeout=_CONNECT_SECONDS)

    def _outcome(self, job: Job, future: Any) -> Event:
        from distributed import KilledWorker

        try:
            return Event(job, *pickle.loads(future.result()))
        except KilledWorker:  # Dask has already tried it on several
            return Event(job, Lost(), 0)
        except Exception as error:
            return Event(job, Broke(self._trouble(error)), 0)

    def _take_census(self) -> None:
        if (now := time.monotonic()) < self._counted_at + _CENSUS_SECONDS:
            return
        try:
            self._threads, self._counted_at = sum(self._client.nthreads().values()), now
        except Exception as error:
            raise UserError(self._trouble(error)) from error
        if self._threads:
            self._manned_at = now
        elif now > self._manned_at + _VACANT_SECONDS:
            raise UserError(f"the cluster at {self._address} has had no worker for {_VACANT_SECONDS} seconds")

    def _trouble(self, error: Exception) -> str:
        from concurrent.futures import CancelledError

        from distributed.comm import CommClosedError

        if isinstance(error, UserError):
            return str(error)
        if self._client.status != "running" or isinstance(error, CommClosedError | CancelledError):
            return f"lost the Dask scheduler at {self._address}"
        return f"the cluster cannot run transfuzz, which its scheduler and workers all need: {error!r}"
