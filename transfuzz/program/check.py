"""Says whether a program is well typed and one that JAX must accept, and what each of its values is.

The strategies ask as they build, and the shrinker asks of every candidate.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from transfuzz.program import ops, walk
from transfuzz.program.syntax import (
    AnyConstruct,
    Apply,
    Arg,
    Block,
    Cond,
    Constant,
    Custom,
    CustomJvp,
    CustomVjp,
    Def,
    Derivation,
    Grad,
    Jit,
    Jvp,
    Odeint,
    Program,
    Scan,
    Statement,
    Use,
    Vjp,
    Vmap,
)
from transfuzz.program.traces import Kind, Limitation, Nest, Refused, Value
from transfuzz.program.types import INEXACT, SCALAR, DType, Origin, Type, require

Values = dict[int, Value]


# Whether JAX raises this, its documented refusal from 0.12 on, turns on which outputs it leaves
# unbatched, which it does not promise. So where it could apply, it is allowed for rather than avoided.
SHARED_OUTPUT = "has a primal output that is shared across the batch"


@dataclass(frozen=True)
class Checked:
    values: Values
    refusals: frozenset[str]  # parts of the messages with which JAX may rightly refuse the program


def check(program: Program) -> Checked:
    """Raises `IllTyped`, `Refused` or `Limitation`."""
    require(program.results, "a program has results")
    _check_scopes(program.body, program.results, set())
    checker = Checker()
    checker.block(program.body, Nest())
    require(all(checker[result].type.dtype in INEXACT for result in program.results), "a bool is returned")
    return Checked(checker.values, frozenset(checker.refusals))


def _check_scopes(block: Block, results: Iterable[Use], outer: set[int]) -> None:
    visible = set(outer)
    for node in block.statements:
        require(visible.issuperset(walk.operands(node)), "an operand is not in scope")
        for body, returned in walk.functions(node):
            _check_scopes(body, returned, visible | set(walk.params(node)))
        visible.update(walk.defined(node))
    require(all(result.id in visible for result in results), "a result is not in scope")


class Checker:
    def __init__(self) -> None:
        self.values: Values = {}
        self.refusals: set[str] = set()

    def __getitem__(self, name: Def | Use) -> Value:
        return self.values[name.id]

    def block(self, block: Block, nest: Nest) -> None:
        for node in block.statements:
            self.statement(node, nest)

    def statement(self, node: Statement, nest: Nest) -> None:
        """Checks `node` and binds what it defines."""
        match node:
            case Constant():
                self.values[node.name.id] = constant(node.type, node.origin, nest)
            case Apply():
                inputs = [self[operand] for operand in node.operands]
                result = ops.result_type(node.op, [value.type for value in inputs], node.shape)
                surely = frozenset(trace for value in inputs for trace in value.surely)
                self.values[node.name.id] = Value(result, nest.owners(inputs), surely, Origin.JAX)
            case _:
                inner = self.enter(node, nest)
                for block in walk.blocks(node):
                    self.block(block, inner)
                closure = [self.values[i] for i in walk.captured(node)]
                inputs = closure + [self.values[i] for i in walk.operands(node)]
                if isinstance(node, Custom):
                    self._accept_custom(node, closure, nest)
                if isinstance(node, Odeint) and not all(map(nest.odeint_may_read, inputs)):
                    raise Refused("forward mode reaches odeint")
                outputs = self._outputs(node, inner)
                require(outputs, "a construct has outputs")
                # Versions differ in which outputs they batch or perturb, so each may take all owners.
                for name, value in outputs:
                    origin = Origin.JAX if value.origin is Origin.JAX else None
                    self.values[name.id] = Value(value.type, nest.owners(inputs), origin=origin)

    def enter(self, node: AnyConstruct, nest: Nest) -> Nest:
        """Binds the params of `node`, whose body may still be missing, and gives the traces around that."""
        require(all(self[a.value].type.dtype in INEXACT for a in walk.arguments(node)), "a bool is passed")
        match node:
            case Jit() | Cond():
                inner = nest.push(Kind.STAGING)
                self._bind(node.args, inner)
            case Vmap():
                inner = nest.push(Kind.BATCHING)
                for mapped in node.args:
                    self._bind([mapped], None if mapped.axis is None else inner, mapped.axis)
            case Grad() | Vjp() | Jvp():
                require(node.args, "a derivative has arguments")
                inner = nest.push(Kind.FORWARD if isinstance(node, Jvp) else Kind.REVERSE)
                self._bind(node.args, inner)
                self._bind(node.fixed if isinstance(node, Grad) else (), None)
            case Scan() | Odeint():
                inner = nest
                if isinstance(node, Odeint):
                    adjoint = nest.push(Kind.REVERSE, hoists=True) if nest.derivatives else nest
                    inner = adjoint.push(Kind.SOLVING)
                inner = inner.push(Kind.STAGING)
                self._bind(node.args, inner, 0 if isinstance(node, Scan) else None)
                # After a round or two, a state may hold whatever its body reads.
                for state in node.states:
                    self.values[state.param.id] = Value(self[state.value].type, frozenset(inner.traces))
                if isinstance(node, Odeint):
                    self.values[node.time.id] = Value(SCALAR, frozenset(inner.traces))
            case CustomJvp() | CustomVjp():
                require(node.args, "a custom function has arguments")
                # Its rule differentiates the body once more, in a mode of its own.
                differentiated = nest.perturbing(self[arg.value] for arg in node.args)
                mode = Kind.FORWARD if isinstance(node, CustomJvp) else Kind.REVERSE
                inner = nest.push(mode) if differentiated else nest
                for arg in node.args:
                    value = self[arg.value]
                    owners = inner.owners([value]).union(inner.traces[len(nest.traces) :])
                    self.values[arg.param.id] = Value(value.type, owners)
                self._bind(node.nondiff, None)
        return inner

    def _bind(self, args: Iterable[Arg], inner: Nest | None, axis: int | None = None) -> None:
        """Binds params as tracers of the innermost trace of `inner`, or as they came."""
        own = frozenset(inner.traces[-1:] if inner else ())
        for arg in args:
            value = self[arg.value]
            self.values[arg.param.id] = Value(
                value.type if axis is None else value.type.without_axis(axis),
                value.owners | own,
                value.surely | {trace for trace in own if trace.differentiates},
                Origin.JAX if value.origin is Origin.JAX else None,
            )

    def _outputs(self, node: AnyConstruct, inner: Nest) -> list[tuple[Def, Value]]:
        """The type of each output, and whether it is sure to be a JAX array."""
        require(all(self[r].type.dtype in INEXACT for r in walk.results(node)), "a bool is returned")
        match node:
            case Jit():
                return [(out.name, _array(self[out.value].type)) for out in node.outputs]
            case Vmap():
                return self._vmap_outputs(node, inner)
            case Grad():
                require(self[node.loss].type == SCALAR, "the loss is not a real scalar")
                gradients = [(arg.gradient, _array(self[arg.value].type)) for arg in node.args]
                return gradients + ([(node.value, self[node.loss])] if node.value else [])
            case Vjp():
                require(node.outputs, "a vjp has outputs")
                origin = self._directions([(out.cotangent, out.value) for out in node.outputs])
                pulled = [(arg.gradient, Value(self[arg.value].type, origin=origin)) for arg in node.args]
                return pulled + [(out.name, self[out.value]) for out in node.outputs]
            case Jvp():
                origin = self._directions([(arg.tangent, arg.value) for arg in node.args])
                pushed = [(out.tangent, Value(self[out.value].type, origin=origin)) for out in node.outputs]
                return pushed + [(out.name, self[out.value]) for out in node.outputs]
            case Scan():
                require(node.length > 0, "disable_jit refuses an empty scan")
                require(
                    all(self[x.value].type.shape[0] == node.length for x in node.args), "xs of other length"
                )
                ys = [(y.name, _array(self[y.value].type.with_axis(0, node.length))) for y in node.outputs]
                return [(name, _array(carry)) for name, carry in self._states(node)] + ys
            case Cond():
                require(self[node.predicate].type == Type(DType.BOOL), "the predicate is not a bool")
                require(
                    all(self[o.value].type == self[o.otherwise].type for o in node.outputs), "branches differ"
                )
                if self[node.predicate].owned_by(Kind.SOLVING):
                    raise Refused("dynamics that jump have no derivative that solvers agree on")
                return [(out.name, _array(self[out.value].type)) for out in node.outputs]
            case Odeint():
                require(node.points > 1, "disable_jit refuses a single time point")
                return [(name, _array(state.with_axis(0, node.points))) for name, state in self._states(node)]
            case CustomJvp() | CustomVjp():
                return [(out.name, Value(self[out.value].type)) for out in node.outputs]

    def _vmap_outputs(self, node: Vmap, inner: Nest) -> list[tuple[Def, Value]]:
        sizes = {self[arg.value].type.shape[arg.axis] for arg in node.args if arg.axis is not None}
        require(len(sizes) == 1, "a vmap maps axes of one size")
        size = sizes.pop()
        outputs = []
        for out in node.outputs:
            value = self[out.value]
            if out.axis is None:
                require(inner.traces[-1] not in value.owners, "a batched output needs an axis")
            else:
                value = replace(value, type=value.type.with_axis(out.axis, size))
            outputs.append((out.name, value))
        return outputs

    def _states(self, node: Scan | Odeint) -> list[tuple[Def, Type]]:
        require(
            all(self[s.update].type == self[s.value].type for s in node.states), "a state changes its type"
        )
        return [(state.name, self[state.value].type) for state in node.states]

    def _directions(self, pairs: Sequence[tuple[Use | None, Use]]) -> Origin | None:
        """Checks tangents or cotangents against their primals. One may come out again as it went in."""
        given = [(self[direction], self[primal]) for direction, primal in pairs if direction]
        require(
            all(direction.type == primal.type for direction, primal in given), "a tangent of another type"
        )
        return Origin.JAX if all(direction.origin is Origin.JAX for direction, _ in given) else None

    def _accept_custom(self, node: Custom, closure: list[Value], nest: Nest) -> None:
        args = [self[arg.value] for arg in node.args]
        nondiff = [self[arg.value] for arg in node.nondiff]
        mark = [self[node.mark]] if node.mark else []
        require(all(value.type == SCALAR for value in mark), "a mark is a real scalar")
        if node.derivation is Derivation.BY_HAND:
            require(self.is_elementwise(node), "only real, elementwise bodies are derived by hand")
        if mark and not nest.rule_may_be_marked(calls_itself=node.calls_itself):
            raise Refused("a marked rule has no single meaning here")
        if nest.perturbing(closure + nondiff + mark):
            raise Refused("a custom function is differentiated with respect to what it closes over")
        forward, backward = closure + nondiff + mark, []
        if isinstance(node, CustomVjp):
            if any(value.origin is not Origin.PYTHON for value in nondiff):
                raise Refused("custom_vjp takes no arrays in nondiff_argnums")
            if not nest.custom_vjp_may_take(args, calls_itself=node.calls_itself):
                raise Refused("forward mode reaches a custom_vjp")
            if nest.batches_backward_rule(args, args + closure):
                self.refusals.add(SHARED_OUTPUT)
            forward, backward = closure, mark + (closure if node.derivation is Derivation.AUTODIFF else [])
        else:
            require(node.derivation is not Derivation.PULLBACK, "a custom_jvp has no pullback")
        alive = [nest.rule_may_capture(value, args) for value in forward]
        alive += [nest.rule_may_capture(value, args, backward=True) for value in backward]
        if not all(alive):
            raise Limitation("a rule closes over a tracer and runs after its trace has ended")

    def is_elementwise(self, node: Custom) -> bool:
        return all(
            isinstance(s, Constant) or (isinstance(s, Apply) and isinstance(ops.OPS[s.op], ops.Elementwise))
            for s in node.body.statements
        ) and all(self[use].type.dtype is DType.FLOAT for use in walk.find(Use, node))


def constant(type: Type, origin: Origin, nest: Nest) -> Value:
    require(origin is not Origin.PYTHON or not type.shape, "a Python constant is a scalar")
    return Value(type, nest.owners([]) if origin is Origin.JAX else frozenset(), origin=origin)


def _array(type: Type) -> Value:
    return Value(type, origin=Origin.JAX)
