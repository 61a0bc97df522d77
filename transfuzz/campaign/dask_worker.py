"""What runs in a Dask worker: it lends each task one of the lanes that it keeps for the campaign."""

import importlib.metadata
import pickle
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from transfuzz import __version__
from transfuzz.campaign.local import Lane
from transfuzz.campaign.messages import Broke, Identified, Improved, Limits, Orders, Targets, Task
from transfuzz.corpus.change import change_since
from transfuzz.errors import UserError
from transfuzz.execution.identify import identify
from transfuzz.execution.runner import Runner
from transfuzz.execution.watchdog import POLL_SECONDS

_IDLE_SECONDS = 10  # after which a lane ends: a controller that was killed does not say goodbye


def versions() -> str:
    """Of what decides the programs."""
    return f"transfuzz {__version__} and Hypothesis {importlib.metadata.version('hypothesis')}"


@dataclass(frozen=True)
class Mission:
    name: str
    locate: Callable[[], Targets]
    limits: Limits
    versions: str


@dataclass
class _LanePool:
    """One campaign's, on this worker."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    targets: Targets | None = None
    idle: dict[Lane, float] = field(default_factory=dict)  # since when

    def locate(self, mission: Mission) -> Targets:
        if mission.versions != versions():
            raise UserError(f"it has {versions()}, and the controller has {mission.versions}")
        with self.lock:
            self.targets = self.targets or mission.locate()
            return self.targets

    def lend(self) -> Lane | None:
        with self.lock:
            return self.idle.popitem()[0] if self.idle else None

    def take_back(self, lane: Lane) -> None:
        with self.lock:
            self.idle[lane] = time.monotonic()
        timer = threading.Timer(_IDLE_SECONDS, self._retire, [lane])
        timer.daemon = True
        timer.start()

    def _retire(self, lane: Lane) -> None:
        with self.lock:
            if lane not in self.idle or time.monotonic() < self.idle[lane] + _IDLE_SECONDS:
                return
            del self.idle[lane]
        lane.close()


_pools: dict[str, _LanePool] = {}


def identity(mission: Mission) -> Identified:
    try:
        targets = _pools.setdefault(mission.name, _LanePool()).locate(mission).on_next_card()
        base = identify(targets.base) if targets.base else None
        with Runner(targets.jax, mission.limits.timeout) as runner:
            return Identified(runner.identify(), base, change=change_since(base.home, runner) if base else ())
    except UserError as error:
        raise _on_this_worker(error) from error


def perform(parcel: bytes) -> bytes:
    """The task's last message, and its CPU time. Progress goes out as events of the mission's topic."""
    mission, orders, task = pickle.loads(parcel)
    try:
        return _perform(mission, orders, task)
    except UserError as error:
        raise _on_this_worker(error) from error


def _perform(mission: Mission, orders: Orders, task: Task) -> bytes:
    from distributed import Reschedule

    worker, pool = _worker(), _pools.setdefault(mission.name, _LanePool())
    key, spent = worker.get_current_task(), 0.0
    lane = pool.lend() or Lane(pool.locate(mission), mission.limits)
    lane.assign((orders, task))
    while _is_wanted(key, worker):
        if not lane.connection.poll(POLL_SECONDS):
            continue
        message, seconds = lane.receive()
        spent += seconds
        if isinstance(message, Improved):
            worker.log_event(mission.name, (key, pickle.dumps(message)))
        elif message:
            pool.take_back(lane)
            if isinstance(message, Broke) and not message.traceback:
                raise UserError(message.message)
            return pickle.dumps((message, spent))
    lane.close()
    raise Reschedule  # if the task is wanted after all, then on another worker


def _is_wanted(key: str, worker: Any) -> bool:
    """Dask does not interrupt a task that is cancelled, or whose worker has lost its scheduler."""
    state = getattr(worker.state.tasks.get(key), "state", None)
    return state in ("executing", "resumed") and worker.status.name not in ("closing", "closed")


def _worker() -> Any:
    from distributed import get_worker

    return get_worker()


def _on_this_worker(error: UserError) -> UserError:
    return UserError(f"on the Dask worker {_worker().address}: {error}")
