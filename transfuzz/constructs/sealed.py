"""What the constructs share whose function is traced apart from all that is around it."""

from collections.abc import Iterable

from transfuzz.ops.apply import Apply
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.traces import Limitation, Nest, Refused, TraceKind, Value


def rederived(nest: Nest, args: Iterable[Value]) -> Nest:
    """Around a staged function, which each derivative of one argument takes by them all."""
    inner = nest
    for trace in nest.perturbing(args):
        inner = inner.push(trace.kind, splits=trace.splits)
    return inner.push(TraceKind.STAGING)


def accept_sealed(node: Construct, nest: Nest, closure: list[Value]) -> None:
    """Of a function that is lowered by itself."""
    if any(value.owners for value in closure):
        raise Limitation("it closes over a tracer")
    has_devices = any(inner.area == "pmap" for inner in walk.find(Construct, node))
    if nest.mesh or has_devices or any(trace.on_devices for trace in nest.traces):
        raise Refused("it is for one device")
    if any(inner.op.endswith("callback") for inner in walk.find(Apply, node)):
        raise Refused("it cannot call Python")
