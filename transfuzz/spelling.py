"""What a user may have meant."""

import difflib
from collections.abc import Collection


def unknown(what: str, word: str, allowed: Collection[str]) -> str:
    nearest = difflib.get_close_matches(word, allowed, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"expected one of: {', '.join(sorted(allowed))}"
    return f"unknown {what} {word!r}; {hint}"
