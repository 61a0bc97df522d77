"""Runs a regression file, and holds the result against its header."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from transfuzz.execution.scripts.endings import OWN_MISTAKE, Ending, Failed, Skipped
from transfuzz.execution.scripts.launcher import Launcher
from transfuzz.execution.scripts.mistakes import intended_name
from transfuzz.execution.scripts.spawn import TIMEOUT, Watch
from transfuzz.execution.target import Identity, Target
from transfuzz.known.given_repro import Repro
from transfuzz.known.regression import Regression

_CPU_DEVICES = re.compile(r"""(?:jax_num_cpu_devices["'], *|xla_force_host_platform_device_count=)(\d+)""")


class Status(StrEnum):
    PASSES = "passes"
    STILL_FAILS = "still fails"
    SKIPPED = "skipped"
    UNKNOWN = "unknown"
    FIXED = "fixed"
    REGRESSED = "regressed"
    CHANGED = "changed"
    BROKEN = "broken"  # the file is at fault, and says nothing of JAX

    @property
    def is_verdict(self) -> bool:
        return self not in (Status.SKIPPED, Status.UNKNOWN, Status.BROKEN)

    @property
    def is_surprise(self) -> bool:
        return self is Status.FIXED or self.is_alarm

    @property
    def is_alarm(self) -> bool:
        return self in (Status.REGRESSED, Status.CHANGED)


@dataclass(frozen=True)
class Replay:
    regression: Regression
    status: Status
    message: str = ""
    detail: str = ""


def cpu_devices_in(script: str) -> int | None:
    """How many it asks for."""
    return int(found[1]) if (found := _CPU_DEVICES.search(script)) else None


def replay(
    repro: Repro,
    target: Target,
    identity: Identity,
    timeout: float = TIMEOUT,
    launcher: Launcher | None = None,
) -> Replay:
    if identity.device != "cpu" and (several := cpu_devices_in(repro.body)):
        return Replay(repro.known, Status.SKIPPED, f"it needs {several} devices, and has one card")
    ending = replace(repro.script, standalone=True).run(target, Watch(timeout), launcher)
    return assess(repro.known, identity, ending)


def assess(regression: Regression, identity: Identity, ending: Ending) -> Replay:
    if isinstance(ending, Skipped):
        return Replay(regression, Status.SKIPPED, f"JAX {identity.jax}: {ending.reason}")
    failure = ending if isinstance(ending, Failed) else None
    affected = regression.range_of(identity)
    if failure and not regression.is_measured(identity):  # failing as it does on the CPU is no news
        on_cpu = regression.range_of(replace(identity, device="cpu"))
        affected = on_cpu if on_cpu and on_cpu.signature in failure.text else affected
    if failure and affected and affected.signature in failure.text:
        status, message = Status.STILL_FAILS, f"known {regression.kind}: {affected.signature}"
    elif failure and (mistake := _mistake(failure)) and regression.is_measured(identity):
        status, message = Status.BROKEN, mistake
    elif failure and failure.lacks:
        status, message = Status.SKIPPED, f"JAX {identity.jax}: it lacks {failure.lacks}"
    elif not regression.is_measured(identity):
        status, message = Status.UNKNOWN, f"not measured on {identity}; here: {ending}"
    elif affected and failure:
        status, message = Status.CHANGED, f"expected {affected.signature!r}, got: {failure}"
    elif affected:
        status, message = Status.FIXED, f"fixed: update the range (it passes on JAX {identity.jax})"
    elif failure:
        status, message = Status.REGRESSED, f"no [[affected]] range holds JAX {identity.jax}, yet: {failure}"
    else:
        status, message = Status.PASSES, ""
    return Replay(regression, status, message, failure.output if failure else "")


def _mistake(failure: Failed) -> str | None:
    """Only an API that another JAX may have is an excuse for not running."""
    if not failure.lacks:
        return failure.mistake and OWN_MISTAKE + failure.mistake
    if failure.message.startswith("ModuleNotFoundError") and failure.lacks.split(".")[0] not in (
        "jax",
        "jaxlib",
    ):
        return f"it needs {failure.lacks}; add that with --with, or to be skipped without, to its `needs`"
    if failure.message.startswith(("SyntaxError", "crash")) or not (meant := intended_name(failure.lacks)):
        return None
    return f"there is no {failure.lacks}; did you mean {meant!r}? If another JAX has it, add it to `needs`"
