"""One worker process, seen from outside."""

import contextlib
import json
import math
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import psutil

from transfuzz.errors import UserError
from transfuzz.execution import gpus
from transfuzz.execution.lifeline import Tethered
from transfuzz.execution.outcomes import Died, Outcome, OutOfMemory, TimedOut, from_reply
from transfuzz.execution.recording import Recording
from transfuzz.execution.target import Identity, Target
from transfuzz.execution.watchdog import POLL_SECONDS, Watchdog
from transfuzz.program.mesh import CPU_DEVICES
from transfuzz.worker import serve
from transfuzz.worker.patches import Edit

HANG_PATIENCE = 4  # times the usual limit
_START_SECONDS = 120
_LAST_WORDS = 30_000  # bytes of standard error; enough for a whole stack
STARTS = 5
_WAIT_FOR_ROOM = 1.0  # seconds, at first

_Reply = dict[str, Any] | Died | TimedOut | OutOfMemory


class _Killed(UserError):
    pass


class NoRoom(UserError):
    """On the GPU, for another worker. There may be later."""

    def __init__(self, reason: str, error: str) -> None:
        super().__init__(
            f"JAX cannot start ({reason}); are other processes using the card? JAX says: {error}"
        )
        self.reason = reason


class Worker:
    def __init__(self, target: Target, variables: dict[str, str]) -> None:
        self.python = target.python
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._stderr_seen = 0
        self.recording: Recording | None = None
        try:
            self._process = Tethered(
                [target.python, str(Path(serve.__file__).parent)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env=variables,
                bufsize=0,
                start_new_session=True,  # Ctrl-C must not look like a crash of JAX's
            )
        except OSError as error:
            self._stderr.close()
            raise UserError(f"cannot run {target.python}: {error.strerror}") from error
        self._stats = psutil.Process(self._process.pid)
        try:
            self.identity = self._greet(target)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def cpu_seconds(self) -> float:
        """Zero once the process has been waited for, when its time passes to `os.times`."""
        return sum(self._stats.cpu_times()[:4]) if self._process.returncode is None else 0.0

    def memory(self) -> int:
        """A wrapper script's children would be dear to find at every poll, so it has to `exec`."""
        return self._stats.memory_info().rss

    def run_source(
        self, source: str, seconds: float, memory: int, *, interpreted: bool = False, preamble: str = ""
    ) -> Outcome:
        """If `interpreted`, the interpreter stands in for XLA on single primitives."""
        reply = self._with_preamble({"source": source, "interpreted": interpreted}, preamble, seconds, memory)
        return from_reply(reply) if isinstance(reply, dict) else reply

    def plain_call(
        self, question: dict[str, Any], preamble: str, seconds: float, memory: int
    ) -> dict[str, Any]:
        """It may take `HANG_PATIENCE` times these CPU seconds, since a reference makes many calls."""
        reply = self._with_preamble(
            {"question": question}, preamble, seconds * HANG_PATIENCE, memory, seconds
        )
        if isinstance(reply, dict) and "bug" in reply:
            raise RuntimeError(reply["bug"])
        return reply if isinstance(reply, dict) else {"undefined": "it crashes or hangs"}

    def _with_preamble(
        self, request: dict[str, Any], preamble: str, seconds: float, memory: int, idle: float = math.inf
    ) -> _Reply:
        reply = self._ask({**request, "preamble": preamble}, seconds, memory, idle)
        if isinstance(reply, dict) and "unloadable" in reply:
            raise UserError(f"{self.python} cannot load a function of --op: {reply['unloadable']}")
        return reply

    def check(self, request: dict[str, Any], seconds: float) -> _Reply:
        """A request of `transfuzz check`. How much memory a user's function may take is not for us to say."""
        return self._ask({"check": request}, seconds, math.inf)

    def features(self, wanted: Iterable[str]) -> frozenset[str] | None:
        """None if it died."""
        reply = self._ask({"features": sorted(wanted)}, _START_SECONDS, math.inf)
        return frozenset(reply["features"]) if isinstance(reply, dict) else None

    def look_up(self, **request: Any) -> dict[str, Any]:
        """Something about its JAX's source."""
        if not isinstance(reply := self._ask(request, _START_SECONDS, math.inf), dict):
            raise UserError(f"{self.python} died or hung while it read its JAX's source")
        return reply

    def patch(self, edits: Sequence[Edit]) -> list[bool] | None:
        """Makes these edits to its JAX, in place of any earlier ones. Says which fit, or None if it died."""
        reply = self._ask({"patch": edits}, _START_SECONDS, math.inf)
        return reply["fits"] if isinstance(reply, dict) else None

    def close(self) -> None:
        self._kill()
        self._process.release()
        for stream in (self._process.stdin, self._process.stdout, self._stderr):
            if stream:
                stream.close()

    def _kill(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):  # it has just ended by itself
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _greet(self, target: Target) -> Identity:
        match greeting := self._receive(_START_SECONDS):
            case TimedOut():
                raise UserError(f"{target.python} did not import JAX within {_START_SECONDS} seconds")
            case Died() if greeting.from_outside:
                raise _Killed(f"{target.python} is killed by {greeting.cause} whenever it imports JAX")
            case Died(stderr=error) | {"error": error} if trouble := gpus.trouble_in(error):
                raise NoRoom(trouble, error.strip().rpartition("\n")[2])
            case Died():
                last_words = greeting.stderr.strip().rpartition("\n")[2] or greeting.cause
                raise UserError(
                    f"{target.python} is no Python 3.7 or later that can import JAX: {last_words}"
                )
            case {"error": error} if target.device == "gpu" and not error.startswith("ModuleNotFound"):
                raise UserError(
                    f"the JAX of {target.python} finds no gpu, and the CPU will not stand in. It needs "
                    f"NVIDIA's driver, and a CUDA plugin, which --jax installs. JAX says: {error}"
                )
            case {"error": error}:
                raise UserError(f"{target.python} cannot import JAX: {error}")
        assert isinstance(greeting, dict)
        identity = Identity(**greeting)
        if identity.device != target.device:
            raise UserError(f"the JAX of {target.python} finds no {target.device}, only a {identity.device}")
        return identity

    def _ask(self, request: dict[str, Any], seconds: float, memory: float, idle: float = math.inf) -> _Reply:
        assert self._process.stdin
        self._stderr_seen = os.fstat(self._stderr.fileno()).st_size
        request = {**request, "reach": self.recording.request(self)} if self.recording else request
        with contextlib.suppress(BrokenPipeError):  # it is dead, as `_receive` will say
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
        reply = self._receive(seconds, memory, idle)
        if isinstance(reply, dict) and (reached := reply.pop("reached")) and self.recording:
            self.recording.add(*reached)
        return reply

    def _receive(self, seconds: float, memory: float = math.inf, idle: float = math.inf) -> _Reply:
        assert self._process.stdout
        watchdog, memory_before = Watchdog(self.cpu_seconds, seconds, idle), self.memory()
        received = b""
        while True:
            if select.select([self._process.stdout], [], [], POLL_SECONDS)[0]:
                if not (chunk := os.read(self._process.stdout.fileno(), 1 << 16)):
                    return self._obituary()
                *lines, received = (received + chunk).split(b"\n")
                # A wrapper script or a `sitecustomize` may print before the worker takes over the stream.
                for line in lines:
                    if line.startswith(serve.REPLY.encode()):
                        reply: dict[str, Any] = json.loads(line[len(serve.REPLY) :])
                        return reply
            elif (used := self.memory()) > memory:
                self._kill()
                return OutOfMemory(used - memory_before)
            elif watchdog.barks():
                self._kill()
                return TimedOut(seconds)

    def _obituary(self) -> Died:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        self._kill()
        status = self._process.returncode
        self._stderr.seek(max(self._stderr_seen, self._stderr.seek(0, os.SEEK_END) - _LAST_WORDS))
        cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        return Died(cause, self._stderr.read().decode(errors="replace"))


def start_worker(
    target: Target, x64: bool = False, cache: Path | None = None, for_programs: bool = True
) -> Worker:
    """Waits until it has imported JAX. Raises `UserError` if it cannot."""
    if for_programs:
        variables = target.on_defaults(x64, cache) | {"JAX_NUM_CPU_DEVICES": str(CPU_DEVICES)}
    else:
        variables = target.environment(x64, cache)
    for attempt in range(STARTS - 1):
        try:
            return Worker(target, variables)
        except _Killed:
            continue
        except NoRoom:
            time.sleep(_WAIT_FOR_ROOM * 2**attempt)
    return Worker(target, variables)
