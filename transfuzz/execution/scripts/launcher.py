"""Starts scripts as forks of a process that has only imported JAX, which saves most of a second each."""

import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Self

import psutil

from transfuzz.execution.lifeline import Tethered
from transfuzz.execution.target import Target
from transfuzz.worker import launch

_START_SECONDS = 120


class Fork:
    """As much of a `Popen` as it takes to wait for it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._status: int | None = None
        self.pid = int(connection.recv_bytes())

    def poll(self) -> int | None:
        return self._status

    def wait(self, timeout: float | None = None) -> int:
        if self._status is None and not self._connection.poll(timeout):
            raise subprocess.TimeoutExpired("a script", timeout or 0)
        try:
            self._status = int(self._connection.recv_bytes()) if self._status is None else self._status
        except EOFError:
            self._status = -signal.SIGKILL  # together with its parent, from outside
        return self._status

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)

    def release(self) -> None:
        """It is on its parent's lifeline."""


class Launcher:
    """For one script at a time. Without `variables`, that is on JAX's defaults."""

    def __init__(
        self, target: Target, variables: Mapping[str, str] | None = None, modules: Sequence[str] = ()
    ) -> None:
        self.target, self._variables, self._modules = target, variables or target.on_defaults(), modules
        self._process: Tethered | None = None
        self._can_fork = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._process:
            self._connection.close()
            self._process.kill()
            self._process.wait()
            self._process.release()
            self._process = None

    def cpu_seconds(self) -> float:
        """With that of the scripts that have ended. After its own end, `os.times` has it."""
        with contextlib.suppress(psutil.Error):
            return sum(psutil.Process(self._process.pid).cpu_times()[:4]) if self._process else 0.0
        return 0.0

    def start(self, arguments: Sequence[str], cwd: Path, output: str) -> Fork | None:
        """Of `launch.py`. None if this JAX cannot be forked."""
        with contextlib.suppress(EOFError, OSError):
            if self._can_fork and (self._process or self._open()):
                self._connection.send_bytes(json.dumps([arguments, str(cwd), output]).encode())
                return Fork(self._connection)
        self.__exit__()
        self._can_fork, self._modules = bool(self._modules), ()  # one of them may have started a thread
        return None

    def _open(self) -> bool:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = Tethered(
                [self.target.python, launch.__file__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=self._variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._connection.send_bytes(json.dumps(self._modules).encode())
        return self._connection.poll(_START_SECONDS) and self._connection.recv_bytes() == launch.READY
