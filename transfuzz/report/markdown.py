"""Puts any text into Markdown so that it stays text."""

import re


def fenced(text: str, language: str) -> str:
    fence = _backticks(text, at_least=3)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def code(text: str) -> str:
    ticks, space = _backticks(text, at_least=1), " " if "`" in text else ""
    return f"{ticks}{space}{' '.join(text.split())}{space}{ticks}"


def _backticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
