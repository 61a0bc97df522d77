"""What a custom function and its rules may close over, and which derivatives may reach them."""

from collections.abc import Sequence

from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.flags import LEAK_CHECK
from transfuzz.program.known import Known
from transfuzz.program.syntax import Program
from transfuzz.program.traces import Limitation, Nest, TraceKind, Value


def rule_may_capture(nest: Nest, value: Value, args: Sequence[Value], *, backward: bool = False) -> bool:
    """Whether the rule of a custom function of `args` runs while `value` is still alive."""
    perturbing = nest.perturbing(args)
    if not perturbing or not value.owners:
        return True
    start = perturbing[0].depth
    if any(trace.depth > start for trace in nest.of_kind(TraceKind.STAGING)):
        return False  # the call is staged first, and its rule runs when the jaxpr is differentiated
    return not backward or all(trace.depth < start for trace in value.owners)


def custom_vjp_may_take(nest: Nest, args: Sequence[Value], *, calls_itself: bool) -> bool:
    """Forward mode may reach a `custom_vjp` only once a reverse derivative has replaced it."""
    perturbing = nest.perturbing(args)
    if all(trace.kind is TraceKind.REVERSE for trace in perturbing):
        return True
    innermost = perturbing[-1]
    replaced = innermost.kind is TraceKind.REVERSE and any(innermost in arg.surely for arg in args)
    return replaced and not calls_itself


def batches_rule(nest: Nest, args: Sequence[Value], inputs: Sequence[Value]) -> bool:
    """Whether a `vmap` of any of `inputs` comes between a custom function and a derivative of it."""
    perturbing, owners = nest.perturbing(args), nest.owners(inputs)
    batching = [trace for trace in nest.of_kind(TraceKind.BATCHING) if trace in owners]
    return bool(perturbing and batching) and perturbing[0].depth < batching[-1].depth


def rule_may_be_marked(nest: Nest, *, calls_itself: bool) -> bool:
    """Whether a rule that is not the true derivative has one meaning here."""
    return not nest.of_kind(TraceKind.SOLVING) and (calls_itself or len(nest.derivatives) < 2)


def accept_flags(node: Construct, program: Program, known: Known) -> None:
    """Some flags make JAX stricter about the tracers that a rule keeps."""
    if LEAK_CHECK in program.flags and any(known.values[i].owners for i in _packed_with(node.held, program)):
        raise Limitation("the leak checker takes a tracer that a rule keeps for a leak")
    if node.is_reimplemented(program.flags) and any(known.values[i].owners for i in node.held):
        raise Limitation("the coming implementation runs a rule after the trace of its call has ended")


def _packed_with(held: set[int], program: Program) -> set[int]:
    """A function that reads `args[0]` keeps all of `args` alive."""
    packs = [ids(node) for node in walk.find(Construct, program) for ids in (walk.params, walk.defined)]
    return held.union(*(ids for ids in packs if not held.isdisjoint(ids)))
