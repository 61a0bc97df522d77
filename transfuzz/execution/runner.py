"""Runs any number of programs, whatever happens to the workers."""

import contextlib
import itertools
import json
import os
import tempfile
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from transfuzz.errors import UserError
from transfuzz.execution import gpus
from transfuzz.execution.identify import describe
from transfuzz.execution.outcomes import DeviceFull, Died, Excused, Outcome, Raised, from_ending
from transfuzz.execution.process import HANG_PATIENCE, NoRoom, Worker, start_worker
from transfuzz.execution.recording import Recording
from transfuzz.execution.scripts.endings import Ending
from transfuzz.execution.scripts.launcher import Launcher
from transfuzz.execution.scripts.missing import fault_of_our_text
from transfuzz.execution.scripts.runnable import Script
from transfuzz.execution.scripts.spawn import Watch
from transfuzz.execution.target import Identity, Target
from transfuzz.program.executions import Execution, with_imports
from transfuzz.program.gate import AT_THE_GATE, is_refused_at_the_gate
from transfuzz.program.render import Source
from transfuzz.refusals import BY_DESIGN, KNOWN_GAP
from transfuzz.worker.patches import Edit

# In bytes of the host's memory, of which CUDA's libraries take much.
MEMORY_LIMIT = {"cpu": 4 * 2**30, "gpu": 8 * 2**30}
# JAX never frees its executables. Each takes memory, and memory maps, of which Linux allows 65,530.
_WORN_OUT = {"cpu": 750 * 2**20, "gpu": 4 * 2**30}
_MAX_EXECUTIONS = 1500
_MAX_CACHED = 20_000  # files, of some kilobytes each
_REMEMBERED = 60
_MAX_ANSWERS = 2000
_SHORTEST_HANG, _SHORTEST_IDLE = 60, 5  # seconds of a script, however short the usual limit is
# A graph never comes twice, so its executable is not worth caching. It is exact in TF32 too.
_AS_USERS_COMPILE = """\
jax.config.update("jax_persistent_cache_min_compile_time_secs", 3600)
jax.config.update("jax_default_matmul_precision", None)
"""
_ATTEMPTS = 4  # of an execution that something else spoils


History = tuple[Source, ...]  # each with only the statements that ran


class _Slot:
    def __init__(self, worker: Worker, worn_out: float) -> None:
        self.worker = worker
        self.executions = 0
        self.patch: tuple[Edit, ...] = ()
        self.recent: deque[Source] = deque(maxlen=_REMEMBERED)
        self._worn_out = worn_out

    @property
    def usable(self) -> bool:
        return (
            self.worker.alive and self.executions < _MAX_EXECUTIONS and self.worker.memory() < self._worn_out
        )


