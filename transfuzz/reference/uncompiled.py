"""Runs a function again and again without compiling it whole: JAX traces it, and its jaxpr is evaluated here.

XLA takes ten times as long to compile a small function as JAX takes to trace it. Single primitives recur from
one function to the next, so each is lowered once, by JAX's own rule for its dtype, and kept.
"""

from __future__ import annotations

import inspect
import math
import operator
from functools import cached_property, lru_cache, partial
from typing import Any, Callable

import jax
import numpy as np
from jax.tree_util import tree_flatten

from . import interpreter
from .compare import Array
from .jaxprs import coarsest_eps, size

Step = Callable[..., Any]  # from a primitive's operands to the list of its results

_CALLS = {
    "jit",
    "pjit",
    "closed_call",
    "eval_jaxpr",
    "custom_jvp_call",
    "custom_vjp_call",
    "remat2",
    "checkpoint",
}
# Padding lets one lowering serve all shapes of these. The interpreter rounds the first kind as XLA does.
_EXACT = set(
    """
    abs add add_any and ceil clamp complex conj convert_element_type copy eq floor ge gt imag integer_pow
    is_finite le lt max min mul ne neg not or real select_n square stop_gradient sub xor
    """.split()  # noqa: SIM905
)
_BY_ELEMENT = _EXACT | set(
    """
    acos acosh asin asinh atan atan2 atanh bessel_i0e bessel_i1e cbrt cos cosh digamma div erf erf_inv erfc
    exp exp2 expm1 igamma igamma_grad_a igammac lgamma log log1p logistic nextafter polygamma pow
    regularized_incomplete_beta rem round rsqrt shift_left shift_right_arithmetic shift_right_logical sign sin
    sinh sqrt tan tanh zeta
    """.split()  # noqa: SIM905
)
# A reference need not try JAX's lowerings, and NumPy takes a tenth of the time for these.
_ON_NUMPY: dict[str, Step] = {
    **{
        name: getattr(operator, name)
        for name in ("add", "sub", "mul", "neg", "eq", "ne", "ge", "gt", "le", "lt")
    },
    "add_any": np.add,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "not": np.invert,
    "div": np.divide,
    "select_n": lambda which, *cases: np.choose(np.asarray(which, int), cases),
}
# These come in too many shapes to compile each.
_INTERPRETED = set(
    """
    broadcast_in_dim concatenate dot_general dynamic_slice dynamic_update_slice iota pad reduce_and
    reduce_max reduce_min reduce_or reduce_sum reshape rev slice split squeeze stack stage transpose unstack
    """.split()  # noqa: SIM905
)
_FEW, _MANY = 16, 512  # elements, to which arrays are padded

# Loops and random bits compile four times as fast.
_has_options = "compiler_options" in inspect.signature(jax.jit).parameters
_quickly_jitted = partial(
    jax.jit, **{"compiler_options": {"xla_backend_optimization_level": 0}} if _has_options else {}
)


class Trace:
    """Of a function, on arguments like these. It takes their leaves, and gives those of its result."""

    def __init__(self, f: Callable[..., Any], arguments: Any, *, is_reference: bool = False) -> None:
        leaves, structure = tree_flatten(arguments)

        def flat(*traced: Any) -> list[Any]:
            results, self.structure = tree_flatten(f(*structure.unflatten(traced)))
            return list(results)

        self.jaxpr = jax.make_jaxpr(flat)(*leaves)
        self._calls, self._is_reference = 0, is_reference

    @cached_property
    def size(self) -> int:
        return size(self.jaxpr)

    @cached_property
    def eps(self) -> float:
        return coarsest_eps(self.jaxpr)

    def __call__(self, *leaves: Any) -> list[Any]:
        """It is compiled after all, once its calls have cost about as much as that."""
        self._calls += 1
        is_hot = (self._calls - (16 if self._is_reference else 8)) * self.size > 300
        if is_hot or not _is_plain(self.jaxpr):
            return list(self._compiled(*leaves))
        return list(_evaluator(self.jaxpr, self._is_reference)(*leaves))

    @cached_property
    def _compiled(self) -> Step:
        jitted: Step = _quickly_jitted(partial(jax.core.eval_jaxpr, self.jaxpr.jaxpr, self.jaxpr.consts))
        return jitted


