"""Runs any number of programs, whatever happens to the workers."""

import os
import re
import tempfile
from collections import deque
from pathlib import Path
from typing import Self

from transfuzz.errors import UserError
from transfuzz.program.executions import AS_WRITTEN, Execution, with_imports
from transfuzz.program.render import Source
from transfuzz.targets.outcomes import DeviceFull, Died, Outcome, Raised
from transfuzz.targets.process import Worker, start_worker
from transfuzz.targets.target import Identity, Target

# In bytes of the host's memory, of which CUDA's libraries take much.
MEMORY_LIMIT = {"cpu": 4 * 2**30, "gpu": 8 * 2**30}
# JAX never frees its executables. Each takes memory, and memory maps, of which Linux allows 65,530.
_WORN_OUT = {"cpu": 900 * 2**20, "gpu": 4 * 2**30}
_MAX_EXECUTIONS = 1500
_MAX_CACHED = 20_000  # files, of some kilobytes each
_REMEMBERED = 60
_ATTEMPTS = 4  # of an execution that something else spoils
_DEVICE_FULL = re.compile("RESOURCE_EXHAUSTED|CUDA_ERROR_OUT_OF_MEMORY|_STATUS_ALLOC_FAILED")


History = tuple[tuple[Source, Execution], ...]


class _Slot:
    def __init__(self, worker: Worker, worn_out: float) -> None:
        self.worker = worker
        self.executions = 0
        self.recent: deque[tuple[Source, Execution]] = deque(maxlen=_REMEMBERED)
        self._worn_out = worn_out

    @property
    def usable(self) -> bool:
        return (
            self.worker.alive and self.executions < _MAX_EXECUTIONS and self.worker.memory() < self._worn_out
        )


class Runner:
    """Keeps a worker for each setting of `jax_enable_x64`, which old JAX caches do not expect to change."""

    def __init__(
        self,
        target: Target,
        timeout: float,
        memory: int | None = None,
        *,
        frugal: bool = False,
        identity: Identity | None = None,
    ) -> None:
        """If `frugal`, workers leave their executables on disk for their successors, and on the CPU only the
        program as written is optimised. A repro does neither, so a failure has to be confirmed without.

        Given an `identity`, a worker that finds any other JAX is an error.
        """
        self.target = target
        self.timeout = timeout  # CPU seconds for one execution
        self.memory = memory or MEMORY_LIMIT[target.device]  # bytes for one worker
        self._identity = identity
        self._is_hasty = frugal and target.device == "cpu"
        self._slots: dict[bool, _Slot] = {}
        self._scratch = (
            tempfile.TemporaryDirectory(prefix="transfuzz-", ignore_cleanup_errors=True) if frugal else None
        )
        self._cache = Path(self._scratch.name) if self._scratch else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for slot in self._slots.values():
            slot.worker.close()
        if self._scratch:
            self._scratch.cleanup()

    def run(self, source: Source, execution: Execution) -> Outcome:
        """A kill from outside must neither make a failure nor hide one, so the execution is repeated."""
        for _ in range(_ATTEMPTS):
            outcome = self._run_once(source, execution)
            if not (isinstance(outcome, DeviceFull) or (isinstance(outcome, Died) and outcome.from_outside)):
                break
        return outcome

    def history(self, x64: bool) -> History:
        """What the worker ran before its latest execution."""
        return tuple(self._slots[x64].recent)[:-1]

    def cpu_seconds(self) -> float:
        """Of this process, and of all the workers that it has or has had."""
        return sum(os.times()[:4]) + sum(slot.worker.cpu_seconds() for slot in self._slots.values())

    def _run_once(self, source: Source, execution: Execution) -> Outcome:
        slot = self._slots.get(source.x64)
        if slot is None or not slot.usable:
            slot = self._renew(source.x64)
        slot.executions += 1
        slot.recent.append((source, AS_WRITTEN if execution.glance else execution))  # as a repro would run it
        script, hastily = with_imports(execution.of(source.text)), self._is_hasty and execution != AS_WRITTEN
        outcome = slot.worker.run_source(script, self.timeout, self.memory, hastily=hastily)
        if self.target.device == "gpu" and isinstance(outcome, Raised):
            if _DEVICE_FULL.search(outcome.message):
                slot.worker.close()
                return DeviceFull()
            if "CUDA_ERROR" in outcome.message:  # such as an illegal address, after which every call fails
                slot.worker.close()
        return outcome

    def _renew(self, x64: bool) -> _Slot:
        if old := self._slots.get(x64):
            old.worker.close()
            self._trim_cache()
        worker = start_worker(self.target, x64, self._cache)
        slot = self._slots[x64] = _Slot(worker, min(_WORN_OUT[self.target.device], 0.8 * self.memory))
        if self._identity and worker.identity != self._identity:
            raise UserError(
                f"{self.target.python} has {worker.identity}, and the campaign is on {self._identity}"
            )
        if (used := worker.memory()) > self.memory:
            raise UserError(f"importing JAX alone takes {used // 2**20}M; allow more with --memory")
        return slot

    def _trim_cache(self) -> None:
        """Drops the newest files: the single ops that every program needs were compiled early on."""
        files = sorted(self._cache.iterdir(), key=lambda file: file.stat().st_mtime) if self._cache else []
        for file in files[_MAX_CACHED:]:
            file.unlink()
