"""Puts any text into Markdown so that it stays text."""

import re
from collections.abc import Iterable, Sequence

from transfuzz.printable import printable


def fenced(text: str, language: str) -> str:
    fence = _backticks(text := printable(text), at_least=3)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def code(text: str) -> str:
    text = printable(text)
    ticks, space = _backticks(text, at_least=1), " " if "`" in text else ""
    return f"{ticks}{space}{' '.join(text.split())}{space}{ticks}"


def prose(text: str) -> str:
    """One paragraph, in which only `code` is markup."""
    parts = re.split(r"`([^`]+)`", " ".join(printable(text).split()))
    parts[::2] = [
        re.sub(r"([\\`*<>[\]#@&~|]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", part) for part in parts[::2]
    ]
    parts[1::2] = map(code, parts[1::2])
    return "".join(parts)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown. A bar in one would end it, even inside `code`."""
    lines = [
        " | ".join(" ".join(printable(cell).split()).replace("|", r"\|") for cell in row)
        for row in [header, *rows]
    ]
    first, *rest = (f"| {line} |" for line in lines)
    return "\n".join([first, "|---" * len(header) + "|", *rest])


def _backticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
