"""Runs a command to its end, or until it hangs."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from transfuzz.errors import UserError
from transfuzz.targets.lifeline import Tethered
from transfuzz.targets.watchdog import POLL_SECONDS, Watchdog, descendants, kill_descendants

_LAST_WORDS = 200_000  # bytes


@dataclass(frozen=True)
class Exit:
    status: int | None  # None if it hung
    output: str

    @property
    def mishap(self) -> str | None:
        if self.status is None:
            return "hang"
        return f"crash: {signal.Signals(-self.status).name}" if self.status < 0 else None


def spawn(
    command: Sequence[str], variables: Mapping[str, str], limit: float, cwd: Path | None = None
) -> Exit:
    with tempfile.TemporaryFile() as output:
        try:
            process = Tethered(
                command, cwd=cwd, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        except OSError as error:
            raise UserError(f"cannot run {command[0]}: {error.strerror}") from error
        try:
            status = _wait(process, limit)
        finally:
            if process.poll() is None:
                kill_descendants(process.pid)
                process.kill()
                process.wait()
            process.release()
        output.seek(max(0, output.seek(0, os.SEEK_END) - _LAST_WORDS))
        return Exit(status, output.read().decode(errors="replace"))


def _wait(process: subprocess.Popen[bytes], limit: float) -> int | None:
    watchdog = Watchdog(lambda: _cpu_seconds(process.pid), limit)
    while not watchdog.barks():
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(POLL_SECONDS)
    return None


def _cpu_seconds(pid: int) -> float:
    total = 0.0
    for process in [psutil.Process(pid), *descendants(pid)]:
        with contextlib.suppress(psutil.Error):  # it has just ended, and its parent will count it
            total += sum(process.cpu_times()[:4])
    return total
