"""Answers the questions of `oracle/call_test.py` about a call of one of JAX's functions in a context."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, Callable

import jax
import jax.numpy as jnp
import numpy as np

from ..calls.context import Context
from ..calls.text import Facts
from ..reference import expected as references
from ..reference.compare import Leaf, difference, to_json
from ..reference.subject import Subject
from ..reference.tolerance import Tolerance, eps_of
from ..trees import outline
from .tracing import symptom

_SMALL = 60  # equations, up to which a call under `jit` is really compiled


def answer(question: dict[str, Any]) -> dict[str, Any]:
    try:
        subject = _subject(question)
    except ImportError as error:  # this JAX lacks the function's module
        return {"undefined": symptom(error)}
    with np.errstate(all="ignore"):
        return _ANSWERS[question["wants"]](subject, Context.from_json(question["context"]))


def _types(subject: Subject, context: Context) -> dict[str, Any]:
    try:
        trace = subject.trace(context)
    except Exception as error:
        return {"symptom": symptom(error)}
    avals = trace.jaxpr.out_avals
    is_array = trace.structure.num_nodes == 1 == len(avals)
    return {
        "gives": [str(x.dtype) for x in avals],
        "rank": avals[0].ndim if is_array else None,
        "size": trace.size,
    }


def _result(subject: Subject, context: Context) -> dict[str, Any]:
    try:
        return {"leaves": {path: to_json(leaf) for path, leaf in _leaves(subject, context).items()}}
    except Exception as error:
        return {"symptom": symptom(error)}


def _preview(subject: Subject, context: Context) -> dict[str, Any]:
    """Its result, with a `symptom` if that looks wrong, which is only a reason to really run it."""
    try:
        got = _leaves(subject, context)
    except Exception as error:
        return {"symptom": symptom(error)}
    result = {"leaves": {path: to_json(leaf) for path, leaf in got.items()}}
    try:
        expected = references.expected(subject, context, got)
    except Exception:
        return {**result, "is_judged": False}
    if len(got) != len(expected.leaves):
        return {**result, "symptom": "tree"}
    if found := difference(got, expected):
        return {**result, "symptom": f"{found.kind} {'nan' in found.actual or 'inf' in found.actual}"}
    return {**result, "is_judged": expected.judges_anything}


def _expected(subject: Subject, context: Context) -> dict[str, Any]:
    try:
        expected = references.expected(subject, context)
        tree = expected.tree if expected.tree is not None else subject.run_cheaply(context)
    except Exception as error:
        return {"undefined": symptom(error)}
    leaves = dict(zip(subject.leaves(tree), map(to_json, expected.leaves.values())))
    return {"outline": outline(tree), "leaves": leaves, "is_right_in_float64": expected.is_right_in_float64}


def _rounding(subject: Subject, context: Context) -> dict[str, Any]:
    try:
        expected = references.unchanged(subject, context)
    except Exception as error:
        return {"undefined": symptom(error)}
    return {"leaves": {path: to_json(leaf) for path, leaf in expected.leaves.items()}}


def _lowering(subject: Subject, context: Context) -> dict[str, Any]:
    try:
        jax.jit(subject.function(context)).lower(*subject.arguments(context))
    except Exception as error:
        return {"symptom": symptom(error)}
    return {}


_ANSWERS = {each.__name__[1:]: each for each in (_types, _result, _preview, _expected, _rounding, _lowering)}


def _leaves(subject: Subject, context: Context) -> dict[str, Leaf]:
    trace = subject.trace(context)
    is_compiled = context.kinds[:1] == ("jit",) and trace.size <= _SMALL
    leaves = subject.leaves(subject.run(context) if is_compiled else subject.run_uncompiled(context))
    return {
        path: replace(leaf, is_weak=x.weak_type)
        for (path, leaf), x in zip(leaves.items(), trace.jaxpr.out_avals)
    }


def _subject(question: dict[str, Any]) -> Subject:
    values = {name: _array(literal, dtype) for name, dtype, literal in question["arguments"]}
    names, traces = _defined(question["imports"], question["function"])
    dtypes = [*question["dtypes"], *(dtype for _, dtype, _ in question["arguments"])]
    eps = max(map(eps_of, dtypes))
    is_elementwise = not any(each.shape for each in values.values())
    return Subject(
        names,
        values,
        Facts(**question["facts"]),
        Tolerance.of_jax_function(eps, "float16" in dtypes, question["unit"], is_elementwise),
        widens=not question["by_bits"],
        surrogate=question["surrogate"] or (question["by_bits"] and eps > eps_of("float64")),
        independent=_on_numpy(question["function"]) if question["like_numpy"] else None,
        traces=traces,
    )


@lru_cache(maxsize=8)
def _defined(imports: str, function: str) -> tuple[dict[str, Any], dict[Any, Any]]:
    """Its names, and a place for its traces."""
    names: dict[str, Any] = {"jax": jax, "jnp": jnp, "np": np}
    exec(f"{imports}\n{function}", names)
    return names, {}


@lru_cache(maxsize=8)
def _on_numpy(function: str) -> Callable[..., Any]:
    """It raises where NumPy or SciPy lacks the function or one of its options, or SciPy is not installed."""
    stand_in = SimpleNamespace(tree_util=jax.tree_util)
    try:
        import scipy
    except ImportError:
        pass
    else:
        stand_in.scipy = scipy
    names: dict[str, Any] = {"jnp": np, "np": np, "jax": stand_in}
    exec(function, names)
    found: Callable[..., Any] = names["f"]
    return found


@lru_cache(maxsize=256)
def _array(literal: str, dtype: str) -> Any:
    return np.asarray(ast.literal_eval(literal), jnp.dtype(dtype))
