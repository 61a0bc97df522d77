"""Runs any number of programs, whatever happens to the workers."""

import shutil
import tempfile
from collections import deque
from pathlib import Path
from typing import Self

from transfuzz.program.executions import Execution, with_imports
from transfuzz.program.render import Source
from transfuzz.targets.outcomes import Outcome
from transfuzz.targets.process import Worker
from transfuzz.targets.target import Target

# JAX never frees its executables. Each takes memory, and memory maps, of which Linux allows 65,530.
_MAX_MEMORY = 900 * 2**20
_MAX_EXECUTIONS = 1500
_MAX_CACHED = 20_000  # files, of some kilobytes each
_REMEMBERED = 60


History = tuple[tuple[Source, Execution], ...]


class _Slot:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.executions = 0
        self.recent: deque[tuple[Source, Execution]] = deque(maxlen=_REMEMBERED)

    @property
    def usable(self) -> bool:
        return self.worker.alive and self.executions < _MAX_EXECUTIONS and self.worker.memory() < _MAX_MEMORY


class Runner:
    """Keeps a worker for each setting of `jax_enable_x64`, which old JAX caches do not expect to change."""

    def __init__(self, target: Target, timeout: float, *, cached: bool = False) -> None:
        """If `cached`, workers leave their executables on disk for their successors."""
        self.target = target
        self.timeout = timeout  # CPU seconds for one execution
        self._slots: dict[bool, _Slot] = {}
        self._cache = Path(tempfile.mkdtemp(prefix="transfuzz-")) if cached else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for slot in self._slots.values():
            slot.worker.close()
        if self._cache:
            shutil.rmtree(self._cache, ignore_errors=True)

    def run(self, source: Source, execution: Execution) -> Outcome:
        slot = self._slots.get(source.x64)
        if slot is None or not slot.usable:
            if slot:
                slot.worker.close()
                self._trim_cache()
            slot = self._slots[source.x64] = _Slot(Worker(self.target, source.x64, self._cache))
        slot.executions += 1
        slot.recent.append((source, execution))
        return slot.worker.run_source(with_imports(execution.of(source.text)), self.timeout)

    def history(self, x64: bool) -> History:
        """What the worker ran before its latest execution."""
        return tuple(self._slots[x64].recent)[:-1]

    def cpu_seconds(self) -> float:
        """Of the workers that are still there."""
        return sum(slot.worker.cpu_seconds() for slot in self._slots.values())

    def _trim_cache(self) -> None:
        """Drops the newest files: the single ops that every program needs were compiled early on."""
        files = sorted(self._cache.iterdir(), key=lambda file: file.stat().st_mtime) if self._cache else []
        for file in files[_MAX_CACHED:]:
            file.unlink()
