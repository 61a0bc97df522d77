"""Calls of an op that has no model."""

from transfuzz.program.opaque import Callee, Given, Invoke, Operand
from transfuzz.program.syntax import Use
from transfuzz.program.types import SCALAR, DType, Type
from transfuzz.strategies.scope import Scope

_MOST_OPERANDS = _MOST_OUTPUTS = 2


def draw_invoke(scope: Scope, callee: Callee, threads: list[Use]) -> list[Use]:
    """A thread that has the type of an argument goes in as it is, with whatever axis it is batched on."""
    choose, threads = scope.choose, scope.choose.shuffled(threads)

    def fitting(slot: int) -> list[Use]:
        leaf = callee.takes[slot]
        return [x for x in threads if leaf.can_be_passed and scope[x].type == Type(DType.FLOAT, leaf.shape)]

    slots = sorted(choose.shuffled(range(len(callee.takes))), key=lambda slot: not fitting(slot))
    operands = []
    for slot in sorted(slots[: choose.between(1, _MOST_OPERANDS)]):
        if fitting(slot) and choose.chance(0.85):
            operands.append(Operand(slot, choose.one_of(fitting(slot))))
        else:
            operands.append(Operand(slot, scope.convert(choose.one_of(threads), SCALAR), scales=True))
    kept = sorted(choose.shuffled(range(len(callee.gives)))[:_MOST_OUTPUTS])
    return scope.emit(Invoke(callee, tuple(operands), tuple(Given(slot, scope.name()) for slot in kept)))
