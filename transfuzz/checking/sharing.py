"""Checks what a batch shares: a result that no example has a part in, and a mesh of devices."""

from __future__ import annotations

import re
import textwrap
from dataclasses import replace
from functools import partial
from typing import Any

import jax

from ..calls import text
from ..calls.context import INNER, Context
from ..reference.leaves import leaves
from ..reference.subject import Subject
from . import raised_errors
from .against_loops import against_loops
from .analysis import Analysis
from .function import traceable
from .results import FAILED, FUNCTION, NOT_APPLICABLE, PASSED, Result

_MESH = """\
count, P = min(jax.device_count(), 2), jax.sharding.PartitionSpec
mesh = jax.make_mesh((count,), ("batch",), axis_types=(jax.sharding.AxisType.Explicit,))
"""
_BLOCKS = 'return jax.shard_map(jax.vmap({}), in_specs=P("batch"), out_specs=P("batch"))({})'
_ASKS_FOR_TYPES = re.compile(r"(?i)shard|mesh|vary|manual|\bvma\b|@batch|\{(V:)?batch\}")


def unbatched(context: Context, analysis: Analysis) -> Result:
    """A state that is fed back must not gain the batch's axis. `context` is one `vmap`."""
    [layer], subject = context.layers, analysis.subject
    if analysis.jaxpr is None:
        return Result(NOT_APPLICABLE, "It cannot be traced.")
    mapped = [name in layer.chosen for name, value in subject.values.items() for _ in leaves(value)]
    depends, results = _depends(analysis.jaxpr, mapped), leaves(traceable(analysis.result), "result")
    if not (shared := [i for i, does in enumerate(depends) if not does]):
        return Result(PASSED)
    axes, names = [0 if x in layer.chosen else None for x in subject.values], ", ".join(subject.values)
    code = (
        f"shared = lambda {names}: [jax.tree_util.tree_leaves(f({names}))[i] for i in {shared}]\n"
        f"result = jax.vmap(shared, {tuple(axes)}, None)({', '.join(text.operands(context, subject.facts))})"
    )
    try:
        subject.result_of(code)
    except Exception as error:
        if "out_axes" not in str(error):
            return Result(NOT_APPLICABLE, "The `vmap` raises.")
        among = ", ".join(f"`{results[i].name}`" for i in shared)
        fault = raised_errors.failure(f"No mapped argument goes into {among}, yet with out_axes=None", error)
        cause = FUNCTION if not analysis.anatomy.is_all_jax else None
        return replace(fault, code=analysis.shown(code), cause=cause, evidence="", signature="batched")
    return Result(PASSED)


def _depends(closed: Any, marked: list[bool]) -> list[bool]:
    """Whether each output may depend on a marked input."""
    jaxpr = getattr(closed, "jaxpr", closed)
    reached = {id(var) for var, is_marked in zip(jaxpr.invars, marked) if is_marked}
    for equation in jaxpr.eqns:
        given = [id(var) in reached for var in equation.invars]
        is_call = re.fullmatch(r"p?jit|custom_(jvp|vjp|vmap)_call", equation.primitive.name)
        inner = next(filter(None, map(equation.params.get, ("jaxpr", "call_jaxpr", "call"))), None)
        outputs = _depends(inner, given) if is_call and inner else [any(given)] * len(equation.outvars)
        reached.update(id(var) for var, does in zip(equation.outvars, outputs) if does)
        refs = (var for var in equation.invars if hasattr(var.aval, "inner_aval"))
        reached.update(map(id, refs) if any(given) else ())  # it may write to them
    return [id(var) in reached for var in jaxpr.outvars]


def on_a_mesh(context: Context, analysis: Analysis, *, by_blocks: bool) -> Result:
    """The innermost layer is a `vmap`, whose examples lie on different devices if there are several.

    JAX may ask a function to say how its new values are sharded, or vary. It must not ask that only of the
    function's derivative.
    """
    if not (hasattr(jax, "set_mesh") and hasattr(jax, "shard_map")):
        return Result(NOT_APPLICABLE, "This JAX has no explicit meshes.")
    alone = Context(context.layers[-1:])
    if context != alone and (plain := on_a_mesh(alone, analysis, by_blocks=by_blocks)).status != PASSED:
        return plain if plain.status == NOT_APPLICABLE else Result(NOT_APPLICABLE, "It fails on a mesh.")
    code = _code(context, analysis.subject, by_blocks)
    unsharded = partial(Subject.run_cheaply, context=context)
    result = against_loops(partial(Subject.result_of, code=code), unsharded, analysis.subject)
    if result.status != FAILED:
        return result
    is_own = bool(analysis.anatomy.rules) and context != alone
    if result.path is None and not is_own and _ASKS_FOR_TYPES.search(result.actual or ""):
        why = textwrap.shorten(result.actual or "", 160)
        return Result(NOT_APPLICABLE, f"On a mesh, JAX wants it to state some types: {why}")
    return replace(result, code=analysis.shown(code))


def _code(context: Context, subject: Subject, by_blocks: bool) -> str:
    *outer, mapped = context.layers
    body = _BLOCKS.format(INNER, ", ".join(subject.facts.names)) * by_blocks
    definitions = text.definitions(Context((*outer, replace(mapped, body=body))), subject.facts)
    stacked = ", ".join(text.operands(context, subject.facts))
    call = f'jax.jit({text.outermost(context)})(*jax.device_put([{stacked}], P("batch")))'
    return f"{_MESH}{definitions}with jax.set_mesh(mesh):\n    result = {call}"
