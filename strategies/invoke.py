"""Calls of a function for which the model has no meaning."""

from functools import cache

from msgspec import structs

from transfuzz.language import Language
from transfuzz.ops.callee import Callee
from transfuzz.ops.invoke import Invoke, InvokeOperand, InvokeOutput
from transfuzz.ops.rows import Fact, Row, Takes
from transfuzz.ops.table import ROWS
from transfuzz.ops.variants import Depth, Drawn, Variant
from transfuzz.program.names import Use
from transfuzz.program.types import SCALAR, DType, Type
from transfuzz.reference.tolerance import eps_of
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.scope import Scope

_MOST_OPERANDS = _MOST_OUTPUTS = 2
# These are slow to trace, and made of other ops or seldom used.
_RARER = "jax.scipy.special.", "jax.scipy.stats.", "jax.experimental.", "jax.ref."


@cache
def _rows(language: Language, name: str) -> dict[Row, float]:
    usable = (row for row in ROWS if Takes.FLOAT in row.takes and row.name not in language.without)
    return {row: 0.15 if row.name.startswith(_RARER) else 1 for row in usable if name in ("", row.name)}


def draw_callee(choose: Choices, language: Language, name: str = "") -> Callee | None:
    """From the table of ops. None if no value of a program could go into it."""
    if not (rows := _rows(language, name)):
        return None
    variant = Variant(choose.weighted(rows), choose.between(0, 5), ("float32",), Depth.BRIEF)
    callee = Callee.of(Drawn(variant, choose.between(0, 255)).call)
    if Fact.ROUNDS in variant.row.facts:
        callee = structs.replace(callee, eps=eps_of("bfloat16"))
    return callee if callee.takes else None


def draw_invoke(scope: Scope, callee: Callee, threads: list[Use]) -> list[Use]:
    """A thread that has the type of an argument goes in with its batch axis and its sharding."""
    choose, threads = scope.choose, scope.choose.shuffled(threads)

    def fitting(slot: int) -> list[Use]:
        leaf = callee.takes[slot]
        takes_arrays = callee.call or leaf.can_be_passed
        return [x for x in threads if takes_arrays and scope[x].type == Type(DType.FLOAT, leaf.shape)]

    slots = sorted(choose.shuffled(range(len(callee.takes))), key=lambda slot: not fitting(slot))
    operands = []
    for slot in sorted(slots[: choose.between(1, _MOST_OPERANDS)]):
        if fitting(slot) and choose.chance(0.85):
            operands.append(InvokeOperand(slot, choose.one_of(fitting(slot)), scales=bool(callee.call)))
        else:
            operands.append(InvokeOperand(slot, scope.convert(choose.one_of(threads), SCALAR), scales=True))
    kept = sorted(choose.shuffled(range(len(callee.gives)))[:_MOST_OUTPUTS])
    return scope.emit(
        Invoke(callee, tuple(operands), tuple(InvokeOutput(slot, scope.name()) for slot in kept))
    )
