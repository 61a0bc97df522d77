"""Checks a user's function in a worker, so that a crash or a hang is one more result."""

import cmath
import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Event
from typing import Any, Self

from transfuzz.calls.enumeration import Signature
from transfuzz.checking.declarations import Options
from transfuzz.checking.driver import OutOfTime
from transfuzz.checking.plan import EXAMPLE, PROGRAMS, Step
from transfuzz.checking.results import FAILED, NOT_APPLICABLE, PREEXISTING, Result
from transfuzz.errors import UserError
from transfuzz.execution.cases import OLDEST
from transfuzz.execution.outcomes import Died, OutOfMemory, TimedOut
from transfuzz.execution.process import Worker, start_worker
from transfuzz.execution.target import Target, inherits_x64
from transfuzz.versions import parse_version

_LAST_LINES = 12
_GRACE = 3  # seconds past the deadline, for a check that has begun

_Mishap = Died | TimedOut | OutOfMemory


class WorkerExecutor:
    def __init__(self, target: Target, timeout: float, stop: Event) -> None:
        self._target, self._timeout, self._stop = target, timeout, stop
        self._worker = self._new_worker()
        self.deadline = math.inf  # by `time.monotonic`

    def open(self, source: str, name: str, options: Options) -> None:
        """Turns to this function, in the same worker if that still lives."""
        self._opening: dict[str, Any] = {"open": [source, name], "options": asdict(options)}
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._worker.close()

    def run(self, step: Step) -> Result:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise OutOfTime
        if not self._worker.alive:
            self._start()
        reply = self._ask({"step": asdict(step)}, min(self._timeout, left + _GRACE))
        if isinstance(reply, dict):
            return Result(**reply)
        self._worker.close()
        if isinstance(reply, TimedOut) and reply.seconds < self._timeout:
            raise OutOfTime
        where = " on its own example arguments, with no transformation" * (step == EXAMPLE)
        words = reply.stderr.strip().splitlines() if isinstance(reply, Died) else []
        start = max(
            (i for i, line in enumerate(words) if line.startswith("Fatal Python")), default=-_LAST_LINES
        )
        message = "\n  ".join([f"It {_verb(reply)}{where}.", *filter(None, words[start:][:_LAST_LINES])])
        code = self._code(step)
        return Result(FAILED, message, str(step), code, signature=_verb(reply), is_fatal=step == EXAMPLE)

    def programs(self) -> Iterator[Result]:
        # These take a second to import, and most checks have no budget.
        from transfuzz.campaign import around_function
        from transfuzz.execution.callees import describe
        from transfuzz.execution.runner import Runner

        try:
            callee = describe(self._target, ":".join(self._opening["open"]), Path.cwd(), self.options)
        except UserError as error:
            yield Result(NOT_APPLICABLE, str(error), PROGRAMS)
            return
        with Runner(self._target, self._timeout) as runner:
            for result in around_function.results(runner, callee, self.options):
                self._heed_stop()
                yield result
                if time.monotonic() > self.deadline:
                    return

    def notes(self) -> list[str]:
        reply = self._ask({"notes": True}) if self._worker.alive else None
        return reply["notes"] if isinstance(reply, dict) else []

    def _heed_stop(self) -> None:
        if self._stop.is_set():
            raise UserError("interrupted")

    def _code(self, step: Step) -> str:
        if step.topic:
            return ""
        self._start()
        reply = self._ask({"code": asdict(step)})
        return reply["code"] if isinstance(reply, dict) else ""

    def _new_worker(self) -> Worker:
        worker = start_worker(self._target, inherits_x64(), for_programs=False)
        self.identity = worker.identity
        if parse_version(self.identity.jax) < parse_version(OLDEST):
            worker.close()
            raise UserError(f"check needs JAX {OLDEST} or later, and this is {self.identity.jax}")
        return worker

    def _start(self) -> None:
        if not self._worker.alive:
            self._worker.close()
            self._worker = self._new_worker()
        if not isinstance(reply := self._ask(self._opening), dict):
            raise UserError(f"{':'.join(self._opening['open'])} {_verb(reply)} as it is loaded")
        self.signature, self.options = Signature(**reply["signature"]), Options.of(**reply["options"])

    def _ask(self, request: dict[str, Any], seconds: float = 0) -> dict[str, Any] | _Mishap:
        reply = self._worker.check(request, seconds or self._timeout)
        self._heed_stop()
        if isinstance(reply, dict) and "misuse" in reply:
            raise UserError(reply["misuse"])
        if isinstance(reply, dict) and "bug" in reply:
            raise RuntimeError(reply["bug"])
        return reply


@dataclass
class AgainstBase:
    """Only what the base gets right, or gets wrong in another way, stays a fault."""

    ours: WorkerExecutor
    base: WorkerExecutor

    @property
    def signature(self) -> Signature:
        return self.ours.signature

    def run(self, step: Step) -> Result:
        if (result := self.ours.run(step)).status != FAILED or (old := self.base.run(step)).status != FAILED:
            return result
        if result.path is not None and not _is_same_number(result.actual, old.actual):
            return result
        return Result(
            PREEXISTING, f"It fails on {self.base.identity} too.", str(step), is_fatal=result.is_fatal
        )

    def notes(self) -> list[str]:
        return self.ours.notes()


def _is_same_number(one: str | None, other: str | None) -> bool:
    try:
        return one == other or cmath.isclose(complex(str(one)), complex(str(other)), rel_tol=1e-3)
    except ValueError:  # they are types, or an error
        return False


def cases_in(target: Target, source: str, timeout: float) -> tuple[list[str], list[str]]:
    """Their names, and a sentence on each function that was left out."""
    with start_worker(target, inherits_x64(), for_programs=False) as worker:
        reply = worker.check({"list": source}, timeout)
    if not isinstance(reply, dict):
        raise UserError(f"{source} {_verb(reply)} as it is loaded")
    if "misuse" in reply:
        raise UserError(reply["misuse"])
    if "bug" in reply:
        raise RuntimeError(reply["bug"])
    return reply["names"], reply["left_out"]


def _verb(mishap: _Mishap) -> str:
    match mishap:
        case Died():
            return f"ends the process ({mishap.cause})"
        case TimedOut():
            return f"hangs, or takes over {mishap.seconds:g} seconds"
        case OutOfMemory():
            return "runs out of memory"
