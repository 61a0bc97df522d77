"""Mutable refs: through which constructs one can be reached, and what an access to it gives."""

from dataclasses import replace

from transfuzz.program import syntax as s
from transfuzz.program.check.bindings import Bindings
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
    """JAX makes a `select` of a batched choice, which it cannot do with effects."""
    match node:
        case s.Cond():
            return not known[node.predicate].owned_by(Kind.BATCHING)
        case s.Loop():
            bounds = [known[bound] for bound in (node.start, node.stop) if bound]
            return not node.stopped and not any(bound.owned_by(Kind.BATCHING) for bound in bounds)
        case s.OnDevices():
            return False
    return isinstance(
        node, s.Jit | s.Checkpoint | s.Vmap | s.Scan | s.Map | s.NewRef | s.Jacobian | s.Vjp | s.Jvp
    )


def _may_write(node: s.Construct, known: Bindings) -> bool:
    """The Python loops run a body once even for no rows, to see what it returns."""
    match node:
        case _ if node.twice:
            return False
        case s.Scan():
            return node.length > 0
        case s.Map():
            return not node.batch_size and all(x.type.shape[:1] > (0,) for x in known.passed(node.args))
    return isinstance(node, s.Jit | s.Checkpoint | s.Cond | s.Loop | s.NewRef)


def access(node: s.Access, known: Bindings, nest: Nest) -> None:
    require(node.name or node.value, "it neither reads nor writes")
    require(not node.adds or not node.name, "adding gives nothing")
    if node.ref.id not in (nest.writable if node.value else nest.readable):
        raise Refused("this ref is out of reach")
    ref, given = known[node.ref], [known[use] for use in (node.value, node.row) if use]
    require(not any(value.is_ref or value.is_linear for value in given), "it takes arrays")
    type = ref.type
    if node.row:
        require(known.type(node.row) == Type(DType.INT) and type.shape[:1] > (0,), "there is no such row")
        if known[node.row].owned_by(Kind.SOLVING):
            raise Refused("dynamics that jump have no derivative that solvers agree on")
        type = type.without_axis(0)
    require(not node.value or known.type(node.value) == type, "a ref keeps its type")
    if node.name:
        known[node.name] = Value(type, nest.owners([ref, *given]), origin=Origin.JAX)