@lru_cache(maxsize=1024)
def _is_plain(closed: Any) -> bool:
    """Whether its equations can run one by one: it has no effects, and only arrays pass between them."""
    outputs = (out.aval for equation in closed.eqns for out in equation.outvars)
    return not closed.effects and all(type(aval).__name__ == "ShapedArray" for aval in outputs)


@lru_cache(maxsize=1024)
def _evaluator(closed: Any, is_reference: bool) -> Step:
    jaxpr = getattr(closed, "jaxpr", closed)
    start = dict(zip(map(id, jaxpr.constvars), getattr(closed, "consts", ())))
    atoms = [*jaxpr.outvars, *(atom for eqn in jaxpr.eqns for atom in eqn.invars)]
    start.update((id(x), np.asarray(x.val).astype(x.aval.dtype)) for x in atoms if hasattr(x, "val"))
    steps = [
        (step_of(eqn, is_reference), list(map(id, eqn.invars)), list(map(id, eqn.outvars)))
        for eqn in jaxpr.eqns
    ]

    def evaluate(*arguments: Any) -> list[Any]:
        values = {**start, **dict(zip(map(id, jaxpr.invars), arguments))}
        for step, operands, results in steps:
            values.update(zip(results, step(*map(values.__getitem__, operands))))
        return [values[id(each)] for each in jaxpr.outvars]

    return evaluate


def step_of(eqn: Any, is_reference: bool) -> Step:
    """What runs one equation."""
    name, params = eqn.primitive.name, eqn.params
    if name in _CALLS and _is_plain(inner := params.get("jaxpr") or params["call_jaxpr"]):
        return _evaluator(inner, is_reference)
    if name == "cond" and not params.get("branches_platforms") and all(map(_is_plain, params["branches"])):
        return lambda index, *operands: _evaluator(params["branches"][int(index)], is_reference)(*operands)
    takes, gives = (tuple(each.aval for each in atoms) for atoms in (eqn.invars, eqn.outvars))
    if is_reference and name in _ON_NUMPY and all(x.dtype in ("float64", "bool") for x in takes + gives):
        return lambda *operands: [_ON_NUMPY[name](*operands)]
    key = eqn.primitive, tuple(params.items())
    if any(isinstance(each, (list, dict)) for each in params.values()):  # so it cannot be kept
        return _bound(*key)
    if not gives or not all(interpreter.is_plain(each, _MANY) for each in takes + gives):
        return _on_xla(*key)
    f, count = _on_xla(*key), _FEW if gives[0].size <= _FEW else _MANY
    if name in _EXACT and count == _FEW and interpreter.exists():
        f = _interpreted(*key, tuple(jax.ShapeDtypeStruct((count,), each.dtype) for each in takes))
    elif name in _INTERPRETED and interpreter.exists():
        f = _interpreted(*key, tuple(jax.ShapeDtypeStruct(each.shape, each.dtype) for each in takes))
    if name in _BY_ELEMENT:
        f = partial(_padded, f, gives[0].shape, count)
    dtypes = [each.dtype for each in takes]
    return lambda *operands: f(*map(np.asarray, operands, dtypes))


def _bound(primitive: Any, params: tuple[Any, ...]) -> Step:
    def bind(*operands: Any) -> Any:
        results = primitive.bind(*operands, **dict(params))
        return results if primitive.multiple_results else [results]

    return bind


@lru_cache(maxsize=2048)
def _on_xla(primitive: Any, params: tuple[Any, ...]) -> Step:
    jitted: Step = _quickly_jitted(_bound(primitive, params))
    return jitted


@lru_cache(maxsize=4096)
def _interpreted(primitive: Any, params: tuple[Any, ...], types: tuple[Any, ...]) -> Step:
    return interpreter.Interpreted(_bound(primitive, params), types)


def _padded(f: Step, shape: tuple[int, ...], length: int, *operands: Array) -> list[Array]:
    count = math.prod(shape)
    padded = [np.full(length, x.flat[0]) for x in operands]
    for whole, x in zip(padded, operands):
        whole[:count].reshape(shape)[...] = x
    return [np.asarray(f(*padded)[0])[:count].reshape(shape)]
