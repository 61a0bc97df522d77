"""Checks a user's function in a worker, so that a crash or a hang is one more result."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from threading import Event
from typing import Any, Self

from transfuzz.calls.enumeration import Signature
from transfuzz.checking.declarations import Options
from transfuzz.checking.plan import EXAMPLE, PROGRAMS, Step
from transfuzz.checking.results import FAILED, NOT_APPLICABLE, Result
from transfuzz.errors import UserError
from transfuzz.execution.cases import OLDEST
from transfuzz.execution.outcomes import Died, OutOfMemory, TimedOut
from transfuzz.execution.process import start_worker
from transfuzz.execution.target import Target, inherits_x64
from transfuzz.versions import parse_version

_LAST_LINES = 12

_Mishap = Died | TimedOut | OutOfMemory


class WorkerExecutor:
    def __init__(
        self, target: Target, source: str, name: str, options: Options, timeout: float, stop: Event
    ) -> None:
        self._target, self._timeout, self._stop = target, timeout, stop
        self._opening: dict[str, Any] = {"open": [source, name], "options": asdict(options)}
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._worker.close()

    def run(self, step: Step) -> Result:
        if not self._worker.alive:
            self._start()
        reply = self._ask({"step": asdict(step)})
        if isinstance(reply, dict):
            return Result(**reply)
        self._worker.close()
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

    def _start(self) -> None:
        self._worker = start_worker(self._target, inherits_x64(), for_programs=False)
        self.identity = self._worker.identity
        try:
            if parse_version(self.identity.jax) < parse_version(OLDEST):
                raise UserError(f"check needs JAX {OLDEST} or later, and this is {self.identity.jax}")
            if not isinstance(reply := self._ask(self._opening), dict):
                raise UserError(f"{':'.join(self._opening['open'])} {_verb(reply)} as it is loaded")
        except BaseException:
            self._worker.close()
            raise
        self.signature, self.options = Signature(**reply["signature"]), Options.of(**reply["options"])

    def _ask(self, request: dict[str, Any]) -> dict[str, Any] | _Mishap:
        reply = self._worker.check(request, self._timeout)
        self._heed_stop()
        if isinstance(reply, dict) and "misuse" in reply:
            raise UserError(reply["misuse"])
        if isinstance(reply, dict) and "bug" in reply:
            raise RuntimeError(reply["bug"])
        return reply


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