class Runner:
    """Keeps a worker for each setting of `jax_enable_x64`, which old JAX caches do not expect to change."""

    def __init__(
        self, target: Target, timeout: float, memory: int | None = None, *, cache: Path | None = None
    ) -> None:
        """Workers leave their executables in `cache` for one another. A repro has none, so a failure has to
        be confirmed without.
        """
        self.target = target
        self.timeout = timeout  # CPU seconds for one execution
        self.memory = memory or MEMORY_LIMIT[target.device]  # bytes for one worker
        self.identity: Identity | None = None  # once it is set, a worker that finds any other JAX is an error
        self.base: Runner | None = None  # of the JAX from before a change
        self.recording: Recording | None = None
        self._cache = cache
        self._slots: dict[bool, _Slot] = {}
        self._answers: dict[tuple[str, str], dict[str, Any]] = {}
        self._companions: list[Runner] = []
        self._launcher = Launcher(target)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for slot in self._slots.values():
            slot.worker.close()
        for companion in self._companions:
            companion.__exit__()
        self._launcher.__exit__()

    def companion(self, target: Target) -> "Runner":
        """One with workers of its own, which ends with this one, and whose time counts as this one's.

        Two builds of jaxlib can have one version, so it shares executables only with the same interpreter.
        """
        cache = self._cache
        if cache and target.python != self.target.python:
            cache = cache / "other"
        self._companions.append(Runner(target, self.timeout, self.memory, cache=cache))
        return self._companions[-1]

    def afresh(self) -> "Runner":
        """One with new workers and no cache, as a repro has. A slow program must not pass for a hung one."""
        fresh = Runner(self.target, self.timeout * HANG_PATIENCE, self.memory)
        fresh.base = self.base
        return fresh

    def identify(self) -> Identity:
        """Asks the worker that will run the first programs, which saves starting one."""
        return describe(lambda: self._slot(x64=False).worker)

    def look_up(self, **request: Any) -> dict[str, Any]:
        return self._slot(x64=False).worker.look_up(**request)

    def run(
        self, source: Source, execution: Execution, *, interpreted: bool = False, patch: Sequence[Edit] = ()
    ) -> Outcome:
        """A kill from outside must neither make a failure nor hide one, so the execution is repeated."""
        for _ in range(_ATTEMPTS):
            outcome = self._run_once(source, execution, interpreted, tuple(patch))
            if not (isinstance(outcome, DeviceFull) or (isinstance(outcome, Died) and outcome.from_outside)):
                break
        if not isinstance(outcome, Raised):
            return outcome
        outcome = self._weighed(outcome, source, self._slots[source.x64].worker.identity.jax)
        if isinstance(outcome, Raised) and not outcome.excuse and source.has_gate:
            gated = self._run_once(source, replace(execution, gated=True), False, tuple(patch))
            if isinstance(gated, Raised) and is_refused_at_the_gate(gated.chain):
                return self._excused(outcome, AT_THE_GATE)
        return outcome

    def ending_of(self, script: str, *, forked: bool = True) -> Ending:
        """In a process of its own, as a user would run it. A slow script must not pass for a hung one."""
        watch = Watch(
            max(self.timeout * HANG_PATIENCE, _SHORTEST_HANG),
            self.memory,
            idle=max(self.timeout, _SHORTEST_IDLE),
        )
        with tempfile.TemporaryDirectory(prefix="transfuzz-") as folder:
            (path := Path(folder, "repro.py")).write_text(script, encoding="utf-8")
            return Script(path, standalone=True).run(self.target, watch, self._launcher if forked else None)

    def run_script(self, script: str) -> Outcome:
        return from_ending(self.ending_of(script))

    def plain_call(self, source: Source, question: dict[str, Any]) -> dict[str, Any]:
        """For the model. The shrinker's candidates, and the rounds of a loop, often ask the same."""
        key = source.preamble, json.dumps([source.x64, question])
        if key not in self._answers:
            if len(self._answers) > _MAX_ANSWERS:
                self._answers.clear()
            self._answers[key] = self._ask_plainly(source, question)
        return self._answers[key]

    def _ask_plainly(self, source: Source, question: dict[str, Any]) -> dict[str, Any]:
        try:
            worker = self._slot(source.x64).worker
        except NoRoom as error:
            return {"undefined": error.reason}
        return worker.plain_call(question, source.preamble, self.timeout, self.memory)

    def fitting(self, patch: Sequence[Edit], x64: bool) -> tuple[Edit, ...]:
        """Those of these edits that can be made to this JAX."""
        return self._patch(self._slot(x64), tuple(patch))

    def history(self, x64: bool) -> History:
        """What the worker ran before its latest execution."""
        return tuple(self._slots[x64].recent)[:-1] if x64 in self._slots else ()

    def cpu_seconds(self) -> float:
        """Of this process, and of all the workers that it has or has had."""
        runners = self, *self._companions
        workers = sum(slot.worker.cpu_seconds() for runner in runners for slot in runner._slots.values())
        return sum(os.times()[:4]) + workers + sum(runner._launcher.cpu_seconds() for runner in runners)

    def _weighed(self, raised: Raised, source: Source, jax: str) -> Raised | Excused:
        """A refusal may lie earlier in the chain: the leak checker raises anew at the tracers in it."""
        for refusal in sorted(source.refusals, key=repr):
            if refusal.is_in(jax) and any(refusal.matches(*error) for error in raised.chain):
                is_new = self.base and self.base.identity and not refusal.is_in(self.base.identity.jax)
                reason = refusal.reason if refusal.reason in (AT_THE_GATE, KNOWN_GAP) else BY_DESIGN
                excused = self._excused(raised, reason)
                return Excused(excused) if is_new and isinstance(excused, Raised) else excused
        fault = fault_of_our_text(f"{raised.type}: {raised.message}", raised.traceback, source.text)
        return self._excused(raised, fault) if fault else raised

    def _excused(self, raised: Raised, excuse: str) -> Raised | Excused:
        """With a base, it is for that to show whether the excuse holds: a change may make JAX refuse more."""
        raised = replace(raised, excuse=excuse)
        return raised if self.base else Excused(raised)

    def _patch(self, slot: _Slot, patch: tuple[Edit, ...]) -> tuple[Edit, ...]:
        slot.patch = tuple(itertools.compress(patch, slot.worker.patch(patch) or ()))
        return slot.patch

    def _run_once(
        self, source: Source, execution: Execution, interpreted: bool, patch: tuple[Edit, ...]
    ) -> Outcome:
        try:
            slot = self._slot(source.x64)
        except NoRoom as error:
            return DeviceFull(error.reason)
        if slot.patch != patch:
            self._patch(slot, patch)
        slot.executions += 1
        statements = execution.of(source)
        in_a_repro = source.text if execution.last_callee else statements
        slot.recent.append(Source(in_a_repro, source.x64, {}, setup=source.setup, preamble=source.preamble))
        script = with_imports(_AS_USERS_COMPILE * source.is_exact + statements)
        outcome = slot.worker.run_source(
            script, self.timeout, self.memory, interpreted=interpreted, preamble=source.preamble
        )
        if self.target.device == "gpu" and isinstance(outcome, Raised | Died):
            text = outcome.message if isinstance(outcome, Raised) else outcome.stderr
            if trouble := gpus.trouble_in(text):
                slot.worker.close()
                return DeviceFull(trouble)
            if "CUDA_ERROR" in text:  # such as an illegal address, after which every call fails
                slot.worker.close()
        return outcome

    def _slot(self, x64: bool) -> _Slot:
        slot = self._slots.get(x64)
        slot = slot if slot and slot.usable else self._renew(x64)
        slot.worker.recording = self.recording
        return slot

    def _renew(self, x64: bool) -> _Slot:
        if old := self._slots.get(x64):
            old.worker.close()
            self._trim_cache()
        worker = start_worker(self.target, x64, self._cache)
        slot = self._slots[x64] = _Slot(worker, min(_WORN_OUT[self.target.device], 0.8 * self.memory))
        if self.identity and worker.identity != self.identity:
            raise UserError(
                f"{self.target.python} has {worker.identity}, and the campaign is on {self.identity}"
            )
        if (used := worker.memory()) > self.memory:
            raise UserError(f"importing JAX alone takes {used // 2**20}M; allow more with --memory")
        return slot

    def _trim_cache(self) -> None:
        """Drops the newest files: the single ops that every program needs were compiled early on."""
        with contextlib.suppress(FileNotFoundError):  # another lane is at it, or has cleared it away
            files = list(filter(Path.is_file, self._cache.iterdir())) if self._cache else []
            if len(files) > _MAX_CACHED:
                for file in sorted(files, key=lambda file: file.stat().st_mtime)[_MAX_CACHED:]:
                    file.unlink()
