"""Reads regression files. `docs/regressions.md` defines the header."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

import transfuzz.regressions
from transfuzz.anatomy.traits import all_traits
from transfuzz.constructs import CONSTRUCTS
from transfuzz.errors import UserError
from transfuzz.execution.scripts.blocks import Block, find_block
from transfuzz.execution.target import DEVICES
from transfuzz.files import read_text
from transfuzz.known.regression import KINDS, Affected, Pattern, Regression, Tried, Variant
from transfuzz.ops.table import CATALOGUE
from transfuzz.shrinking.rewrites import REWRITES, WITHOUT_PASS
from transfuzz.spelling import unknown
from transfuzz.versions import parse_version
from transfuzz.worker.patches import Edit

T = TypeVar("T")

# The second adds cures, keys for reports and open-ended ranges, and the third a pattern's points.
FORMAT_1, FORMAT_2, FORMAT_3 = 1, 2, 3
BLOCK = "transfuzz"
_OF_A_PASS = re.compile(rf"{WITHOUT_PASS}[\w-]+")
BUNDLED = Path(transfuzz.regressions.__file__).parent


def load_all(paths: Iterable[Path] = (BUNDLED,)) -> list[Regression]:
    return list(map(load, files_among(paths)))


def files_among(paths: Iterable[Path]) -> list[Path]:
    """The regression files among `paths`, and in the folders among them."""
    return [file for path in paths for file in (sorted(path.glob("[!_.]*.py")) if path.is_dir() else [path])]


def load(path: Path) -> Regression:
    text = read_text(path)
    if not text.strip():
        raise UserError(f"{path} is empty, so it could never fail")
    block = find_block(path, text, BLOCK)
    return Regression(path) if block is None else _regression(_Table(path, block, block.data))


class _Table:
    """The top of a header, or its `index`th `[[name]]`."""

    def __init__(
        self, path: Path, block: Block, data: dict[str, Any], name: str = "", index: int = 0
    ) -> None:
        self.path, self._block, self.data, self._place = path, block, data, (name, index)

    def wrong(self, key: str, complaint: str) -> UserError:
        return UserError(f"{self.path}:{self._block.line_of(key, *self._place)}: bad header: {complaint}")

    def allow(self, keys: str) -> None:
        for key in self.data:
            self.among(key, key, keys.split(), "key")

    def among(self, key: str, word: str, allowed: Collection[str], what: str) -> str:
        if word in allowed:
            return word
        raise self.wrong(key, unknown(what, word, allowed))

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.data.get(key, default)
        if value is None:
            raise self.wrong(key, f"{key} is missing")
        if not isinstance(value, kind):
            wanted = "a list" if kind is list else "a string in quotes"
            raise self.wrong(key, f"{key} must be {wanted}, not {value!r}")
        return value

    def tables(self, key: str) -> list["_Table"]:
        entries = self.data.get(key, [])
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise self.wrong(key, f"{key} must be a list of tables, each under [[{key}]]")
        return [_Table(self.path, self._block, entry, key, index) for index, entry in enumerate(entries)]

    def words(self, key: str, allowed: Collection[str] | None = None, *default: str) -> tuple[str, ...]:
        words = [str(word) for word in self.get(key, list, list(default))]
        return tuple(self.among(key, word, allowed or words, f"entry of {key}") for word in words)

    def version(self, key: str) -> Version:
        try:
            return parse_version(self.get(key, str))
        except InvalidVersion as error:
            raise self.wrong(key, f"{key} = {self.data[key]!r} is not a version") from error


def _regression(table: _Table) -> Regression:
    if (found := table.data.get("format", "a missing format")) not in (FORMAT_1, FORMAT_2, FORMAT_3):
        raise table.wrong(
            "format", f"this transfuzz reads `format = {FORMAT_1}` up to {FORMAT_3}, not {found}"
        )
    table.allow(
        "format source kind needs measured_from measured_on unmeasured device affected pattern rewrites "
        "patch title culprit works"
    )
    for key in table.data.keys() & {"title", "culprit", "works"} if found == FORMAT_1 else ():
        raise table.wrong(key, f"{key} needs `format = {FORMAT_2}`")
    if not re.fullmatch(r"([0-9a-f]{7,40})?", culprit := table.get("culprit", str, default="")):
        raise table.wrong("culprit", f"culprit = {culprit!r} is not the hash of a commit")
    for key in table.data.keys() & {"rewrites", "patch"}:
        if found == FORMAT_1:
            raise table.wrong(key, f"a cure needs `format = {FORMAT_2}`")
        if "pattern" not in table.data:
            raise table.wrong(key, "a cure is tried only on what matches a [[pattern]], and there is none")
    measured = dict.fromkeys(table.words("measured_on", DEVICES, "cpu"), _tried(table))
    for entry in table.tables("device"):
        entry.allow("name measured_from unmeasured")
        measured[entry.among("name", entry.get("name", str), DEVICES, "device")] = _tried(entry)
    return Regression(
        table.path,
        source=table.get("source", str, default=""),
        kind=table.among("kind", table.get("kind", str, default=KINDS[0]), KINDS, "kind"),
        needs=table.words("needs"),
        measured=measured,
        affected=tuple(_affected(entry, measured, found) for entry in table.tables("affected")),
        patterns=tuple(_pattern(entry, found) for entry in table.tables("pattern")),
        patch=tuple(map(_edit, table.tables("patch"))),
        rewrites=table.words("rewrites", [*REWRITES, *filter(_OF_A_PASS.fullmatch, table.words("rewrites"))]),
        title=table.get("title", str, default=""),
        culprit=culprit,
        variants=tuple(map(_variant, table.tables("works"))),
    )


def _tried(table: _Table) -> Tried:
    try:
        gaps = tuple(map(SpecifierSet, table.words("unmeasured")))
    except InvalidSpecifier as error:
        raise table.wrong("unmeasured", f"{error}; expected one such as '>0.3.1,<0.3.15'") from error
    return Tried(table.version("measured_from") if "measured_from" in table.data else None, gaps)


def _affected(table: _Table, measured: Mapping[str, Tried], format: int) -> Affected:
    table.allow("first fixed devices signature")
    devices = table.words("devices", measured, *measured)
    oldest = min(filter(None, (measured[device].oldest for device in devices)), default=None)
    first = oldest if oldest and "first" not in table.data and format != FORMAT_1 else table.version("first")
    fixed = table.version("fixed") if "fixed" in table.data else None
    if fixed and fixed <= first:
        raise table.wrong("fixed", f"fixed = {fixed} does not come after first = {first}")
    if not (signature := table.get("signature", str)):
        raise table.wrong("signature", "an empty signature would match any failure")
    return Affected(first, fixed, devices, signature)


def _pattern(table: _Table, format: int) -> Pattern:
    table.allow("nesting traits ops points signature")
    if "points" in table.data and format < FORMAT_3:
        raise table.wrong("points", f"points needs `format = {FORMAT_3}`")
    for point in (points := table.words("points")):
        if not re.fullmatch(r"[A-Za-z]+[=*]-?[\d.]+(e[+-]\d+)?", point):
            raise table.wrong("points", f"{point!r} is no point, such as 'x=-100.37' or 'A*1e-07'")
    if not (table.data.get("traits") or table.data.get("ops")):
        table.get("nesting", str)  # with none of them, it would hide every bug that has its signature
    nesting = tuple(
        frozenset(table.among("nesting", word.strip(), CONSTRUCTS, "construct") for word in level.split("|"))
        for level in table.get("nesting", str, default="").split(">")
        if "nesting" in table.data
    )
    try:
        signature = re.compile(table.get("signature", str))
    except re.error as error:
        raise table.wrong("signature", f"a pattern's signature is no regular expression: {error}") from error
    traits, ops = table.words("traits", all_traits()), table.words("ops", CATALOGUE)
    return Pattern(nesting, frozenset(traits), signature, frozenset(ops), frozenset(points))


def _variant(table: _Table) -> Variant:
    table.allow("old new")
    return Variant(*(table.get(key, str) for key in Variant._fields))


def _edit(table: _Table) -> Edit:
    table.allow("module old new")
    edit = Edit(*(table.get(key, str) for key in Edit._fields))
    if not re.fullmatch(r"jax(\.\w+)+", edit.module):
        raise table.wrong("module", f"{edit.module!r} is no module of JAX's, such as 'jax._src.lax.lax'")
    if not edit.old.strip():
        raise table.wrong("old", "old is empty, so it names no place")
    return edit
