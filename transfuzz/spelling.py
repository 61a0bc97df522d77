"""Counts and lists in words, and what a user may have meant."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable

_MOST_LISTED = 250


def unknown(what: str, word: str, allowed: Collection[str]) -> str:
    nearest = difflib.get_close_matches(word, allowed, n=1)
    names = sorted(allowed)
    listed = f"expected one of: {', '.join(names)}"
    if len(names) > _MOST_LISTED:
        listed = f"expected one such as {', '.join(names[:: len(names) // 8])}"
    hint = f"did you mean {nearest[0]!r}?" if nearest else listed
    return f"unknown {what} {word!r}; {hint}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Iterable[str], most: int = 5) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def rounded(text: str) -> str:
    """With three digits of each float in it, which another machine would print too."""
    return re.sub(r"\d+\.\d+(e[+-]?\d+)?", lambda number: f"{float(number[0]):.3g}", text)


def seconds_in(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([smhd]?)", text.strip().lower())
    if not match or float(match[1]) == 0:
        raise ValueError(f"{text!r} is not a duration above zero, such as 90, 90s, 10m or 2h")
    return float(match[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]
