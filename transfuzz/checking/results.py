"""What came of each check, and the report that a person reads."""

from __future__ import annotations

import hashlib
import re
import shlex
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..files import ACCEPTED as ACCEPTED_FILE
from ..spelling import rounded
from .declarations import TRANSFORMATIONS

PASSED, FAILED, NOT_APPLICABLE, INCONCLUSIVE = "passed", "failed", "not applicable", "inconclusive"
PREEXISTING = "preexisting"  # it fails on the base too
ACCEPTED = "accepted"  # it fails, and the project means that
ID = re.compile(r"(?P<function>.+?)::(?P<check>.+)::[0-9a-f]{8}")
_STATUSES = PASSED, FAILED, ACCEPTED, PREEXISTING, NOT_APPLICABLE, INCONCLUSIVE
FUNCTION, JAX = "function", "JAX"
_CAUSES = {
    FUNCTION: "The cause is in the function",
    JAX: "The cause is in JAX",
    None: "The cause may be in the function or in JAX",
}
_MODES = {"jvp": "forward mode", "grad": "reverse mode"}
_INTERNAL = "signature", "excuse", "is_fatal"
_PLACE = re.compile(r"\S+\.py:\d+|0x[0-9a-f]+")  # which an edit, or another run, would move
_WIDTH = 110
_NAMED = 3  # checks in a list, before "and 5 more"


@dataclass(frozen=True)
class Result:
    status: str
    message: str = ""
    name: str = ""  # of the check
    code: str = ""
    path: str | None = None  # of the leaf that differs
    expected: str | None = None
    actual: str | None = None
    cause: str | None = None
    evidence: str = ""  # for that cause
    signature: str = ""  # the same for one fault in several compositions
    culprit: str = ""  # the innermost rule or op that fails by itself
    called_at: str = ""  # the user's file and line that call it
    excuse: str = ""  # why its author may have meant it, which counts only for a recorded call
    id: str = ""  # of a failure, for `transfuzz accept`
    is_fatal: bool = False  # no other check can say anything

    def __str__(self) -> str:
        cause = _CAUSES[self.cause] + (f": {self.evidence}." if self.evidence else ".")
        lines = [*self.message.splitlines(), cause]
        text = "\n".join(line if line.startswith(" ") else _fill(line) for line in lines)
        code = f"\n\n{textwrap.indent(self.code, '    ')}" if self.code else ""
        return f"FAILED {self.name}\n{textwrap.indent(text + code, '  ')}"


@dataclass
class Report:
    function: str
    results: list[Result] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float = 0
    unreached: int = 0  # checks that there was no time for
    accepted: Mapping[str, str] = field(default_factory=dict, repr=False)  # the reason, by id

    def add(self, result: Result) -> None:
        """A failure's id has a digest of its numbers or its error, so another fault has another id."""
        if result.status == FAILED:
            facts = result.path, result.expected, result.actual or result.message
            digest = hashlib.sha256(rounded(_PLACE.sub("", repr(facts))).encode()).hexdigest()[:8]
            result = replace(result, id=f"{self._short_name}::{result.name}::{digest}")
        why = self.accepted.get(result.id)
        self.results.append(replace(result, status=ACCEPTED, message=why) if why else result)

    @property
    def stale(self) -> list[str]:
        """A sentence on each accepted check of this function that passes."""
        passing = {(self._short_name, x.name) for x in self.results if x.status in (PASSED, PREEXISTING)}
        ids = filter(None, map(ID.fullmatch, self.accepted))
        own = (x[0] for x in ids if x.group("function", "check") in passing and x["function"] != "<lambda>")
        return [f"The accepted {each} no longer fails; remove it from {ACCEPTED_FILE}." for each in own]

    @property
    def has_failures(self) -> bool:
        """Accepted ones count too."""
        return any(result.status in (FAILED, ACCEPTED) for result in self.results)

    @property
    def faults(self) -> list[Result]:
        """The first, and so the smallest, of the failures of each kind."""
        return [alike[0] for alike in _grouped(self._with(FAILED), "signature")]

    @property
    def has_verdict(self) -> bool:
        """Whether it has been compared under any transformation."""
        judged = (result.name for result in self.results if result.status in (PASSED, FAILED, ACCEPTED))
        return any(re.match(r"\w*", name)[0] in TRANSFORMATIONS for name in judged)  # type: ignore[index]

    @property
    def unchecked(self) -> list[str]:
        """The transformations on which no check gave a verdict, though they were not skipped."""
        statuses: dict[str, set[str]] = {}
        for result in self.results:
            if alone := re.fullmatch(r"(\w+)(\([^>]*\))?", result.name):
                statuses.setdefault(alone[1], set()).add(result.status)
        return [
            _MODES.get(kind, kind)
            for kind in TRANSFORMATIONS
            if statuses.get(kind, {PASSED}).isdisjoint({PASSED, FAILED, ACCEPTED, PREEXISTING})
        ]

    def __str__(self) -> str:
        parts = [self._headline(), *self.described_faults()]
        for status in _STATUSES[2:]:
            groups = _grouped(self._with(status), "message")
            lines = [
                textwrap.indent(_fill(f"{_names(each)}: {each[0].message}", "  "), "  ") for each in groups
            ]
            parts += ["\n".join([f"{status.capitalize()}:", *lines])] if lines else []
        return "\n\n".join([*parts, *map(_fill, [*self.notes, *self.stale])])

    def described_faults(self) -> Iterator[str]:
        for alike in _grouped(self._with(FAILED), "signature"):
            likewise = f"  Likewise: {_names(alike[1:])}\n" if alike[1:] else ""
            command = shlex.join(["transfuzz", "accept", *(each.id for each in alike)])
            yield f"{alike[0]}\n\n{likewise}  If that is intended: {command} --why TEXT"

    def as_json(self) -> dict[str, Any]:
        checks = [
            {key: value for key, value in asdict(x).items() if key not in _INTERNAL} for x in self.results
        ]
        return {
            "function": self.function,
            "seconds": round(self.seconds, 1),
            "faults": [fault.name for fault in self.faults],
            "unchecked": self.unchecked,
            "unreached": self.unreached,
            "checks": checks,
            "notes": [*self.notes, *self.stale],
            "report": str(self),
        }

    @property
    def _short_name(self) -> str:
        """Without its file, which each caller spells in its own way."""
        return self.function.rpartition(":")[2]

    def _with(self, status: str) -> list[Result]:
        return [result for result in self.results if result.status == status]

    def _headline(self) -> str:
        faults = len(self.faults)
        verdict = f"{faults or 'no'} fault{'s' * (faults > 1)}"
        counts = {status: len(self._with(status)) for status in _STATUSES} | {"not reached": self.unreached}
        tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
        gaps = f"\nNot checked at all: {', '.join(self.unchecked)}." if self.unchecked else ""
        return f"{self.function}: {verdict}. Checks: {tally}, in {self.seconds:.1f} s.{gaps}"


def _grouped(results: Iterable[Result], by: str) -> list[list[Result]]:
    groups: dict[Any, list[Result]] = {}
    for result in results:
        groups.setdefault(getattr(result, by) or result.name, []).append(result)
    return list(groups.values())


def _names(results: list[Result]) -> str:
    more = f" and {len(results) - _NAMED} more" if len(results) > _NAMED else ""
    return ", ".join(result.name for result in results[:_NAMED]) + more


def _fill(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
