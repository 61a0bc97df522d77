"""Runs a command to its end, or until it hangs."""

import contextlib
import math
import mmap
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from transfuzz.errors import UserError
from transfuzz.execution.lifeline import Tethered
from transfuzz.execution.scripts.launcher import Fork
from transfuzz.execution.watchdog import POLL_SECONDS, Watchdog, descendants, kill_descendants

TIMEOUT = 120  # seconds of CPU time for a script, by default
HANG, OUT_OF_MEMORY = "hang", "out of memory"
_LAST_WORDS = 200_000  # bytes


@dataclass(frozen=True)
class Watch:
    """What to look out for while a command runs."""

    seconds: float  # of CPU time, or of idleness, after which it hangs
    memory: float = math.inf  # bytes
    sought: str | None = None  # text to keep, however early it is printed
    idle: float = math.inf  # a shorter limit for idleness


@dataclass(frozen=True)
class Exit:
    status: int | str  # or else why it was stopped
    output: str

    @property
    def mishap(self) -> str | None:
        if isinstance(self.status, str):
            return self.status
        return f"crash: {signal.Signals(-self.status).name}" if self.status < 0 else None


def spawn(
    command: Sequence[str],
    variables: Mapping[str, str],
    watch: Watch,
    cwd: Path | None = None,
    fork: Callable[[str], Fork | None] = lambda output: None,
) -> Exit:
    """`fork` may start the same thing sooner, given the file for its output."""
    with tempfile.NamedTemporaryFile(prefix="transfuzz-") as output:
        try:
            process = fork(output.name) or Tethered(
                command, cwd=cwd, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        except OSError as error:
            raise UserError(f"cannot run {command[0]}: {error.strerror}") from error
        try:
            status = _wait(process, watch)
        finally:
            if process.poll() is None:
                kill_descendants(process.pid)
                process.kill()
                process.wait()
            process.release()
        return Exit(status, _excerpt(output, watch.sought))


def _wait(process: Tethered | Fork, watch: Watch) -> int | str:
    watchdog = Watchdog(lambda: _cpu_seconds(process.pid), watch.seconds, watch.idle)
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(POLL_SECONDS)
        with contextlib.suppress(psutil.NoSuchProcess):  # a fork may have just been waited for
            if psutil.Process(process.pid).memory_info().rss > watch.memory:
                return OUT_OF_MEMORY
        if watchdog.barks():
            return HANG


def _excerpt(output: IO[bytes], sought: str | None) -> str:
    """The end of it, after `sought` if that came earlier."""
    start = output.seek(max(0, output.seek(0, os.SEEK_END) - _LAST_WORDS))
    end = output.read().decode(errors="replace")
    if sought and start and sought not in end:
        with mmap.mmap(output.fileno(), 0, access=mmap.ACCESS_READ) as whole:
            if whole.find(os.fsencode(sought)) >= 0:
                return f"... {sought} ...\n{end}"
    return end


def _cpu_seconds(pid: int) -> float:
    total = 0.0
    for each in [pid, *(child.pid for child in descendants(pid))]:
        with contextlib.suppress(psutil.Error):  # it has just ended, and its parent will count it
            total += sum(psutil.Process(each).cpu_times()[:4])
    return total
