"""Runs a trial without compiling it: JAX traces it, and its jaxpr is evaluated here.

XLA takes ten times as long to compile a trial as JAX takes to trace it. So NumPy does the primitives that it
can, and XLA the others, one by one, of which most are in its cache.
"""

from __future__ import annotations

import importlib
import inspect
import re
from functools import lru_cache, partial
from typing import Any, Callable

import jax
import jax.numpy as jnp
import jax.scipy
import numpy as np

from .on_numpy import NOT_ON_INTEGERS, ON_NUMPY
from .question import Array, Question

Step = Callable[..., Any]  # from a primitive's operands to its results

_NAMES = {"jax": jax, "jnp": jnp, "lax": jax.lax, "np": np}
_CALLS = {"jit", "pjit", "closed_call", "custom_jvp_call", "custom_vjp_call", "remat2", "checkpoint"}
_BY_ELEMENT = set(
    """
    acos acosh asin asinh atan atan2 atanh bessel_i0e bessel_i1e cbrt cos cosh digamma div erf erf_inv erfc
    exp exp2 expm1 igamma igamma_grad_a igammac lgamma log log1p logistic nextafter polygamma pow
    regularized_incomplete_beta rem round rsqrt shift_left shift_right_arithmetic shift_right_logical sign sin
    sinh sqrt tan tanh zeta
    """.split()  # noqa: SIM905
)
_SMALL = 60  # equations, up to which a trial under `jit` is really compiled
_COSTS = {"while": 60, "scan": 60, "random_gamma": 200, "custom_linear_solve": 40, "random_bits": 40}
_PADDED = 64  # elements
_REMEMBERED = 16
_traces: dict[Any, Step] = {}

# Loops and random bits compile four times as fast.
_has_options = "compiler_options" in inspect.signature(jax.jit).parameters
quickly_jitted = partial(
    jax.jit, **{"compiler_options": {"xla_backend_optimization_level": 0}} if _has_options else {}
)


@lru_cache(maxsize=_REMEMBERED)
def function_of(text: str) -> Any:
    for module in re.findall(r"\bjax\.(?:experimental\.\w+|ad_checkpoint)", text):
        importlib.import_module(module)
    return eval(text, dict(_NAMES))


def as_function(question: Question) -> Step:
    """Of its operands."""
    names, f = [name for name, _, _ in question.operands], function_of(question.function)
    return lambda *values: question.execute({**_NAMES, "f": f, **dict(zip(names, values))})


def run(question: Question, arrays: dict[str, Array]) -> Any:
    trial = as_function(question)
    key = question.function, question.text, *((x.dtype, x.shape) for x in arrays.values())
    if key not in _traces:
        if len(_traces) >= _REMEMBERED:
            del _traces[next(iter(_traces))]
        jaxpr = jax.make_jaxpr(trial)(*arrays.values())
        if question.is_compiled and size(jaxpr) <= _SMALL:
            _traces[key] = trial
        else:
            _traces[key] = (
                quickly_jitted(trial) if jaxpr.effects or "_ref" in question.function else _evaluator(jaxpr)
            )
    return _traces[key](*arrays.values())


def size(closed: Any) -> int:
    """Its equations. One that XLA is slow to compile counts as many."""
    eqns = getattr(closed, "jaxpr", closed).eqns
    inner = (each for eqn in eqns for each in eqn.params.values() if hasattr(each, "eqns"))
    return sum(_COSTS.get(eqn.primitive.name, 1) for eqn in eqns) + sum(map(size, inner))


@lru_cache(maxsize=256)
def _evaluator(closed: Any) -> Step:
    jaxpr = getattr(closed, "jaxpr", closed)
    start = dict(zip(map(id, jaxpr.constvars), getattr(closed, "consts", ())))
    atoms = [*jaxpr.outvars, *(atom for eqn in jaxpr.eqns for atom in eqn.invars)]
    start.update((id(x), np.asarray(x.val).astype(x.aval.dtype)) for x in atoms if hasattr(x, "val"))
    steps = [(_step(eqn), list(map(id, eqn.invars)), list(map(id, eqn.outvars))) for eqn in jaxpr.eqns]

    def evaluate(*arguments: Any) -> list[Any]:
        values = {**start, **dict(zip(map(id, jaxpr.invars), arguments))}
        for step, operands, results in steps:
            values.update(zip(results, step(*map(values.__getitem__, operands))))
        return [values[id(each)] for each in jaxpr.outvars]

    return evaluate


def _step(eqn: Any) -> Step:
    primitive, params = eqn.primitive, eqn.params
    if primitive.name in _CALLS:
        return _evaluator(params.get("jaxpr") or params["call_jaxpr"])
    if primitive.name == "cond":
        return lambda index, *operands: _evaluator(params["branches"][int(index)])(*operands)
    takes, gives = ([each.aval for each in atoms] for atoms in (eqn.invars, eqn.outvars))
    if not all(isinstance(each.dtype, np.dtype) for each in takes + gives):  # there are keys
        f = _on_xla(primitive, tuple(params.items()))
    elif primitive.name in ON_NUMPY and (
        primitive.name not in NOT_ON_INTEGERS or takes[0].dtype.kind in "fcV"
    ):
        f = partial(ON_NUMPY[primitive.name], **params)
    elif primitive.name in _BY_ELEMENT and gives[0].size <= _PADDED:
        f = partial(_padded, _on_xla(primitive, tuple(params.items())), gives[0].shape)
    else:
        f = _on_xla(primitive, tuple(params.items()))
    dtypes = [each.dtype if isinstance(each.dtype, np.dtype) else None for each in gives]

    def step(*operands: Any) -> list[Any]:
        results = f(*operands) if primitive.multiple_results else [f(*operands)]
        return [x if dtype is None else np.asarray(x).astype(dtype) for x, dtype in zip(results, dtypes)]

    return step


@lru_cache(maxsize=2048)
def _on_xla(primitive: Any, params: tuple[Any, ...]) -> Step:
    jitted: Step = quickly_jitted(lambda *operands: primitive.bind(*operands, **dict(params)))
    return jitted


def _padded(f: Step, shape: tuple[int, ...], *operands: Array) -> Array:
    """So that one executable serves all shapes."""
    if not shape:
        return f(*operands)
    return np.resize(f(*(np.resize(np.broadcast_to(x, shape), _PADDED) for x in operands)), shape)
