"""The plain call, which has to be sound before anything can be held against it."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.tree_util import tree_leaves, tree_map

from . import errors, scalars, state
from .compare import in_types, in_values
from .leaves import is_scalar
from .loops import differs, mismatch
from .results import FUNCTION, PASSED, Result
from .specimen import Specimen, coarsest
from .subject import Subject, traceable

_UNSTEADY = "Called twice on its example, it gives {expected} at `{path}`, and then {actual}."
_REBUILT = "With its arguments rebuilt around JAX arrays, as at any transformation,"


class Called(NamedTuple):
    subject: Subject  # which can be called again, even if the function donates its arguments
    result: Any


def call(subject: Subject) -> Called | Result:
    arrays = [leaf for leaf in tree_leaves(subject.examples) if isinstance(leaf, jax.Array)]
    spare = {id(array): jnp.copy(array) for array in arrays}
    try:
        first = jax.block_until_ready(subject.fn(*subject.examples))
    except Exception as error:
        return _diagnosis(subject, error)
    if any(array.is_deleted() for array in arrays):
        subject = _sparing(subject, spare)
    try:
        second = subject.fn(*subject.examples)
    except Exception as error:
        fault = errors.failure("It works on its example once, and then raises", error)
    else:
        difference = in_types(second, first, "result") or in_values(second, first, coarsest(first), 0)
        if difference is None:
            return Called(subject, first)
        fault = mismatch(difference, _UNSTEADY)
    return replace(fault, cause=FUNCTION, evidence="it is not pure, which JAX requires", is_fatal=True)


def on_arrays(specimen: Specimen) -> Result:
    """Every composition is held against calls on rebuilt trees of JAX arrays, so those have to be right."""
    subject = specimen.subject

    def run(nudge: int | None = None) -> Any:
        names = specimen.names(nudge)
        return subject.f(*(names[name] for name in subject.live))

    try:
        difference = differs(traceable(specimen.result), run(), run, specimen)
    except Exception as error:
        fault = errors.failure(f"{_REBUILT} it raises", error)
    else:
        if difference is None:
            return Result(PASSED)
        difference = replace(difference, expected=difference.actual, actual=difference.expected)
        fault = mismatch(
            difference, _REBUILT + " `{path}` is {actual}, and with the example itself {expected}."
        )
    code = f"f(*jax.tree_util.tree_map(jnp.asarray, ({', '.join(subject.live)},)))"
    return replace(fault, code=code, cause=FUNCTION, signature="")


def _diagnosis(subject: Subject, error: Exception) -> Result:
    """A function with a `jit` or a branch of its own shows its faults already here."""
    fault = errors.failure("It fails on its own example arguments, with no transformation:", error)
    nested = [x for each in subject.arguments for x in each.leaves if is_scalar(x.value) and x.key]
    hint = None
    if nested and errors.is_about_trees(error):
        hint = scalars.explanation(subject, nested)
    elif re.search(r"dtype|equal .*types", str(error)):
        hint = state.dtype_at_fault(subject)
    return replace(
        fault,
        message=f"{fault.message}\n{hint}" if hint else fault.message,
        code=subject.spelling,
        cause=FUNCTION,
        evidence="it does not work on these arguments, so nothing else was checked",
        is_fatal=True,
    )


def _sparing(subject: Subject, spare: dict[int, Any]) -> Subject:
    """For a function that donates its arguments. `spare` was copied before the first call."""

    def copying(*args: Any) -> Any:
        return subject.fn(*tree_map(lambda x: jnp.copy(x) if isinstance(x, jax.Array) else x, args))

    return replace(subject.with_leaves(lambda leaf: spare.get(id(leaf), leaf)), fn=copying)
