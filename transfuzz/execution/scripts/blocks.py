"""TOML in a script's comments, as PEP 723 has it: from `# /// NAME` to `# ///`."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transfuzz.errors import UserError

_CLOSING = "# ///"


@dataclass(frozen=True)
class Block:
    data: dict[str, Any]
    lines: dict[int, str]  # without their `#`, by their number in the file; the first is the opening

    def line_of(self, key: str | None, table: str = "", index: int = 0) -> int:
        """Where `key` stands, at the top or in the `index`th `[[table]]`; or else where that starts."""
        starts = [number for number, line in self.lines.items() if re.match(rf"\[\[\s*{table}\s*\]\]", line)]
        if table and index >= len(starts):
            return self.line_of(table)
        start = starts[index] if table else min(self.lines)
        name = re.escape(key or "=")
        for number in range(start + 1, max(self.lines) + 1):
            if re.match(rf"""(\[*\s*|["']){name}["']?\s*[=.\]]""", self.lines[number]):
                return number
            if table and self.lines[number].startswith("[["):
                break
        return start

    def cut_from(self, text: str) -> str:
        return "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in self.lines)


def find_block(path: Path, text: str, name: str) -> Block | None:
    lines = [line.replace("\N{NO-BREAK SPACE}", " ").strip() for line in text.split("\n")]
    if (opening := f"{_CLOSING} {name}") not in lines:
        return None
    start = lines.index(opening) + 1
    end = next((i for i in range(start, len(lines)) if lines[i] == _CLOSING or lines[i][:1] not in "#"), 0)
    if lines[end] != _CLOSING or not end:
        raise UserError(f"{path}:{start}: the block that opens here has no closing {_CLOSING!r}")
    try:
        data = tomllib.loads(
            "\n" * start + "\n".join(line[1:].removeprefix(" ") for line in lines[start:end])
        )
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        raise UserError(f"{path}:{place[1] if place else end}: bad {name} block: {error}") from error
    return Block(data, {i + 1: lines[i][1:].strip() for i in range(start - 1, end + 1)})
