"""Runs a regression file, and holds the result against its header."""

from dataclasses import dataclass
from enum import StrEnum

from transfuzz.known.regression import Regression
from transfuzz.targets.outcomes import Died, Missing, Outcome, Raised, Returned, TimedOut
from transfuzz.targets.process import Worker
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
        return self in (Status.FIXED, Status.REGRESSED, Status.CHANGED)


@dataclass(frozen=True)
class Replay:
    regression: Regression
    status: Status
    message: str = ""
    detail: str = ""


def replay(regression: Regression, target: Target, timeout: float = TIMEOUT) -> Replay:
    """Runs it in a process of its own, since scripts change JAX's configuration and may crash."""
    with Worker(target) as worker:
        outcome = worker.run_script(regression.path, regression.needs, timeout)
        return assess(regression, worker.identity, outcome)


def assess(regression: Regression, identity: Identity, outcome: Outcome | Missing) -> Replay:
    if isinstance(outcome, Missing):
        return Replay(regression, Status.SKIPPED, f"JAX {identity.jax} has no {', '.join(outcome.names)}")
    failure, detail = _describe(outcome)
    brief = " ".join(failure.split())[:160]
    affected = regression.range_of(identity)
    if not regression.is_measured(identity):
        status, message = Status.UNKNOWN, f"not measured on {identity}; here: {brief or 'passes'}"
    elif affected is None and not failure:
        status, message = Status.PASSES, ""
    elif affected is None:
        status, message = Status.REGRESSED, f"no [[affected]] range holds JAX {identity.jax}, yet: {brief}"
    elif not failure:
        status, message = Status.FIXED, f"fixed: update the range (it passes on JAX {identity.jax})"
    elif affected.signature in failure:
        status, message = Status.STILL_FAILS, f"known {regression.kind}: {affected.signature}"
    else:
        status, message = Status.CHANGED, f"expected {affected.signature!r}, got: {brief}"
    return Replay(regression, status, message, detail)


def _describe(outcome: Outcome) -> tuple[str, str]:
    """The text in which a header's signature is looked for, and more for a person to read."""
    match outcome:
        case Returned():
            return "", ""
        case Raised():
            return f"{outcome.type}: {' '.join(outcome.message.split())}", outcome.traceback
        case Died():
            return f"crash: {outcome.cause}", outcome.stderr
        case TimedOut():
            return "hang", ""
