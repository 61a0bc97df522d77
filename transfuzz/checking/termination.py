"""Whether a call ends. A loop may not at a point other than the example, and XLA cannot be stopped."""

from __future__ import annotations

import sys
from typing import Any, Callable

import jax

_MOST_CALLS = 500_000  # of Python functions; some thousands of rounds


class _Endless(BaseException):
    """Not for the function to catch."""


def ends(call: Callable[[], Any]) -> bool:
    """Without `jit` a `while_loop` is Python's, whose work can be counted. Raising is an end too."""
    left, earlier = _MOST_CALLS, sys.getprofile()

    def count(frame: Any, event: str, argument: Any) -> None:
        nonlocal left
        if (left := left - (event == "call")) < 0:
            raise _Endless

    with jax.disable_jit():
        sys.setprofile(count)
        try:
            call()
        except (_Endless, Exception):
            pass
        finally:
            sys.setprofile(earlier)
    return left >= 0
