"""Changes to a program that take the trigger of a bug away, and leave its ops and its constructs.

Taking away a whole op or construct would cure any bug in it, and so show nothing.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import Enum
from functools import reduce
from typing import Any

from msgspec import structs

from transfuzz.calls.call import Call
from transfuzz.constructs.collectives import Collective
from transfuzz.constructs.custom_rules import Custom, CustomVjp
from transfuzz.constructs.effects import Callback, Checkify
from transfuzz.constructs.jit import Jit, compiled_with
from transfuzz.constructs.loops import WhileLoop
from transfuzz.constructs.shard_map import BlockMap, Vary
from transfuzz.constructs.vmap import Vmap
from transfuzz.ops.apply import Apply
from transfuzz.ops.callee import Callee
from transfuzz.ops.operands import DOMAINS
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.mesh import MeshAxis, Spec
from transfuzz.program.names import Packing
from transfuzz.program.nodes import Node
from transfuzz.program.syntax import Program
from transfuzz.program.types import Fill, Origin, Type

ORDINARY_POINT, NOTHING_SHARDED, NO_CHECK_VMA = "ordinary point", "nothing sharded", "no check_vma"
WITHOUT_PASS = "without the pass "  # and then the name of one of XLA's

Change = Callable[[Any], Any]  # of any part of a program


def _swapping(swaps: Mapping[Any, Any]) -> Change:
    return lambda part: swaps.get(part, part) if isinstance(part, Enum) else part


def _setting(kind: type, **fields: Any) -> Change:
    return lambda part: replace(part, **fields) if isinstance(part, kind) else part  # type: ignore[type-var]


def _all(*changes: Change) -> Change:
    return lambda part: reduce(lambda changed, change: change(changed), changes, part)


def _without_spmd(part: Any) -> Any:
    return replace(part, over=(), spmd=False) if isinstance(part, Vmap) and part.spmd else part


def _summed_at_once(part: Any) -> Any:
    """In place of a sum that is left pending."""
    if isinstance(part, Vary) and part.unreduced:
        return Collective(name=part.name, op="psum", operand=part.operand, axes=part.unreduced)
    return part


def _resizing(resize: Callable[[int], int]) -> Change:
    """Shapes must agree with one another, so all change in the same way."""

    def change(part: Any) -> Any:
        if isinstance(part, Type | Apply) and part.shape:
            return replace(part, shape=tuple(map(resize, part.shape)))
        return part.with_lengths(resize) if isinstance(part, Node) else part

    return change


def _respelling(operand: str, spelling: str) -> Change:
    """Of a function of the catalogue."""

    def change(part: Any) -> Any:
        if isinstance(part, Callee):  # a walk does not enter it
            return structs.replace(part, call=change(part.call))
        if not isinstance(part, Call):
            return part
        return structs.replace(part, expression=re.sub(rf'(?<![."\w]){operand}\b', spelling, part.expression))

    return change


def _with_custom_vjp3(part: Any) -> Any:
    return replace(part, flags=(*part.flags, "jax_custom_vjp3=True")) if isinstance(part, Program) else part


REWRITES: dict[str, Change] = {
    "no zeros": _swapping({Fill.ZEROS: Fill.POSITIVE}),
    "no tiny numbers": _swapping({Fill.TINY: Fill.MIXED}),
    "no wide numbers": _swapping({Fill.WIDE: Fill.MIXED}),
    ORDINARY_POINT: lambda part: part,  # a program has no special numbers; `CallTest` moves its own
    "symmetric operand": _respelling("L", DOMAINS["S"].spelling.format("L")),
    "regular matrix": _respelling("Z", "(Z + 5 * jnp.eye(Z.shape[-1], dtype=Z.dtype))"),
    "JAX arrays": _swapping({Origin.NUMPY: Origin.JAX, Origin.PYTHON: Origin.JAX}),
    "no empty axis": _resizing(lambda size: size or 2),
    "small arrays": _resizing(lambda size: size if size <= 16 else 5),
    "no mesh": _setting(Program, mesh=None),
    "no flags": _setting(Program, flags=()),
    "float32": _setting(Program, x64=False),
    "no registered class": _swapping({Packing.PARTIAL: Packing.PLAIN}),
    "no donation": _setting(Jit, donates=False),
    "no update in place": _setting(WhileLoop, in_place=False),
    "nothing reduced": _all(_setting(Spec, reduced=(), unreduced=()), _summed_at_once),
    NOTHING_SHARDED: _all(_setting(Spec, dims=()), _setting(Vmap, over=(), spmd=False)),
    "all axes explicit": _setting(MeshAxis, explicit=True),
    "no spmd_axis_name": _without_spmd,
    "unordered callbacks": _setting(Callback, ordered=False),
    "no hijax type": _setting(Construct, boxed=False),
    "only its own checks": _setting(Checkify, all_checks=False),
    NO_CHECK_VMA: _setting(BlockMap, check_vma=False),
    "no symbolic_zeros": _setting(Custom, symbolic_zeros=False),
    "no optimize_remat": _setting(CustomVjp, optimize_remat=False),
    "unmarked rules": _setting(Custom, mark=None, gain=None),
    "with jax_custom_vjp3": _with_custom_vjp3,
}


def rewritten(program: Program, name: str) -> Program:
    if name.startswith(WITHOUT_PASS):
        return compiled_with(program, xla_disable_hlo_passes=name.removeprefix(WITHOUT_PASS))
    return walk.rewrite(program, REWRITES[name])
