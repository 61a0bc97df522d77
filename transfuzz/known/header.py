"""Reads regression files. `docs/regressions.md` defines the header."""

import difflib
import re
import tomllib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TypeVar

from packaging.version import InvalidVersion, Version

import transfuzz.regressions
from transfuzz.errors import UserError
from transfuzz.known.regression import Affected, Pattern, Regression
from transfuzz.program.anatomy import KEYWORDS, TRAITS
from transfuzz.targets.target import DEVICES

T = TypeVar("T")

FORMAT = 1
BUNDLED = Path(transfuzz.regressions.__file__).parent
_OPENING, _CLOSING = "# /// transfuzz", "# ///"


class _Wrong(Exception):
    """A mistake in a header."""


def load_all(paths: Iterable[Path] = (BUNDLED,)) -> list[Regression]:
    """The regression files among `paths`, and in the folders among them."""
    return [
        load(file) for path in paths for file in (sorted(path.glob("[!_.]*.py")) if path.is_dir() else [path])
    ]


def load(path: Path) -> Regression:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():
            raise UserError(f"{path} is empty, so it could never fail")
        header = _extract(text)
        return Regression(path) if header is None else _regression(path, tomllib.loads(header))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text") from error
    except (_Wrong, tomllib.TOMLDecodeError) as error:
        raise UserError(f"{path}: bad header: {error}") from error


def _extract(text: str) -> str | None:
    """The header's TOML, on the lines on which it stands in the file."""
    lines = [line.replace("\N{NO-BREAK SPACE}", " ").strip() for line in text.splitlines()]
    if _OPENING not in lines:
        return None
    start = lines.index(_OPENING) + 1
    for end in range(start, len(lines)):
        if lines[end] == _CLOSING:
            return "\n" * start + "\n".join(line[1:] for line in lines[start:end])
        if lines[end][:1] not in ("#", ""):
            break
    raise _Wrong(f"the block that opens at line {start} has no closing {_CLOSING!r}")


def _regression(path: Path, data: dict[str, Any]) -> Regression:
    if data.get("format") != FORMAT:
        raise _Wrong(
            f"this transfuzz reads `format = {FORMAT}`, not {data.get('format', 'a missing format')}"
        )
    table = _Table(data, "format source kind needs measured_from measured_on affected pattern")
    measured_on = table.words("measured_on", DEVICES, default=["cpu"])
    return Regression(
        path,
        source=table.get("source", str, default=""),
        kind=_among(table.get("kind", str, default="bug"), ("bug", "limitation"), "kind"),
        needs=table.words("needs", default=[]),
        measured_from=table.version("measured_from") if "measured_from" in data else None,
        measured_on=measured_on,
        affected=tuple(_affected(entry, measured_on) for entry in table.get("affected", list, default=[])),
        patterns=tuple(_pattern(entry) for entry in table.get("pattern", list, default=[])),
    )


def _affected(data: Any, measured_on: tuple[str, ...]) -> Affected:
    table = _Table(data, "first fixed devices signature")
    first, fixed = table.version("first"), table.version("fixed") if "fixed" in data else None
    if fixed and fixed <= first:
        raise _Wrong(f"fixed = {fixed} does not come after first = {first}")
    if not (signature := table.get("signature", str)):
        raise _Wrong("an empty signature would match any failure")
    return Affected(first, fixed, table.words("devices", measured_on, default=list(measured_on)), signature)


def _pattern(data: Any) -> Pattern:
    table = _Table(data, "nesting traits signature")
    nesting = tuple(
        frozenset(_among(word.strip(), KEYWORDS, "construct") for word in level.split("|"))
        for level in table.get("nesting", str).split(">")
    )
    try:
        signature = re.compile(table.get("signature", str))
    except re.error as error:
        raise _Wrong(f"a pattern's signature is no regular expression: {error}") from error
    return Pattern(nesting, frozenset(table.words("traits", TRAITS, default=[])), signature)


def _among(word: str, allowed: Collection[str], what: str) -> str:
    if word in allowed:
        return word
    nearest = difflib.get_close_matches(word, allowed, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"expected one of: {', '.join(sorted(allowed))}"
    raise _Wrong(f"unknown {what} {word!r}; {hint}")


class _Table:
    def __init__(self, data: Any, keys: str) -> None:
        if not isinstance(data, dict):
            raise _Wrong(f"expected a table, found {data!r}")
        for key in data:
            _among(key, keys.split(), "key")
        self._data = data

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self._data.get(key, default)
        if not isinstance(value, kind):
            wanted = "a list" if kind is list else "a string in quotes"
            raise _Wrong(f"{key} is missing" if value is None else f"{key} must be {wanted}, not {value!r}")
        return value

    def words(
        self, key: str, allowed: Collection[str] | None = None, *, default: list[str]
    ) -> tuple[str, ...]:
        words = [str(word) for word in self.get(key, list, default)]
        return tuple(word if allowed is None else _among(word, allowed, f"entry of {key}") for word in words)

    def version(self, key: str) -> Version:
        try:
            return Version(self.get(key, str))
        except InvalidVersion as error:
            raise _Wrong(f"{key} = {self._data[key]!r} is not a version") from error
