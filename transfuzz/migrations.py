"""Makes today's nodes from those that programs of formats 1 and 2 were stored with."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from msgspec import structs

from transfuzz.calls.call import Call, Point
from transfuzz.calls.context import Context, Layer
from transfuzz.constructs.collectives import BATCH
from transfuzz.constructs.devices import PMAP_DEVICES, Pmap
from transfuzz.constructs.scan import Map
from transfuzz.constructs.shard_map import Assembled, BlockMap, Split
from transfuzz.ops.apply import Apply
from transfuzz.ops.callee import Callee
from transfuzz.ops.invoke import Invoke, InvokeOperand, InvokeOutput
from transfuzz.oracle.call_test import NUMBER, CallTest
from transfuzz.program import walk
from transfuzz.program.known import Values
from transfuzz.program.mesh import REPLICATED, Mesh, MeshAxis, Spec
from transfuzz.program.names import Def, Param, Result, Use
from transfuzz.program.syntax import Block, Program, Statement
from transfuzz.program.typecheck import describe


def _trial(call: Call, layers: tuple[Any, ...], point: Point | None, **_: Any) -> CallTest:
    """Its layers named operands by position."""
    names = [each.name for each in call.operands]
    if point:
        names = [NUMBER if call.operands[point.operand].shape else names[point.operand]]

    def layer(old: Any) -> Layer:
        mapped = {name: axis for name, axis in zip(names, old.axes, strict=False) if axis is not None}
        return Layer(old.keyword, (*mapped, *(names[i] for i in old.wrt)), axes=tuple(mapped.values()))

    return CallTest(call, Context(tuple(map(layer, layers))), point)


def _catalogued(name: Def, op: str, call: Call, operands: tuple[Any, ...]) -> Invoke:
    """Its slots counted integer operands too."""
    callee = Callee.of(structs.replace(call, makes_refs="_ref(" in call.expression))
    slots = [leaf.position for leaf in callee.takes]
    moved = tuple(InvokeOperand(slots.index(each.slot), each.by, scales=True) for each in operands)
    return Invoke(callee, moved, (InvokeOutput(0, name),))


# These two need the types of the whole program, so they stand in until `program` replaces them.


@dataclass(frozen=True, kw_only=True)
class _OversizedMap(Map):
    """Its length was added to its `batch_size`."""


@dataclass(frozen=True, kw_only=True)
class _RowOnEachDevice(Pmap):
    """A `shard_map` whose body had one row, without the axis of length 1."""

    check_vma: bool


NODES: dict[str, Callable[..., Any]] = {
    "Trial": _trial,
    "Layer": lambda **parts: (SimpleNamespace if "keyword" in parts else Layer)(**parts),
    "Catalogued": _catalogued,
    "Moved": SimpleNamespace,
    "Operand": InvokeOperand,
    "Given": InvokeOutput,
    "Map": lambda oversized=False, **parts: (_OversizedMap if oversized else Map)(**parts),
    "ShardMap": lambda named, **parts: _RowOnEachDevice(named=True, **parts),
}


def program(stored: Program) -> Program:
    has_shard_map = any(walk.find(_RowOnEachDevice, stored))
    if not has_shard_map and not any(walk.find(_OversizedMap, stored)):
        return stored
    values = describe(stored).values
    ids = itertools.count(max(values) + 1)

    def migrated(node: Any) -> Any:
        if isinstance(node, _OversizedMap):
            length = values[node.args[0].value.id].type.shape[0]
            return node.turned_into(Map, batch_size=node.batch_size and node.batch_size + length)
        return _block_map(node, values, ids) if isinstance(node, _RowOnEachDevice) else node

    mesh = Mesh((MeshAxis(BATCH, PMAP_DEVICES),)) if has_shard_map else stored.mesh
    return replace(walk.rewrite(stored, migrated), mesh=mesh)


def _block_map(node: _RowOnEachDevice, values: Values, ids: Iterator[int]) -> BlockMap:
    def spec(axis: int | None) -> Spec:
        return REPLICATED if axis is None else REPLICATED.with_dim(axis, (BATCH,))

    statements: list[Statement] = []
    args, outputs = [], []
    for arg in node.args:
        args.append(Split(Param(block := next(ids)), arg.value, spec(arg.axis)))
        statements.append(Apply(Def(arg.param.id), "reshape", (Use(block),), values[arg.param.id].type.shape))
    statements += node.body.statements
    for out in node.outputs:
        if out.axis is not None:
            statements.append(
                Apply(Def(block := next(ids)), "expand_dims", (Use(out.value.id),), options=(out.axis,))
            )
        outputs.append(Assembled(out.name, out.value if out.axis is None else Result(block), spec(out.axis)))
    body = Block(tuple(statements))
    return node.turned_into(BlockMap, axes=(BATCH,), args=tuple(args), outputs=tuple(outputs), body=body)
