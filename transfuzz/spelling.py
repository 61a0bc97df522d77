"""What a user may have meant."""

import difflib
from collections.abc import Collection

_MOST_LISTED = 250


def unknown(what: str, word: str, allowed: Collection[str]) -> str:
    nearest = difflib.get_close_matches(word, allowed, n=1)
    names = sorted(allowed)
    listed = f"expected one of: {', '.join(names)}"
    if len(names) > _MOST_LISTED:
        listed = f"expected one such as {', '.join(names[:: len(names) // 8])}"
    hint = f"did you mean {nearest[0]!r}?" if nearest else listed
    return f"unknown {what} {word!r}; {hint}"
