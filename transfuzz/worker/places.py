"""Names a line of JAX's source by its function and its text, which outlast the drift of line numbers."""

from __future__ import annotations

import re
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Sequence


@lru_cache(maxsize=None)
def home() -> Path:
    """The folder that holds the package."""
    import jax

    return Path(jax.__file__).parent.parent


@lru_cache(maxsize=None)
def source(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8", errors="replace").split("\n")


def function(qualified_name: str, first_line: int, lines: Sequence[str]) -> str:
    """A lambda belongs to the function around it, or else to its statement, such as `ad.defjvp(sin_p`."""
    parts = [part for part in qualified_name.split(".") if not part.startswith("<")]
    if parts:
        return ".".join(parts)
    start = next((line for line in reversed(lines[:first_line]) if re.match(r"\w", line)), "")
    return re.split(r"[,=]", start)[0].strip()


def place(file: str, function: str, text: str) -> str:
    return f"{file}:{function}#{zlib.crc32(text.strip().encode()) % 2**20:x}"
