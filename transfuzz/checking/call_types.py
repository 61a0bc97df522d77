"""Asks JAX what a function takes, gives and refuses, so that programs can call it."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from typing import Any, Callable

import jax
import numpy as np
from jax.tree_util import tree_leaves

from ..calls.context import Context, Layer
from ..reference.leaves import dtype_of, is_array, is_float, is_key, is_traceable, numbers
from ..reference.probes import floats
from . import example, raised_errors
from .analysis import Analysis
from .declarations import Misuse, Options
from .function import Function, is_symmetric
from .results import Result

_SKIPS = {"vmap": "batching", "jvp": "forward", "grad": "reverse", "second-order": "second-order"}
_SKIPS.update(dict.fromkeys(["jit", "scan", "cond", "checkpoint"], "staging"))


def describe(fn: Callable[..., Any], examples: Sequence[Any], options: Options) -> dict[str, Any]:
    """The fields of `program.opaque.Callee`. Raises `Misuse`."""
    function = Function.of(fn, examples, options)
    if isinstance(called := example.call(function), Result):
        raise Misuse(called.message)
    if called.function.fn is not fn:
        raise Misuse("It donates its arguments. Give a function that passes it copies.")
    analysis = Analysis(function, options, called.result)
    takes, gives = _takes(function, options), _gives(called.result)
    if not takes or not gives:
        raise Misuse("A program can call only a function that takes floats, and gives numbers.")
    digest = hashlib.sha256(b"".join(numbers(x).tobytes() for x in tree_leaves(examples) if is_traceable(x)))
    return {
        "takes": takes,
        "gives": gives,
        "is_flat": all(map(is_traceable, examples)),
        "arity": len(examples),
        "returns_array": is_traceable(called.result),
        "refused": sorted({_SKIPS[name] for name in options.skip if name in _SKIPS} | _refused(analysis)),
        "may_not_end": analysis.may_not_end,
        "eps": analysis.eps,
        "rtol": options.rtol,
        "surrogate": options.surrogate,
        "x64": bool(jax.config.values["jax_enable_x64"]),
        "digest": digest.hexdigest()[:16],
    }


def _takes(function: Function, options: Options) -> list[dict[str, Any]]:
    """The floats that a program may vary. A Python scalar is a setting, unless there is nothing else."""
    bounds, leaves = function.bounds(options), [leaf for each in function.arguments for leaf in each.leaves]
    free = [
        (position, leaf)
        for position, leaf in enumerate(leaves)
        if is_float(leaf.value) and leaf.name not in function.held and np.size(leaf.value)
        if all(each.low < each.high for each in bounds.get(leaf.name, ()))
    ]
    return [
        {
            **_leaf(position, leaf.value),
            "low": max((x.low for x in bounds.get(leaf.name, ()) if math.isfinite(x.low)), default=None),
            "high": min((x.high for x in bounds.get(leaf.name, ()) if math.isfinite(x.high)), default=None),
            "is_positive": bool(np.all(numbers(leaf.value).real > 0)),
            "is_structured": is_symmetric(np.asarray(leaf.value)),
        }
        for position, leaf in [pair for pair in free if is_array(pair[1].value)] or free
    ]


def _gives(result: Any) -> list[dict[str, Any]]:
    leaves = enumerate(tree_leaves(result))
    return [_leaf(i, leaf) for i, leaf in leaves if is_traceable(leaf) and not is_key(leaf) and np.size(leaf)]


def _leaf(position: int, value: Any) -> dict[str, Any]:
    return {"position": position, "dtype": str(dtype_of(value)), "shape": np.shape(value)}


def _refused(analysis: Analysis) -> set[str]:
    """Only what JAX refuses by design. Any other error is for a program to find."""
    subject = analysis.untried
    differentiable = tuple(name for name, value in subject.values.items() if floats(value))

    def refuses(*kinds: str) -> bool:
        context = Context(tuple(Layer(kind, differentiable) for kind in kinds))
        try:
            jax.jit(subject.function(context)).lower(*subject.arguments(context))
        except Exception as error:
            return raised_errors.refusal(error) is not None
        return False

    refused = {_SKIPS[kind] for kind in ("vmap", "jvp", "grad") if refuses(kind)}
    modes = [kind for kind in ("jvp", "grad") if _SKIPS[kind] not in refused]
    return refused | ({"second-order"} if any(refuses(a, b) for a in modes for b in modes) else set())
