"""Says whether a program is well typed and one that JAX must accept, and what each of its values is.

The strategies ask as they build, and the shrinker asks of every candidate.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from transfuzz.program import placement, walk
from transfuzz.program.construct import Construct, holds_refs
from transfuzz.program.flags import all_flags
from transfuzz.program.known import Known, Values
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Output, RefParam, State, Use
from transfuzz.program.reach import accept_boxes, in_reach, may_close_over_box, pass_specially
from transfuzz.program.syntax import Block, Program, Statement
from transfuzz.program.traces import Limitation, Nest, Refused, TraceKind, Value
from transfuzz.program.types import DType, Invalid, require
from transfuzz.refusals import Refusal


@dataclass(frozen=True)
class Typed:
    values: Values
    refusals: frozenset[Refusal]  # those that its structure allows for
    shardings: Mapping[int, Spec]  # that constructs promise for their outputs
    call_orders: frozenset[str | None]
    unboxed: frozenset[int]  # as in `Known`


@lru_cache(maxsize=8)  # whatever looks at a program asks this first
def typecheck(program: Program) -> Typed:
    """Raises `IllTyped`, `Refused` or `Limitation`."""
    return Checker(program.flags, program.old).program(program)


def describe(program: Program) -> Typed:
    """Raises only `IllTyped`. It is for stored programs, which may predate a refusal that we know of."""
    try:
        return typecheck(program)
    except (Refused, Limitation):
        return Checker(program.flags, program.old, strict=False).program(program)


def is_valid(program: Program) -> bool:
    try:
        typecheck(program)
    except Invalid:
        return False
    return True


class Checker(Known):
    def program(self, program: Program) -> Typed:
        require(program.results, "a program has results")
        require(not program.flags or set(program.flags) <= set(all_flags()), "no such flag")
        is_compiled = any(getattr(last, "keyword", "") == "jit" for last in program.body.statements[-1:])
        require(is_compiled or not program.exact, "a graph ends in the `jit` that compiles it")
        _check_scopes(program.body, program.results, set())
        self.block(program.body, Nest(mesh=MeshContext.of(program.mesh)))
        require(all(self.type(x).dtype is not DType.KEY for x in program.results), "NumPy cannot read a key")
        placement.accept_results(program, self)
        require(self.x64_needed in (None, program.x64), "an op has the other precision")
        for node in walk.find(Construct, program):
            with self.acceptance():
                node.accept_in(program, self)
        refusals, call_orders = frozenset(self.refusals), frozenset(self.call_orders)
        return Typed(self.values, refusals, self.placed.promised, call_orders, frozenset(self.unboxed))

    def block(self, block: Block, nest: Nest) -> None:
        for node in block.statements:
            self.statement(node, nest)

    def statement(self, node: Statement, nest: Nest) -> None:
        """Checks `node` and binds what it defines."""
        if isinstance(node, Construct):
            self._construct(node, nest)
        else:
            node.typecheck(self, nest)
        if nest.mesh:
            placement.bind(node, self, nest.mesh)
        if not node.takes_refs:
            passed = [arg.value for arg in walk.arguments(node) if isinstance(arg.param, RefParam)]
            uses = [use for use in walk.find(Use, node, into_blocks=False) if self[use].is_ref]
            require(uses == passed, "a ref is no array")

    def enter(self, node: Construct, nest: Nest) -> Nest:
        """What is around the body of `node`: its own traces, and what stays in reach."""
        inner = pass_specially(node, self, nest, node.enter(self, in_reach(node, self, nest)))
        if nest.mesh:
            placement.enter(node, self)
        return inner

    def _construct(self, node: Construct, nest: Nest) -> None:
        inner = self.enter(node, nest)
        for block in walk.blocks(node):
            self.block(block, inner)
        closure = [self.values[i] for i in walk.captured(node)]
        if not may_close_over_box(type(node), nest):
            self.unboxed.update(walk.captured(node), (use.id for use in node.closure))
        inputs = closure + [self.values[i] for i in walk.operands(node)]
        results = node.output_values(self, inner)
        require(results, "a construct has outputs")
        with self.acceptance():
            if any(value.is_linear for value in inputs):
                self._accept_linear(node)
            node.accept(self, nest, closure, inputs)
            ends = [*inputs, *(value for _, value in results)]
            if not node.takes_keys and any(value.type.dtype is DType.KEY for value in ends):
                raise Refused("it takes only arrays of numbers")
            if node.boxed:
                accept_boxes(node, self, nest)
            if nest.mesh:
                placement.accept(node, self, nest.mesh)
        # Versions differ in which outputs they batch or perturb, so each may take all owners.
        owners = nest.owners(inputs)
        if any(each.crosses_examples for each in walk.find(Statement, node)):
            owners = owners.union(nest.of_kind(TraceKind.VARYING), (axis.trace for axis in nest.axes))
        if holds_refs((node,)):  # JAX batches and perturbs a ref before it knows what will go in
            owners |= nest.carried
        outputs = walk.find(Output, node, into_blocks=False) if node.keeps_weak_types else ()
        weak = {out.name: self[out.value].is_weak for out in outputs if not node.boxed}
        for name, value in results:
            self[name] = Value(value.type, owners, origin=value.passed_origin, is_weak=weak.get(name))

    def _accept_linear(self, node: Construct) -> None:
        starts = [state.value for state in walk.find(State, node, into_blocks=False)]
        if not node.transposable or not all(self[x].is_linear for x in [*starts, *walk.results(node)]):
            raise Refused("what is transposed is not linear")


def _check_scopes(block: Block, results: Iterable[Use], outer: set[int]) -> None:
    visible = set(outer)
    for node in block.statements:
        require(visible.issuperset(walk.operands(node)), "an operand is not in scope")
        for body, returned in node.functions():
            _check_scopes(body, returned, visible | set(walk.params(node)))
        visible.update(walk.defined(node))
    require(all(result.id in visible for result in results), "a result is not in scope")
