"""Runs a regression file, and holds the result against its header."""

from dataclasses import dataclass
from enum import StrEnum

from transfuzz.known.regression import Regression
from transfuzz.scripts.endings import Ending, Failed, Skipped
from transfuzz.scripts.subject import Script
from transfuzz.targets.target import Identity, Target

TIMEOUT = 120


class Status(StrEnum):
    PASSES = "passes"
    STILL_FAILS = "still fails"
    SKIPPED = "skipped"
    UNKNOWN = "unknown"
    FIXED = "fixed"
    REGRESSED = "regressed"
    CHANGED = "changed"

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


def replay(regression: Regression, target: Target, identity: Identity, timeout: float = TIMEOUT) -> Replay:
    script = Script(regression.path, regression.needs, standalone=True)
    return assess(regression, identity, script.run(target, timeout))


def assess(regression: Regression, identity: Identity, ending: Ending) -> Replay:
    if isinstance(ending, Skipped):
        return Replay(regression, Status.SKIPPED, f"JAX {identity.jax}: {ending.reason}")
    failure = ending if isinstance(ending, Failed) else None
    affected = regression.range_of(identity)
    if failure and affected and affected.signature in failure.text:
        status, message = Status.STILL_FAILS, f"known {regression.kind}: {affected.signature}"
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
