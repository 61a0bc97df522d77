"""The JSON files of a results folder, which `docs/results.md` defines. Older ones lack some keys."""

import json
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from packaging.version import Version

from transfuzz import codec
from transfuzz.accepted import Symptom
from transfuzz.campaign.state import Caveat
from transfuzz.errors import UserError
from transfuzz.known.replay import Status
from transfuzz.oracle.verdict import Kind
from transfuzz.sweep.table import Table
from transfuzz.triage.finding import OnBase, Recurrence

T = TypeVar("T")

FORMAT = 1
SUMMARY, PROGRAM, REPRO, PAGE = "summary.json", "program.json", "repro.py", "README.md"
REGRESSIONS, HISTORY, BISECTION = "regressions.json", "history.json", "bisection.json"
FINDINGS, UNCONFIRMED, INCOMPARABLE, PENDING = "findings", "unconfirmed", "incomparable", "pending"
DAMAGED = "damaged"

Name = Annotated[str, Meta(pattern=r"^\w[\w-]*\Z")]  # it becomes part of a path
Count = Annotated[int, Meta(ge=0)]
Seconds = Annotated[float, Meta(ge=0, le=1e12)]


class Damaged(UserError):
    """One file cannot be read. The others may be."""

    def __init__(self, path: Path, why: object) -> None:
        super().__init__(f"{path} is damaged: {why}")
        self.path = path


class Unshrunk(Struct):
    towers: list[str]  # such as `grad > vmap`
    traits: list[str]


class Entry(Struct, kw_only=True):
    id: Name
    headline: str = ""
    kind: Kind
    signature: str
    execution: str
    nesting: str
    ops: list[str] = []
    traits: list[str]
    flags: list[str] = []
    recurrence: Recurrence
    shrunk: bool
    works_if: dict[str, str]
    also_on_cpu: bool | None = None
    known: str | None
    resembles: str | None = None
    same_as: str | None = None
    on_base: OnBase | None = None
    base_detail: str = ""
    suspects: tuple[str, ...] = ()
    cause: tuple[str, ...] = ()
    changed_code: tuple[str, ...] = ()
    passes: tuple[str, ...] = ()
    in_baseline: bool = False
    count: Count
    first_seen_program: Count
    first_seen_cpu_seconds: Seconds
    first_seen_seconds: Seconds = 0
    seen_in: list[Unshrunk] = []
    symptoms: tuple[Symptom, ...] = ()
    repro: str


class Earlier(Struct):
    """An execution that has to, or may have to, run first."""

    text: str
    x64: bool
    execution: str
    setup: tuple[str, ...] = ()
    preamble: str = ""


class Fault(Struct, kw_only=True):
    """What `program.json` holds beside the program. With it, a finding opens without the summary."""

    jax: str
    jaxlib: str
    device: str
    finding: Entry
    detail: str
    path: str
    index: Count
    history: list[Earlier]
    assertions: str = ""
    hlo: str = ""

    def __post_init__(self) -> None:
        Version(self.jax)


class ProgramFile(Struct):
    format: int
    program: Any
    fault: Fault | None = None


class Pending(Struct):
    file: Name
    counted_in: Name | None


class Run(Struct, kw_only=True):
    seed: int
    shard: str
    finished: bool
    started: Count
    outstanding: list[Count]
    terms: dict[str, str] = {}


class Base(Struct):
    jax: str
    jaxlib: str

    def __post_init__(self) -> None:
        Version(self.jax)


class ChangedLines(Struct):
    total: Count
    reached: Count | None  # None if the JAX's Python cannot tell
    ran: list[str]
    never_ran: list[str]

    @property
    def whether_each_ran(self) -> dict[str, bool]:
        return dict.fromkeys(self.ran, True) | dict.fromkeys(self.never_ran, False)


class Summary(Struct, kw_only=True):
    format: int
    transfuzz: str
    jax: str
    jaxlib: str
    device: str
    environment: str = ""
    against: Base | None = None
    seed: int | None
    programs: Count
    programs_fingerprint: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]
    inconclusive: Count
    inconclusive_reasons: dict[str, Count]
    not_applicable: dict[str, Count]
    shortened: Count = 0
    traced_calls: Count = 0
    preexisting: Count = 0
    accepted: dict[str, Count] = {}
    unexamined: Count = 0
    seconds: Seconds
    cpu_seconds: Seconds
    triage_cpu_seconds: Seconds
    interrupted: bool
    findings: list[Entry]
    unconfirmed: list[Entry]
    incomparable: list[Entry] = []
    pending: list[Pending] = []
    runs: list[Run] = []
    options: dict[str, Any] = {}
    nested: dict[str, Count] = {}
    operands: dict[str, Count] = {}
    timeline: list[tuple[Seconds, Count]] = []
    table: Table = {}
    calls: Count = 0
    changed_lines: ChangedLines | None = None
    fixes: list[str] = []
    regression_files: dict[str, bool] = {}
    caveats: list[str] = []
    untested: bool = False
    setup_caveats: list[Caveat] = []

    def __post_init__(self) -> None:
        Version(self.jax)


class Row(Struct):
    name: str
    status: Status
    message: str


class Column(Struct):
    """What `regress` found on one JAX."""

    jax: str
    jaxlib: str
    device: str
    regressions: list[Row]


class RegressionsFile(Struct):
    format: int
    matrix: list[Column]


class History(Struct):
    """The part of `history --json` that reports show."""

    format: int
    device: str
    affected: list[str]
    passed: list[str]


class Bisection(Struct):
    """The part of `bisect --json` that reports show."""

    format: int
    device: str
    last_good: str | None
    first_bad: str | None
    first_fixed: str | None
    commit: str | None
    blame: str | None


# What these commands leave in a finding's folder.
NOTES: dict[str, type[Struct]] = {HISTORY: History, BISECTION: Bisection}


def dumps(record: object, indent: int = 2) -> str:
    return json.dumps(msgspec.to_builtins(record), indent=indent or None) + "\n"


def load(path: Path, kind: type[T]) -> T:
    """Raises `Damaged`."""
    try:
        data = json.loads(path.read_bytes())
        newest = codec.FORMAT if kind is ProgramFile else FORMAT
        if isinstance(data, dict) and data.get("format") not in range(1, newest + 1):
            raise Damaged(path, f"this transfuzz reads format {newest}, and that has {data.get('format')!r}")
        return msgspec.convert(data, kind)
    except OSError as error:
        raise Damaged(path, error.strerror) from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Damaged(path, error) from error
