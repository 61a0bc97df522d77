"""Which well-typed constructs JAX refuses by design, or does not promise to run."""

from collections.abc import Sequence

from transfuzz.program import ops, walk
from transfuzz.program import syntax as s
from transfuzz.program.check.bindings import Bindings
from transfuzz.program.features import FLAGS, LEAK_CHECK
from transfuzz.program.ops.elementwise import ARITHMETIC
from transfuzz.program.refusals import BATCHED_CALLBACK, BATCHED_RULE, EAGER_ZEROS, NO_POLICY, SHARED_OUTPUT
from transfuzz.program.traces import Kind, Limitation, Nest, Refused, Value
from transfuzz.program.types import FLOAT, INEXACT, INT, SCALAR, DType, Origin, broadcasts, require

# The constructs that JAX transposes as they stand.
LINEAR = s.Jit, s.Checkpoint, s.Vmap, s.Scan, s.Map, s.Cond
_BY_HAND = {op.name for op in ARITHMETIC if isinstance(op, ops.Elementwise) and op.slopes}


def accept(node: s.Construct, known: Bindings, closure: list[Value], inputs: list[Value], nest: Nest) -> None:
    """`inputs` are its operands and its `closure`."""
    if any(value.is_linear for value in inputs):
        _accept_linear(node, known)
    match node:
        case s.Custom():
            _accept_custom(node, known, closure, nest)
        case s.CustomVmap():
            require(node.args, "a custom function has arguments")
            if any(value.owners for value in closure):
                raise Limitation("a batching rule closes over a tracer")
            if nest.may_split(inputs):
                raise Refused("custom_vmap has only forward mode")
            if nest.perturbing(inputs):  # its rule batches the primal along with the tangent
                known.refusals.add(BATCHED_CALLBACK)
        case s.Odeint() if not all(map(nest.odeint_may_read, inputs)):
            raise Refused("forward mode reaches odeint")
        case s.Checkpoint() if node.policy:
            known.refusals.add(NO_POLICY)
        case s.ShardMap() if node.check_vma and not keeps_types(node.body, known):
            raise Refused("what varies over devices has another type, and nothing here casts it")
        case s.Cond():
            _accept_choice([known[node.predicate]])
        case s.Loop():
            _accept_loop(node, known, inputs, nest)
        case s.CustomRoot() if nest.of_kind(Kind.SOLVING) and node.aux:
            raise Refused("what a solver returns besides has an untrue derivative")


def keeps_types(body: s.Block, known: Bindings) -> bool:
    """Whether it is well typed however its values vary over the devices of a `shard_map`.

    Carries, branches, tangents and refs must agree in that, and a gradient of what does not vary is summed.
    """

    def keeps(node: s.Construct) -> bool:
        if isinstance(node, s.Custom):
            ends = [*(arg.value for arg in node.args), *(out.value for out in node.outputs)]
            makes_zeros = node.symbolic_zeros or not all(known.type(x).is_inexact for x in ends)
            return not (node.is_marked or makes_zeros or node.derivation is s.Derivation.BY_HAND)
        is_stateless = isinstance(node, s.Scan) and not node.states
        return is_stateless or isinstance(node, s.Jit | s.Checkpoint | s.ClosureConvert | s.Vmap | s.Map)

    return all(map(keeps, walk.find(s.Construct, body)))


def _accept_choice(deciding: Sequence[Value]) -> None:
    if any(value.owned_by(Kind.SOLVING) for value in deciding):
        raise Refused("dynamics that jump have no derivative that solvers agree on")


def _accept_linear(node: s.Construct, known: Bindings) -> None:
    starts = [state.value for state in walk.find(s.State, node, into_blocks=False)]
    if not isinstance(node, LINEAR) or not all(known[x].is_linear for x in [*starts, *walk.results(node)]):
        raise Refused("linear_transpose is given a function that is not linear")


def is_unrollable(node: s.Loop, known: Bindings) -> bool:
    """Whether JAX makes a `scan` of it."""
    return isinstance(node, s.ForiLoop) and not any(known[x].owners for x in (node.start, node.stop) if x)


def _accept_loop(node: s.Loop, known: Bindings, inputs: list[Value], nest: Nest) -> None:
    _accept_choice([known[bound] for bound in (node.start, node.stop) if bound])
    if node.stopped and nest.of_kind(Kind.SOLVING):
        raise Refused("dynamics with an untrue derivative have none that solvers agree on")
    if is_unrollable(node, known):
        return
    if isinstance(node, s.ForiLoop) and node.unroll > 1:
        raise Refused("only a loop of known length is unrolled")
    if nest.may_transpose(inputs) and not node.stopped:
        raise Refused("reverse mode reaches a while_loop")


