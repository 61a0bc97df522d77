"""What often decides a bug, and the nesting does not show. Findings are told apart and matched by it."""

from collections.abc import Iterator
from dataclasses import fields

from transfuzz.anatomy.coverage import adjectives
from transfuzz.ops.apply import Apply
from transfuzz.ops.meanings.groups import BASIC, OPS
from transfuzz.ops.operands import DTYPE_TRAITS
from transfuzz.ops.table import CATALOGUE
from transfuzz.program import walk
from transfuzz.program.construct import CONSTRUCTS, Construct
from transfuzz.program.flags import all_flags
from transfuzz.program.known import Values
from transfuzz.program.names import Packing
from transfuzz.program.syntax import Program, Statement
from transfuzz.program.typecheck import describe
from transfuzz.program.types import DType

ON_A_MESH, OUT_SHARDING = "call on a mesh", "out_sharding"
_LARGE = 1000  # elements
_DTYPES = {dtype: dtype.value for dtype in DType if dtype not in (DType.BOOL, DType.INT, DType.FLOAT)}
_COMMON_OPS = {op.name for op in BASIC} - {"as_int"}


def all_traits() -> set[str]:
    found = {*_DTYPES.values(), *OPS, *all_flags(), "empty array", "large array", "registered class"}
    found.update(CATALOGUE, DTYPE_TRAITS, [ON_A_MESH, OUT_SHARDING])
    for kind in CONSTRUCTS.values():
        found.update(kind.more_traits, (each.metadata.get("trait", "") for each in fields(kind)))
    return found - _COMMON_OPS - {""}


def traits(program: Program) -> frozenset[str]:
    values = describe(program).values
    types = {value.type for value in values.values()}
    found = {*program.flags, *(_DTYPES[type.dtype] for type in types if type.dtype in _DTYPES)}
    found.update(
        "empty array" if not type.size else "large array" for type in types if not 0 < type.size < _LARGE
    )
    found.update({node.op_name for node in walk.find(Statement, program)} - _COMMON_OPS - {""})
    found.update(OUT_SHARDING for node in walk.find(Apply, program) if node.out_sharding is not None)
    for node in walk.find(Construct, program):
        found.update(
            trait for name, trait in walk.marks(node, "trait").items() if trait and getattr(node, name)
        )
        found.update({*node.traits(values)} & {*node.more_traits})
        found.update(["registered class"] if Packing.PARTIAL in (node.takes, node.returns) else [])
    if "bare_callback" in found:  # the same function, without a `vmap_method`
        found.add("pure_callback")
    return frozenset(found)


INTEGER_ENDS = "integer argument", "integer output"


def of_a_rule(node: Construct, values: Values) -> Iterator[str]:
    """For a construct with a derivative rule, which has to allow for integers and for what it closes over."""
    ends = [arg.value.id for arg in walk.arguments(node)], walk.defined(node)
    for trait, ids in zip(INTEGER_ENDS, ends, strict=True):
        yield from (trait for i in ids if not values[i].type.is_inexact)
    for value in (values[i] for i in node.held):
        yield from (f"{node.keyword} closes over {word}" for word in adjectives(value))
        if value.owners and not value.type.is_inexact:  # or integer, which is hoisted no more than a bool
            yield f"{node.keyword} closes over traced bool"
