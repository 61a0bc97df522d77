"""Lanes on this machine, seen from outside."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait
from typing import Self

from transfuzz.campaign.lanes import Event, Job, task_of
from transfuzz.campaign.messages import (
    Broke,
    Identified,
    Improved,
    Limits,
    Lost,
    Message,
    Orders,
    Request,
    Targets,
)
from transfuzz.errors import UserError
from transfuzz.execution.lifeline import Tethered

_LIVES = 4  # lanes that one task may cost
_LEAVING_SECONDS = 5


def new_cache() -> str:
    try:
        return tempfile.mkdtemp(prefix="transfuzz-")
    except OSError as error:
        raise UserError(f"cannot start a worker: {error}") from error


class Lane:
    """Sees its task through, in a new process if the old one dies."""

    connection: Connection
    _cpu_seconds: float

    def __init__(self, targets: Targets, limits: Limits, cache: str | None = None) -> None:
        """Lanes that end together can share a `cache` folder. Each removes it as it ends."""
        self._greeting = targets.on_next_card(), limits
        self._cache = cache or new_cache()
        self._request: Request = None
        self._deaths = 0
        self._start()

    def assign(self, request: Request) -> None:
        self._request, self._deaths = request, 0
        self._send(request)

    def identify(self) -> Identified:
        """Its CPU time comes with the first task's."""
        self.assign(None)
        while (message := self.receive()[0]) is None:
            pass
        self._cpu_seconds = 0.0
        if isinstance(message, Identified):
            return message
        raise UserError(message.message if isinstance(message, Broke) else "our own processes keep dying")

    def receive(self) -> tuple[Message | None, float]:
        """The next message, and the CPU time that it took. None if the process had to be replaced."""
        before = self._cpu_seconds
        try:
            message, self._cpu_seconds = self.connection.recv()
        except (EOFError, OSError):
            spent = self._end()
            self._start()
            self._deaths += 1
            if self._deaths == _LIVES:
                return Lost(), spent
            self._send(self._request)
            return None, spent
        return message, self._cpu_seconds - before

    def dismiss(self) -> None:
        self._process.terminate()

    def close(self) -> float:
        """Gives the CPU time that it has not reported."""
        spent = self._end()
        shutil.rmtree(self._cache, ignore_errors=True)
        return spent

    def _end(self) -> float:
        before = sum(os.times()[2:4])
        self.dismiss()
        self.connection.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_LEAVING_SECONDS)
        self._process.kill()
        self._process.wait()
        self._process.release()
        return max(sum(os.times()[2:4]) - before - self._cpu_seconds, 0)

    def _start(self) -> None:
        """Not with `multiprocessing`, which a Dask worker may not use."""
        self._cpu_seconds = 0.0
        try:
            self.connection, theirs = Pipe()
            with theirs:
                self._process = Tethered(
                    [
                        sys.executable,
                        "-P",
                        "-m",
                        "transfuzz.campaign.lane",
                        str(theirs.fileno()),
                        self._cache,
                    ],
                    by=signal.SIGTERM,
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    start_new_session=True,  # it is for the controller to say what Ctrl-C stops
                )
        except OSError as error:
            raise UserError(f"cannot start a worker: {error}") from error
        self._send(self._greeting)

    def _send(self, what: object) -> None:
        with contextlib.suppress(ConnectionError):  # it is dead, as `receive` will say
            self.connection.send(what)


class ThisMachine:
    def __init__(self, targets: Targets, limits: Limits, workers: int) -> None:
        self.workers, self.python = workers, targets.jax.python
        self._new_lane = partial(Lane, targets, limits, new_cache())
        self._idle = [self._new_lane()]
        self._busy: dict[Lane, Job] = {}

    def identify(self) -> Identified:
        return self._idle[0].identify()

    def lanes(self, orders: Orders) -> Self:
        self._orders = orders
        return self

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self.workers

    @property
    def is_idle(self) -> bool:
        return not self._busy

    def start(self, job: Job) -> None:
        lane = self._idle.pop() if self._idle else self._new_lane()
        self._busy[lane] = job
        lane.assign((self._orders, task_of(job)))

    def events(self, seconds: float) -> Iterator[Event]:
        ready = wait([lane.connection for lane in self._busy], seconds)
        for lane in [lane for lane in self._busy if lane.connection in ready]:
            job, (message, spent) = self._busy[lane], lane.receive()
            if message and not isinstance(message, Improved):
                del self._busy[lane]
                self._idle.append(lane)
            yield Event(job, message, spent)

    def stop(self) -> float:
        lanes, self._idle, self._busy = [*self._idle, *self._busy], [], {}
        for lane in lanes:
            lane.dismiss()
        return sum(lane.close() for lane in lanes)

    def close(self) -> None:
        self.stop()
