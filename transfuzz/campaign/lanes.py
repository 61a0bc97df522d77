"""What the controller needs of the lanes, whether they run here or on a cluster."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from transfuzz.campaign.messages import Identified, Message, Orders, Task
from transfuzz.triage.finding import Sighting

Job = int | Sighting


def task_of(job: Job) -> Task:
    return job.case if isinstance(job, Sighting) else job


class Event(NamedTuple):
    job: Job
    message: Message | None
    cpu_seconds: float  # spent on the job since its last event


class Lanes(Protocol):
    @property
    def has_room(self) -> bool: ...

    @property
    def is_idle(self) -> bool: ...

    def start(self, job: Job) -> None: ...

    def events(self, seconds: float) -> Iterator[Event]:
        """Waits at most this long. A job ends with exactly one message that is not `Improved`."""

    def stop(self) -> float:
        """Ends all work, and gives the CPU time that no event has told of."""


class Site(Protocol):
    """Where lanes can run."""

    @property
    def workers(self) -> int: ...

    @property
    def python(self) -> str:
        """How a user would run a script on its JAX."""

    def identify(self) -> Identified: ...

    def lanes(self, orders: Orders) -> Lanes: ...

    def close(self) -> None: ...
