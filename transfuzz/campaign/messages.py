"""What a lane is told, and what it answers."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from transfuzz.accepted import AcceptedFinding
from transfuzz.anatomy.coverage import Coverage
from transfuzz.corpus.change import Change
from transfuzz.corpus.store import Entry
from transfuzz.execution.target import Identity, Target
from transfuzz.language import Language
from transfuzz.ops.callee import Callee
from transfuzz.oracle.script_test import ScriptTest
from transfuzz.oracle.verdict import Inconclusive, Passed
from transfuzz.sweep.table import Table
from transfuzz.triage.finding import Case


@dataclass(frozen=True)
class Limits:
    timeout: float  # CPU seconds for one execution
    memory: int | None  # bytes for one worker


@dataclass(frozen=True)
class Targets:
    jax: Target
    base: Target | None = None  # the JAX from before the change
    ops: tuple[str, ...] = ()  # functions of the user's, each as `FILE_OR_MODULE:NAME`
    home: Path = Path()  # where those are looked for
    sweep: bool = False
    accepted: tuple[AcceptedFinding, ...] = ()

    def on_next_card(self) -> "Targets":
        jax = self.jax.on_next_card()
        return replace(self, jax=jax, base=self.base and replace(self.base, card=jax.card))


@dataclass(frozen=True)
class Orders:
    """What holds for all of a campaign's tasks."""

    identity: Identity
    seed: int
    language: Language
    fast: bool | None  # None leaves it to each program
    base: Identity | None = None
    ignore_known: bool = False
    swept: frozenset[str] = frozenset()  # the functions of a sweep, whose calls take the place of programs
    change: Change = ()
    corpus: tuple[bytes, ...] | None = None  # the files beside the bundled one; None for a blind search
    grows_corpus: bool = False
    scripts: tuple[ScriptTest, ...] = ()  # that the change can affect, the likeliest first
    accepted: tuple[AcceptedFinding, ...] = ()  # those that apply to this JAX


Task = int | Case  # the index of a program to judge, or a failure to investigate
Request = tuple[Orders, Task] | None  # None asks which JAX it is, before there can be any orders


@dataclass(frozen=True)
class Identified:
    identity: Identity
    base: Identity | None
    callees: tuple[Callee, ...] = ()
    change: Change = ()
    lost_names: tuple[str, ...] = ()  # public ones of the base's
    stale: dict[AcceptedFinding, str] = field(default_factory=dict)  # why each does not apply


@dataclass(frozen=True)
class Judged:
    index: int
    fingerprint: int
    coverage: Coverage
    verdict: Passed | Inconclusive | Case
    triage_cpu_seconds: float = 0  # of its time, what went on telling whether a failure is news
    failures: tuple[Case, ...] = ()  # of a sweep's call, beside the verdict on its other contexts
    table: Table = field(default_factory=dict)
    changed_lines: tuple[str, ...] = ()  # that it ran
    fixes: tuple[str, ...] = ()
    traced: int = 0  # guessed calls
    script: str = ""  # its name, if it was one
    addition: Entry | None = None  # itself, if it reached what the corpus does not


@dataclass(frozen=True)
class Improved:
    """The one message after which the task goes on."""

    case: Case


@dataclass(frozen=True)
class Investigated:
    case: Case | None  # None if it was no fault


@dataclass(frozen=True)
class Lost:
    """Whichever process took up the task died."""


@dataclass(frozen=True)
class Broke:
    """The campaign cannot go on, and JAX's handling of a program is not the reason."""

    message: str
    traceback: str = ""


Message = Identified | Judged | Improved | Investigated | Lost | Broke
