"""`transfuzz-accepted.toml`: the findings that a project has looked at, and means to keep."""

import contextlib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import tomlkit
from msgspec import Meta, Struct

from transfuzz.errors import UserError
from transfuzz.files import ACCEPTED, nearest, read_text, write_text

Text = Annotated[str, Meta(pattern=r"\S")]


class Symptom(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One way in which a finding has shown itself."""

    signature: Text
    nesting: tuple[str, ...] = ()  # each such as `grad > vmap`
    ops: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()


class AcceptedFinding(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    why: Text
    title: str
    kind: str
    signature: str
    numbers: str = ""  # if it gives a wrong result
    changed_code: tuple[str, ...] = ()  # each changed line that it runs, by its function and its text
    program: str  # as `program.json` has it
    symptoms: tuple[Symptom, ...] = msgspec.field(name="symptom")


class AcceptedCheck(Struct, frozen=True, forbid_unknown_fields=True):
    why: Text
    id: Text


class Accepted(Struct, frozen=True, forbid_unknown_fields=True):
    format: Literal[1]
    findings: tuple[AcceptedFinding, ...] = msgspec.field(default=(), name="finding")
    checks: tuple[AcceptedCheck, ...] = msgspec.field(default=(), name="check")

    @property
    def reasons(self) -> dict[str, str]:
        """By the id of a failed check."""
        return {each.id: each.why for each in self.checks}


def read(file: Path | None = None) -> Accepted:
    """Without a `file`, the nearest one, if there is any."""
    if (file := file or nearest(ACCEPTED)) is None:
        return Accepted(1)
    try:
        return msgspec.convert(tomllib.loads(read_text(file)) or {"format": 1}, Accepted)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UserError(f"{file} is not a list of accepted findings in format 1: {error}") from error


def add(file: Path, entries: Iterable[AcceptedFinding | AcceptedCheck]) -> None:
    """What the file has stays as it is, comments too. An entry for the same finding is replaced."""
    if file.exists():
        read(file)
    document = tomlkit.parse(read_text(file) if file.exists() else "")
    document.setdefault("format", 1)
    for entry in entries:
        name, key = ("check", "id") if isinstance(entry, AcceptedCheck) else ("finding", "program")
        fields, tables = msgspec.to_builtins(entry), document.setdefault(name, tomlkit.aot())
        for index in reversed([i for i, table in enumerate(tables) if table[key] == fields[key]]):
            del tables[index]
        with contextlib.suppress(tomlkit.exceptions.InvalidStringError):  # then its quotes are escaped
            fields[key] = tomlkit.string(fields[key], literal=True)
        tables.append(fields)
    write_text(file, tomlkit.dumps(document))
