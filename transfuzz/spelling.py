"""Counts and lists in words, and what a user may have meant."""

import difflib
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
