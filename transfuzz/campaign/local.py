"""Lanes on this machine, seen from outside."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing.connection import Connection, Pipe, wait

from transfuzz.campaign.lanes import Event, Job, task_of
from transfuzz.campaign.messages import Improved, Lost, Message, Orders, Task
from transfuzz.errors import UserError
from transfuzz.targets.lifeline import Tethered
from transfuzz.targets.process import identify
from transfuzz.targets.target import Identity, Target

_LIVES = 4  # lanes that one task may cost
_LEAVING_SECONDS = 5


class Lane:
    """Sees its task through, in a new process if the old one dies."""

    connection: Connection
    _cpu_seconds: float

    def __init__(self, target: Target, orders: Orders) -> None:
        self._greeting = target.on_next_card(), orders
        self._task: Task | None = None
        self._deaths = 0
        self._start()

    def assign(self, task: Task) -> None:
        self._task, self._deaths = task, 0
        self._send(task)

    def receive(self) -> tuple[Message | None, float]:
        """The next message, and the CPU time that it took. None if the process had to be replaced."""
        before = self._cpu_seconds
        try:
            message, self._cpu_seconds = self.connection.recv()
        except (EOFError, OSError):
            spent = self.close()
            self._start()
            self._deaths += 1
            if self._deaths == _LIVES:
                return Lost(), spent
            self._send(self._task)
            return None, spent
        return message, self._cpu_seconds - before

    def dismiss(self) -> None:
        self._process.terminate()

    def close(self) -> float:
        """Gives the CPU time that it has not reported."""
        before = sum(os.times()[2:4])
        self.dismiss()
        self.connection.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_LEAVING_SECONDS)
        self._process.kill()
        self._process.wait()
        self._process.release()
        shutil.rmtree(self._scratch, ignore_errors=True)
        return max(sum(os.times()[2:4]) - before - self._cpu_seconds, 0)

    def _start(self) -> None:
        """Not with `multiprocessing`, which a Dask worker may not use."""
        self._cpu_seconds = 0.0
        try:
            self._scratch = tempfile.mkdtemp(prefix="transfuzz-")
            self.connection, theirs = Pipe()
            with theirs:
                self._process = Tethered(
                    [
                        sys.executable,
                        "-P",
                        "-m",
                        "transfuzz.campaign.lane",
                        str(theirs.fileno()),
                        self._scratch,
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


class LocalLanes:
    def __init__(self, target: Target, orders: Orders, workers: int) -> None:
        self._target, self._orders, self._workers = target, orders, workers
        self._idle: list[Lane] = []
        self._busy: dict[Lane, Job] = {}

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self._workers

    @property
    def is_idle(self) -> bool:
        return not self._busy

    def start(self, job: Job) -> None:
        lane = self._idle.pop() if self._idle else Lane(self._target, self._orders)
        self._busy[lane] = job
        lane.assign(task_of(job))

    def events(self, seconds: float) -> Iterator[Event]:
        ready = wait([lane.connection for lane in self._busy], seconds)
        for lane in [lane for lane in self._busy if lane.connection in ready]:
            job, (message, spent) = self._busy[lane], lane.receive()
            if message and not isinstance(message, Improved):
                del self._busy[lane]
                self._idle.append(lane)
            yield Event(job, message, spent)

    def stop(self) -> float:
        lanes = [*self._idle, *self._busy]
        for lane in lanes:
            lane.dismiss()
        return sum(lane.close() for lane in lanes)


class ThisMachine:
    def __init__(self, target: Target, workers: int) -> None:
        self._target, self.workers, self.python = target, workers, target.python

    def identify(self) -> Identity:
        return identify(self._target.on_next_card())

    def lanes(self, orders: Orders) -> LocalLanes:
        return LocalLanes(self._target, orders, self.workers)

    def close(self) -> None:
        """It holds nothing."""
