"""The plain call, which has to be sound before anything can be held against it."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import tree_leaves, tree_map

from ..calls.context import Context
from ..calls.text import Facts
from ..reference.leaves import is_float, is_scalar, numbers
from ..reference.subject import Subject, coarsest
from ..reference.tolerance import Tolerance
from . import raised_errors, scalars, step_state
from .against_loops import differs, mismatch
from .analysis import Analysis
from .declarations import Misuse
from .function import Function, traceable
from .results import FAILED, FUNCTION, PASSED, Result

_UNSTEADY = "Called twice on its example, it gives {expected} at `{element}`, and then {actual}."
_NOT_FINITE = "On its own example arguments, every float of its result is NaN or infinite."
_UNCHECKED = "it does not work on these arguments, so nothing else was checked"
_REBUILT = "With its arguments rebuilt around JAX arrays, as at any transformation,"


class Called(NamedTuple):
    function: Function  # which can be called again, even if the function donates its arguments
    result: Any


def call(function: Function) -> Called | Result:
    arrays = [leaf for leaf in tree_leaves(function.examples) if isinstance(leaf, jax.Array)]
    spare = {id(array): jnp.copy(array) for array in arrays}
    try:
        first = jax.block_until_ready(function.fn(*function.examples))
    except Misuse:
        raise
    except Exception as error:
        return _diagnosis(function, error)
    if any(array.is_deleted() for array in arrays):
        function = _sparing(function, spare)
    floats = [numbers(leaf) for leaf in tree_leaves(first) if is_float(leaf) and np.size(leaf)]
    if floats and not any(np.isfinite(each).any() for each in floats):
        return Result(
            FAILED, _NOT_FINITE, code=function.spelling, cause=FUNCTION, evidence=_UNCHECKED, is_fatal=True
        )
    try:
        second = function.fn(*function.examples)
    except Exception as error:
        fault = raised_errors.failure("It works on its example once, and then raises", error)
    else:
        still = Subject({}, {}, Facts(()), Tolerance.of_users_function(coarsest(first), 0))
        difference, _ = differs(second, first, lambda _: first, still)
        if difference is None:
            return Called(function, first)
        fault = mismatch(difference, _UNSTEADY)
    return replace(fault, cause=FUNCTION, evidence="it is not pure, which JAX requires", is_fatal=True)


def on_arrays(analysis: Analysis) -> Result:
    """Every composition is held against calls on rebuilt trees of JAX arrays, so those have to be right."""
    function = analysis.function
    subject, run = analysis.subject, partial(Subject.run, context=Context())
    try:
        difference, _ = differs(traceable(analysis.result), run(subject), run, subject)
    except Exception as error:
        fault = raised_errors.failure(f"{_REBUILT} it raises", error)
    else:
        if difference is None:
            return Result(PASSED)
        difference = replace(difference, expected=difference.actual, actual=difference.expected)
        fault = mismatch(
            difference, _REBUILT + " `{element}` is {actual}, and with the example itself {expected}."
        )
    code = f"f(*jax.tree_util.tree_map(jnp.asarray, ({', '.join(function.live)},)))"
    return replace(fault, code=code, cause=FUNCTION, signature="")


def _diagnosis(function: Function, error: Exception) -> Result:
    """A function with a `jit` or a branch of its own shows its faults already here."""
    fault = raised_errors.failure("It fails on its own example arguments, with no transformation:", error)
    nested = [x for each in function.arguments for x in each.leaves if is_scalar(x.value) and x.key]
    hint = None
    if nested and raised_errors.is_about_trees(error):
        hint = scalars.explanation(function, nested)
    elif re.search(r"dtype|equal .*types", str(error)):
        hint = step_state.dtype_at_fault(function)
    return replace(
        fault,
        message=f"{fault.message}\n{hint}" if hint else fault.message,
        code=function.spelling,
        cause=FUNCTION,
        evidence=_UNCHECKED,
        is_fatal=True,
    )


def _sparing(function: Function, spare: dict[int, Any]) -> Function:
    """For a function that donates its arguments. `spare` was copied before the first call."""

    def copying(*args: Any) -> Any:
        return function.fn(*tree_map(lambda x: jnp.copy(x) if isinstance(x, jax.Array) else x, args))

    return replace(function.with_leaves(lambda leaf: spare.get(id(leaf), leaf)), fn=copying)
