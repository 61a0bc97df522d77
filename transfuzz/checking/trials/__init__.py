"""What is right for a trial of the sweep, and a cheap look at whether JAX gives that.

The references use JAX's plain call and nothing else of it: NumPy's or SciPy's function for a value, a loop
for `vmap`, and finite differences in float64 for a derivative.
"""

from __future__ import annotations

from typing import Any

import jax
import numpy as np

from .. import raised_errors
from .expectation import Expectation, Reference
from .question import Question, flat
from .running import as_function, function_of, run, size


def answer(request: dict[str, Any]) -> dict[str, Any]:
    wanted = {"types": _types, "look": _look, "expectation": _expectation, "lowering": _lowering}[
        request["wants"]
    ]
    with np.errstate(all="ignore"):
        return wanted(Question(**request["trial"]))


def _types(question: Question) -> dict[str, Any]:
    """Of the plain call."""
    try:
        jaxpr, result = jax.make_jaxpr(function_of(question.function), return_shape=True)(
            *question.arrays().values()
        )
    except Exception as error:
        return {"refused": raised_errors.gist(error)}
    leaves = jax.tree_util.tree_leaves(result)
    return {
        "gives": [str(leaf.dtype) for leaf in leaves],
        "ranks": [len(leaf.shape) for leaf in leaves],
        "is_array": hasattr(result, "shape"),
        "size": size(jaxpr),
    }


def _look(question: Question) -> dict[str, Any]:
    """What looks wrong here is only a reason to really run it."""
    try:
        leaves = jax.tree_util.tree_leaves(run(question, question.arrays()))
    except Exception:
        return {"looks": "wrong"}
    if [str(leaf.dtype) for leaf in leaves] != question.gives:
        return {"looks": "wrong"}
    reference, got = Reference(question), flat(leaves)
    if reference.roughly_admits(got):
        return {"looks": "right"}
    expectation = reference.expectation(got)
    if expectation is None or not np.isfinite(expectation.tolerance).any():
        return {"looks": "unjudged"}
    return {"looks": "right" if expectation.admits(got) else "wrong"}


def _lowering(question: Question) -> dict[str, Any]:
    try:
        jax.jit(as_function(question)).lower(*question.arrays().values())
    except Exception as error:
        return {"refused": raised_errors.gist(error)}
    return {}


def _expectation(question: Question) -> dict[str, Any]:
    expectation: Expectation | None = Reference(question).expectation() if question.gives else None
    if expectation is None:
        return {"undefined": "the plain call fails"}
    return {
        "outline": repr(jax.tree_util.tree_map(lambda _: 0, expectation.tree)),
        "shapes": [np.shape(leaf) for leaf in jax.tree_util.tree_leaves(expectation.tree)],
        "real": expectation.values.real.tolist(),
        "imaginary": expectation.values.imag.tolist(),
        "tolerance": expectation.tolerance.tolist(),
        "is_right_in_float64": expectation.is_right_in_float64,
    }
