"""What a lane is told, and what it answers."""

from dataclasses import dataclass

from transfuzz.oracle.verdict import Inconclusive, Passed
from transfuzz.program.coverage import Coverage
from transfuzz.program.language import Language
from transfuzz.targets.target import Identity
from transfuzz.triage.finding import Case


@dataclass(frozen=True)
class Limits:
    timeout: float  # CPU seconds for one execution
    memory: int | None  # bytes for one worker


@dataclass(frozen=True)
class Orders:
    """What holds for all of a campaign's tasks."""

    identity: Identity
    seed: int
    language: Language
    fast: bool


Task = int | Case  # the index of a program to judge, or a failure to investigate
Request = tuple[Orders, Task] | None  # None asks which JAX it is, before there can be any orders


@dataclass(frozen=True)
class Identified:
    identity: Identity


@dataclass(frozen=True)
class Judged:
    index: int
    fingerprint: int
    coverage: Coverage
    verdict: Passed | Inconclusive | Case


@dataclass(frozen=True)
class Improved:
    """The one message after which the task goes on."""

    case: Case


@dataclass(frozen=True)
class Investigated:
    case: Case


@dataclass(frozen=True)
class Lost:
    """Whichever process took up the task died."""


@dataclass(frozen=True)
class Broke:
    """The campaign cannot go on, and JAX's handling of a program is not the reason."""

    message: str
    traceback: str = ""


Message = Identified | Judged | Improved | Investigated | Lost | Broke