def _accept_custom(node: s.Custom, known: Bindings, closure: list[Value], nest: Nest) -> None:
    _check_rule(node, known)
    if (
        isinstance(node, s.CustomVjp)
        and node.symbolic_zeros
        and any(trace.on_devices for trace in nest.traces)
    ):
        known.refusals.add(EAGER_ZEROS)
    args, nondiff = known.passed(node.args), known.passed(node.nondiff)
    mark = [known[node.mark]] if node.mark else []
    if node.is_marked and not nest.rule_may_be_marked(calls_itself=node.calls_itself):
        raise Refused("a marked rule has no single meaning here")
    if nest.perturbing(closure + nondiff + mark):
        raise Refused("a custom function is differentiated with respect to what it closes over")
    forward, backward = closure + nondiff + mark, []
    if nest.batches_rule(args, args + forward):
        known.refusals.add(BATCHED_RULE)
    if not isinstance(node, s.CustomJvp):
        if any(value.origin is not Origin.PYTHON for value in nondiff):
            raise Refused("custom_vjp takes no arrays in nondiff_argnums")
        if not nest.custom_vjp_may_take(args, calls_itself=node.calls_itself):
            raise Refused("forward mode reaches a custom_vjp")
        if nest.batches_rule(args, args + closure):
            known.refusals.add(SHARED_OUTPUT)
        forward, backward = closure, mark + (closure if node.derivation is s.Derivation.AUTODIFF else [])
    alive = [nest.rule_may_capture(value, args) for value in forward]
    alive += [nest.rule_may_capture(value, args, backward=True) for value in backward]
    if not all(alive):
        raise Limitation("a rule closes over a tracer and runs after its trace has ended")


def _check_rule(node: s.Custom, known: Bindings) -> None:
    """That it can be written."""
    takes = {value.type.dtype for value in known.passed(node.args)}
    gives = {known.type(out.value).dtype for out in node.outputs}
    require(takes & INEXACT and gives & INEXACT and gives <= INEXACT | INT, "a rule for no derivative")
    factors = [factor for factor in (node.mark, node.gain) if factor]
    require(all(known.type(factor) == SCALAR for factor in factors), "a mark is a real scalar")
    require(not factors or DType.HALF not in takes | gives, "a mark would change the dtype")
    require(not node.gain or node.gain.id in [arg.param.id for arg in node.args], "a gain is an argument")
    if node.derivation is s.Derivation.BY_HAND:
        require(is_elementwise(node, known), "only real, elementwise bodies are derived by hand")
    match node:
        case s.CustomJvp():
            require(node.derivation is not s.Derivation.PULLBACK, "a custom_jvp has no pullback")
        case s.CustomVjp():
            one_by_one = node.symbolic_zeros or node.none_for_zero or takes - INEXACT
            require(not one_by_one or node.takes is s.Packing.PLAIN, "None stands only for a whole argument")
            require(not (node.symbolic_zeros and node.optimize_remat), "JAX does not combine these options")
        case s.CustomGradient():
            options = node.nondiff, node.gain, node.symbolic_zeros, node.calls_itself, node.passes_function
            is_plain = node.derivation is s.Derivation.PULLBACK and not any(options)
            require(is_plain and takes | gives <= INEXACT, "custom_gradient has no options")


def is_elementwise(node: s.Custom, known: Bindings) -> bool:
    def is_simple(statement: s.Statement) -> bool:
        if not isinstance(statement, s.Apply):
            return isinstance(statement, s.Constant)
        shape = known.type(statement.name).shape
        return statement.op in _BY_HAND and all(
            broadcasts(known.type(x).shape, shape) for x in statement.operands
        )

    is_real = all(known.type(use).dtype in FLOAT for use in walk.find(s.Use, node))
    return is_real and all(map(is_simple, node.body.statements))


def accept_flags(program: s.Program, known: Bindings) -> None:
    require(set(program.flags) <= set(FLAGS), "no such flag")
    if not program.flags:
        return
    for node in (*walk.find(s.Custom, program), *walk.find(s.CustomVmap, program)):
        nondiff = node.nondiff if isinstance(node, s.Custom) else ()
        held = walk.captured(node) | {use.id for use in (*node.closure, *(arg.value for arg in nondiff))}
        if LEAK_CHECK in program.flags and any(known.values[i].owners for i in _packed_with(held, program)):
            raise Limitation("the leak checker takes a tracer that a rule keeps for a leak")
        if _is_reimplemented(node, program.flags) and any(known.values[i].owners for i in held):
            raise Limitation("the coming implementation runs a rule after the trace of its call has ended")


def _packed_with(held: set[int], program: s.Program) -> set[int]:
    """A function that reads `args[0]` keeps all of `args` alive."""
    packs = [ids(node) for node in walk.find(s.Construct, program) for ids in (walk.params, walk.defined)]
    return held.union(*(pack for pack in packs if not held.isdisjoint(pack)))


def is_traced_first(node: s.Construct, flags: Sequence[str]) -> bool:
    """Whether a custom function is staged, as `optimize_remat` and the coming implementations do."""
    return (isinstance(node, s.CustomVjp) and node.optimize_remat) or _is_reimplemented(node, flags)


def _is_reimplemented(node: s.Construct, flags: Sequence[str]) -> bool:
    return any(node.keyword in FLAGS[flag] for flag in flags if flag.startswith("jax_custom_"))
