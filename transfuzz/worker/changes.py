"""What differs between the Python source of this JAX and that of a base."""

from __future__ import annotations

import difflib
import dis
import re
from pathlib import Path
from types import CodeType
from typing import Any, Iterator

from .places import function, home, place, source

_STAMPED = "jax/version.py"
_PROSE = re.compile(r"""#.*|f?"[^" ]* [^"]*"|f?'[^' ]* [^']*'""")
_TOKEN = re.compile(r"(?:\b(?:core|lax|ad|pe|mlir|util)\.)?(\w+|[^\w\s(),\\'\"])")


def since(base: str) -> list[dict[str, Any]]:
    """The fields of a `Hunk` for each run of changed lines that holds any code."""
    hunks: list[dict[str, Any]] = []
    for path in sorted((home() / "jax").rglob("*.py")):
        file = path.relative_to(home()).as_posix()
        old = Path(base, file)
        if file != _STAMPED and not (old.exists() and old.read_bytes() == path.read_bytes()):
            hunks += _hunks(file, source(old) if old.exists() else [], source(path))
    return hunks


def _hunks(file: str, old: list[str], new: list[str]) -> Iterator[dict[str, Any]]:
    before, after = _Module(file, old), _Module(file, new)
    for kind, i1, i2, j1, j2 in difflib.SequenceMatcher(None, old, new).get_opcodes():
        removed, added = range(i1 + 1, i2 + 1), range(j1 + 1, j2 + 1)
        if kind == "equal" or not (before.has_code(removed) or after.has_code(added)):
            continue
        lines = [line for line in added if line in after.functions]
        if not lines and any(line in before.functions for line in removed):
            lines = after.nearest((j1 + 1, j1, j1 + 2, j1 - 1))  # what runs in their stead
        gone = [line for line in removed if line in before.functions]
        anchors = gone or before.nearest((i1, i2 + 1, i1 - 1, i2 + 2) if lines else (i2 + 1, i2 + 2))
        yield {
            "file": file,
            "lines": lines,
            "places": [*map(before.place, anchors), *map(after.place, lines)],
            "primitives": re.findall(r"\b(\w+)_p\b", "\n".join([*old[i1:i2], *new[j1:j2]])),
            "names": _names(old[i1:i2], new[j1:j2]),
        }


def _names(old: list[str], new: list[str]) -> list[str]:
    """None if it only lays the code out anew, rewords a message, or drops the module from a name."""
    before, after = (" ".join(_PROSE.sub("", line) for line in lines) for lines in (old, new))
    if _TOKEN.findall(before) == _TOKEN.findall(after):
        return []
    return sorted({*re.findall(r"[A-Za-z_]\w*", f"{before} {after}")})


class _Module:
    def __init__(self, file: str, lines: list[str]) -> None:
        self._file, self._lines = file, lines
        self.functions: dict[int, str] = {}  # for each line that runs in one
        self._code: set[int] = set()
        try:
            self._enter(compile("\n".join(lines), file, "exec", dont_inherit=True), "")
        except SyntaxError:  # it is for another Python, so this one never runs it
            self.functions.clear()

    def _enter(self, code: CodeType, name: str) -> None:
        starts = {line for _, line in dis.findlinestarts(code) if line}
        self._code |= starts
        if code.co_flags & 1:
            body = starts if code.co_name.startswith("<") else starts - {code.co_firstlineno}
            self.functions.update(dict.fromkeys(body, function(name, code.co_firstlineno, self._lines)))
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                self._enter(inner, f"{name}.{inner.co_name}".lstrip("."))

    def has_code(self, lines: range) -> bool:
        return not self._code.isdisjoint(lines)

    def nearest(self, candidates: tuple[int, ...]) -> list[int]:
        return [line for line in candidates if line in self.functions][:1]

    def place(self, line: int) -> str:
        return place(self._file, self.functions[line], self._lines[line - 1])
