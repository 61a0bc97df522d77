"""Says whether a program is well typed and one that JAX must accept, and what each of its values is.

The strategies ask as they build, and the shrinker asks of every candidate.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from transfuzz.program import walk
from transfuzz.program.check import acceptance, refs, statements
from transfuzz.program.check.bindings import Bindings, Values
from transfuzz.program.check.entering import enter
from transfuzz.program.check.outputs import outputs
from transfuzz.program.refusals import Refusal
from transfuzz.program.syntax import (
    Access,
    Apply,
    Block,
    Collective,
    Constant,
    Construct,
    NewRef,
    Program,
    Statement,
    Use,
)
from transfuzz.program.traces import Limitation, Nest, Refused, Value
from transfuzz.program.types import Invalid, require

__all__ = ["Checked", "Checker", "Values", "check", "describe", "is_valid"]


@dataclass(frozen=True)
class Checked:
    values: Values
    refusals: frozenset[Refusal]  # those that its structure allows for


@lru_cache(maxsize=8)  # whatever looks at a program asks this first
def check(program: Program) -> Checked:
    """Raises `IllTyped`, `Refused` or `Limitation`."""
    return _checked(program, Checker(program.flags))


def describe(program: Program) -> Checked:
    """Raises only `IllTyped`. It is for stored programs, which may predate a refusal that we know of."""
    try:
        return check(program)
    except (Refused, Limitation):
        return _checked(program, Checker(program.flags, strict=False))


def is_valid(program: Program) -> bool:
    try:
        check(program)
    except Invalid:
        return False
    return True


def _checked(program: Program, checker: "Checker") -> Checked:
    require(program.results, "a program has results")
    _check_scopes(program.body, program.results, set())
    checker.block(program.body, Nest())
    with checker.acceptance():
        acceptance.accept_flags(program, checker)
    refs.allow_for_refusals(program, checker)
    return Checked(checker.values, frozenset(checker.refusals))


def _check_scopes(block: Block, results: Iterable[Use], outer: set[int]) -> None:
    visible = set(outer)
    for node in block.statements:
        require(visible.issuperset(walk.operands(node)), "an operand is not in scope")
        for body, returned in walk.functions(node):
            _check_scopes(body, returned, visible | set(walk.params(node)))
        visible.update(walk.defined(node))
    require(all(result.id in visible for result in results), "a result is not in scope")


class Checker(Bindings):
    def block(self, block: Block, nest: Nest) -> None:
        for node in block.statements:
            self.statement(node, nest)

    def statement(self, node: Statement, nest: Nest) -> None:
        """Checks `node` and binds what it defines."""
        match node:
            case Access():
                refs.access(node, self, nest)
            case Constant():
                self[node.name] = statements.constant(node.type, node.origin, nest)
            case Apply():
                self[node.name] = statements.applied(node, self, nest)
            case Collective():
                self[node.name] = statements.collective(node, self, nest)
            case Construct():
                self._construct(node, nest)
        if not isinstance(node, Access):
            uses = walk.find(Use, node, into_blocks=False)
            require(not any(self[use].is_ref for use in uses), "a ref is no array")

    def _construct(self, node: Construct, nest: Nest) -> None:
        inner = enter(node, self, nest)
        for block in walk.blocks(node):
            self.block(block, inner)
        closure = [self.values[i] for i in walk.captured(node)]
        inputs = closure + [self.values[i] for i in walk.operands(node)]
        results = outputs(node, self, inner)
        require(results, "a construct has outputs")
        with self.acceptance():
            acceptance.accept(node, self, closure, inputs, nest)
        # Versions differ in which outputs they batch or perturb, so each may take all owners.
        owners = nest.owners(inputs)
        if nest.axis and any(walk.find(Collective, node)):
            owners |= {nest.axis.trace}
        if any(walk.find(NewRef, (node,))):  # JAX batches and perturbs a ref before it knows what will go in
            owners |= nest.carried
        for name, value in results:
            self[name] = Value(value.type, owners, origin=value.passed_origin)
