"""Mutable refs: through which constructs one can be reached, and what an access to it gives."""

from dataclasses import replace

from transfuzz.program import syntax as s
from transfuzz.program import walk
from transfuzz.program.check.bindings import Bindings
from transfuzz.program.refusals import (
    BATCHED_CALLBACK,
    EAGER_REF,
    REF_IN_BRANCH,
    REF_IN_CHECKPOINT,
    REF_ON_ONE_DEVICE,
)
from transfuzz.program.traces import Kind, Nest, Refused, Value
from transfuzz.program.types import DType, Origin, Type, require

DTYPES = DType.FLOAT, DType.COMPLEX, DType.INT


def enter(node: s.NewRef, known: Bindings, nest: Nest) -> Nest:
    require(node.args and not node.twice, "it makes refs, once")
    for arg in node.args:
        require(known.type(arg.value).dtype in DTYPES, "no such ref")
        known[arg.param] = Value(known.type(arg.value), nest.carried, is_ref=True)
    made = {arg.param.id for arg in node.args}
    return replace(nest, readable=nest.readable | made, writable=nest.writable | made)


def in_reach(node: s.Construct, known: Bindings, nest: Nest) -> Nest:
    """`nest`, with only the refs that the function of `node` may close over."""
    if not nest.readable:
        return nest
    if not _may_read(node, known, nest):
        return replace(nest, readable=frozenset(), writable=frozenset())
    return nest if _may_write(node, known) else replace(nest, writable=frozenset())


def _may_read(node: s.Construct, known: Bindings, nest: Nest) -> bool:
    """JAX maps and checkpoints only pure functions. Nor does it batch a choice that has effects."""
    match node:
        case s.Cond():
            return not nest.of_kind(Kind.BATCHING)
        case s.Loop():
            bounds = [known[bound] for bound in (node.start, node.stop) if bound]
            return not node.stopped and not any(bound.owned_by(Kind.BATCHING) for bound in bounds)
        case s.Map():
            return not node.batch_size
    return isinstance(node, s.Jit | s.Scan | s.NewRef | s.Grad | s.Vjp | s.Jvp)


def _may_write(node: s.Construct, known: Bindings) -> bool:
    """The Python loops run a body once even for no rows, to see what it returns."""
    match node:
        case _ if node.twice:
            return False
        case s.Scan():
            return node.length > 0
        case s.Map():
            return all(x.type.shape[:1] > (0,) for x in known.passed(node.args))
    return isinstance(node, s.Jit | s.Cond | s.Loop | s.NewRef)


def access(node: s.Access, known: Bindings, nest: Nest) -> None:
    require(node.name or node.value, "it neither reads nor writes")
    require(not node.adds or not node.name, "adding gives nothing")
    with known.acceptance():
        if node.ref.id not in (nest.writable if node.value else nest.readable):
            raise Refused("this ref is out of reach")
        if node.row and known[node.row].owned_by(Kind.SOLVING):
            raise Refused("dynamics that jump have no derivative that solvers agree on")
    ref, given = known[node.ref], [known[use] for use in (node.value, node.row) if use]
    require(not any(value.is_ref or value.is_linear for value in given), "it takes arrays")
    type = ref.type
    if node.row:
        require(known.type(node.row) == Type(DType.INT) and type.shape[:1] > (0,), "there is no such row")
        type = type.without_axis(0)
    require(not node.value or known.type(node.value) == type, "a ref keeps its type")
    if node.name:
        known[node.name] = Value(type, nest.owners([ref, *given]), origin=Origin.JAX)


def allow_for_refusals(program: s.Program, known: Bindings) -> None:
    def holds_refs(node: object) -> bool:
        return any(walk.find(s.NewRef, node))

    on_devices = list(walk.find(s.OnDevices, program))
    if any(map(holds_refs, on_devices)):
        known.refusals.add(EAGER_REF)
    if any(map(holds_refs, walk.find(s.Checkpoint, program))):
        known.refusals.add(REF_IN_CHECKPOINT)
    if any(any(walk.find(s.Access, node)) for node in walk.find(s.Cond, program)):
        known.refusals.add(REF_IN_BRANCH)
    if any(map(holds_refs, walk.find(s.Jacobian, program))):
        known.refusals.add(BATCHED_CALLBACK)  # its `vmap` batches every ref
    if on_devices and holds_refs(program):
        known.refusals.update(REF_ON_ONE_DEVICE)
