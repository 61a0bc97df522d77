"""How one execution can end."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

FROM_OUTSIDE = "SIGKILL", "SIGTERM", "SIGHUP"  # no process does these to itself


@dataclass(frozen=True)
class Leaf:
    values: NDArray[Any]
    dtype: str
    is_array: bool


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
    earlier: Sequence[Sequence[str]] = ()  # the message and the frame of each that it was raised over

    @property
    def chain(self) -> list[Sequence[str]]:
        return [(self.message, self.frame), *self.earlier]


@dataclass(frozen=True)
class Excused:
    """JAX refused the program, as it may."""

    raised: Raised
    at_the_gate: bool = False  # it refuses one of the ops by itself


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
    leaves = {path: _leaf(**leaf) for path, leaf in reply["leaves"].items()}
    return Returned(reply["outline"], leaves, reply["calls"])


def _leaf(shape: list[int], dtype: str, stored_as: str, data: str, is_array: bool) -> Leaf:
    return Leaf(np.frombuffer(base64.b64decode(data), stored_as).reshape(shape), dtype, is_array)
