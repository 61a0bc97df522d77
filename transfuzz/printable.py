"""Keeps text from an exception or a file from steering the terminal or the page that shows it."""

import re

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Control characters but for tab and line feed, those that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Without colours, and with other control characters spelt out as Python would."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], _COLOUR.sub("", text))
