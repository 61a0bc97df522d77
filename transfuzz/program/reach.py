"""Which refs, named axes, effects and hijax types stay in reach inside a construct."""

from dataclasses import replace

from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.known import Known
from transfuzz.program.names import RefParam
from transfuzz.program.traces import Nest, Refused, TraceKind
from transfuzz.program.types import require


def in_reach(node: Construct, known: Known, nest: Nest) -> Nest:
    if nest.readable and not node.may_read_refs(known, nest):
        nest = replace(nest, readable=frozenset(), writable=frozenset())
    elif nest.writable and (node.twice or not node.may_write_refs(known)):
        nest = replace(nest, writable=frozenset())
    if nest.axes and not (
        node.in_step or (node.in_step_on_devices and nest.axes[0].trace.kind is TraceKind.VARYING)
    ):
        nest = replace(nest, axes=())
    if (nest.counts_calls or nest.may_check) and (node.twice or not node.runs_as_python(known, nest)):
        nest = replace(nest, counts_calls=False, may_check=False)
    return replace(nest, may_be_mapped=True) if node.maps_unseen else nest


def pass_specially(node: Construct, known: Known, nest: Nest, inner: Nest) -> Nest:
    """For boxes and refs. A ref that is passed goes by its new name alone, since JAX allows no aliases."""
    for arg in walk.arguments(node):
        if node.boxed:  # making a box is an op, which staging takes
            known[arg.param] = replace(known[arg.param], owners=nest.owners([known[arg.param]]), origin=None)
        if not isinstance(arg.param, RefParam):
            continue
        old, new = {arg.value.id}, {arg.param.id}
        require(node.takes_ref_arguments and known[arg.value].is_ref, "it is no ref, or takes none")
        with known.acceptance():
            if not (old <= nest.readable and node.may_read_refs(known, nest)):
                raise Refused("this ref is out of reach")
        param = known[arg.param]
        known[arg.param] = replace(param, owners=param.owners | inner.carried, is_ref=True)
        writes = old <= nest.writable and not node.twice and node.may_write_argument(known, arg)
        nest = replace(nest, readable=nest.readable - old)
        inner = replace(
            inner,
            readable=inner.readable - old | new,
            writable=inner.writable - old | (new if writes else set()),
            plumbing=inner.plumbing | (new if old <= inner.plumbing else set()),
        )
    return inner


def may_close_over_box(kind: type[Construct], nest: Nest) -> bool:
    """JAX would have to shard a box, or to move its batch axis, which our hijax type has no method for."""
    is_mapped = bool(nest.of_kind(TraceKind.BATCHING) or nest.may_be_mapped)
    is_on_devices = nest.mesh or "shard_map" in kind.made_of or any(each.on_devices for each in nest.traces)
    return not is_on_devices and (kind.keyword in ("jit", "vmap", "grad") or not is_mapped)


def may_be_boxed(kind: type[Construct], nest: Nest) -> bool:
    return kind.may_be_boxed and may_close_over_box(kind, nest)


def accept_boxes(node: Construct, known: Known, nest: Nest) -> None:
    require(not any(walk.find(RefParam, node, into_blocks=False)), "a ref is not boxed")
    if not may_be_boxed(type(node), nest):
        raise Refused("a hijax type has too few methods for this")
