"""How one execution can end."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transfuzz.execution.scripts.endings import Ending, Failed, Skipped
from transfuzz.execution.scripts.spawn import HANG, OUT_OF_MEMORY
from transfuzz.reference.compare import Leaf, from_json

FROM_OUTSIDE = "SIGKILL", "SIGTERM", "SIGHUP"  # no process does these to itself


@dataclass(frozen=True)
class Returned:
    outline: str
    leaves: dict[str, Leaf]
    calls: Sequence[float] = ()  # what its callbacks recorded


@dataclass(frozen=True)
class Raised:
    type: str
    message: str
    frame: str  # the innermost one in JAX, as `file.py:function`
    traceback: str
    earlier: Sequence[
        Sequence[str]
    ] = ()  # `ErrorType: message` and the frame of each that it was raised over
    excuse: str = ""  # why JAX may be right to raise it

    @property
    def chain(self) -> list[Sequence[str]]:
        return [(f"{self.type}: {self.message}", self.frame), *self.earlier]


@dataclass(frozen=True)
class Excused:
    """JAX refused the program, as it may."""

    raised: Raised


@dataclass(frozen=True)
class Died:
    cause: str  # such as `SIGSEGV`
    stderr: str

    @property
    def from_outside(self) -> bool:
        return self.cause in FROM_OUTSIDE


@dataclass(frozen=True)
class TimedOut:
    seconds: float


@dataclass(frozen=True)
class OutOfMemory:
    taken: int  # bytes, by this execution alone


@dataclass(frozen=True)
class DeviceFull:
    """Others share the GPU, so this says nothing of the program."""

    reason: str


Outcome = Returned | Raised | Excused | Died | TimedOut | OutOfMemory | DeviceFull


def from_reply(reply: dict[str, Any]) -> Outcome:
    if "raised" in reply:
        return Raised(**reply["raised"])
    leaves = {path: Leaf(**from_json(leaf)) for path, leaf in reply["leaves"].items()}
    return Returned(reply["outline"], leaves, reply["calls"])


def from_ending(ending: Ending) -> Outcome:
    """Of a script, which has no result."""
    if isinstance(ending, Skipped):
        return Excused(Raised("Skipped", ending.reason, "", "", excuse="the script skips itself"))
    if not isinstance(ending, Failed):
        return Returned("None", {})
    kind, _, message = ending.message.partition(": ")
    if kind == "crash":
        return Died(message, ending.output)
    if kind in (HANG, OUT_OF_MEMORY):
        return TimedOut(math.inf) if kind == HANG else OutOfMemory(sys.maxsize)
    return Raised(kind, message, "", ending.output)
