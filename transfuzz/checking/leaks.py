"""Checks that no tracer outlives its trace."""

from __future__ import annotations

import re
from typing import Any, Callable

import jax

from .anatomy import trace
from .probes import project
from .results import FAILED, FUNCTION, PASSED, Result
from .subject import Subject

# A jaxpr keeps its custom rules, and so what they close over. `grad > jit` shows whether that breaks.
_HELD_BY_A_RULE = re.compile("WrappedFun|custom_(jvp|vjp|derivatives)")
_NAMED = 3  # holders


def examine(subject: Subject) -> Result:
    """Under `grad` too, since rules run only there."""
    gradient = jax.grad(lambda traced: project(subject.f(*traced)), allow_int=True)
    trials: dict[str, Callable[..., Any]] = {
        "jax.jit(f)": subject.f,
        "jax.grad(lambda *args: project(f(*args)))": lambda *traced: gradient(traced),
    }
    for code, f in trials.items():
        if holders := _holders(f, subject):
            return Result(
                FAILED,
                "\n  held by ".join(["A tracer outlives its trace.", *holders[:_NAMED]]),
                code=f"with jax.checking_leaks():\n    {code}({', '.join(subject.live)})",
                cause=FUNCTION,
                evidence="it stores a traced value, in a global, an attribute or a closure",
            )
    return Result(PASSED)


def _holders(f: Callable[..., Any], subject: Subject) -> list[str]:
    """Of a leaked tracer, nearest first. Any other error is for a composition to report."""
    try:
        with jax.checking_leaks():
            trace(f, *subject.values.values())
    except Exception as error:
        for chain in str(error).split("\n\n") if str(error).startswith("Leaked") else ():
            holders = re.findall(r"is referred to by (.*)", chain)
            if holders and not _HELD_BY_A_RULE.search(chain):
                return [re.sub(r" \d{6,}", "", holder) for holder in holders]
    return []
