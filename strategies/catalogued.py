"""Calls of the catalogue's functions."""

from functools import cache

from transfuzz.calls.call import Call
from transfuzz.catalogue import ROWS
from transfuzz.catalogue.rows import Row, Takes
from transfuzz.language import Language
from transfuzz.program.catalogued import Catalogued, Moved
from transfuzz.program.syntax import Use
from transfuzz.program.types import SCALAR, DType, Type
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.scope import Scope
from transfuzz.sweep.calls import Depth, Drawn, Setting

# These are slow to trace, and made of other ops or seldom used.
_RARER = "jax.scipy.special.", "jax.scipy.stats.", "jax.experimental.", "jax.ref."


@cache
def _rows(language: Language, name: str) -> dict[Row, float]:
    usable = (row for row in ROWS if Takes.FLOAT in row.takes and row.name not in language.without)
    return {row: 0.15 if row.name.startswith(_RARER) else 1 for row in usable if name in ("", row.name)}


def draw_call(choose: Choices, language: Language, name: str = "") -> Call | None:
    """None if no value of a program could go into it."""
    if not (rows := _rows(language, name)):
        return None
    setting = Setting(choose.weighted(rows), choose.between(0, 5), ("float32",), Depth.BRIEF)
    call = Drawn(setting, choose.between(0, 255)).call
    return call if movable(call) else None


def movable(call: Call) -> list[int]:
    return [slot for slot, operand in enumerate(call.operands) if operand.is_inexact]


def draw_catalogued(scope: Scope, call: Call, threads: list[Use]) -> list[Use]:
    """A thread in the shape of an operand goes in as it is, with its batch axis and its sharding."""
    choose, operands = scope.choose, []
    for slot in sorted(choose.shuffled(movable(call))[: choose.between(1, 2)]):
        fitting = [x for x in threads if scope[x].type == Type(DType.FLOAT, call.operands[slot].shape)]
        thread = choose.one_of(fitting) if fitting else scope.convert(choose.one_of(threads), SCALAR)
        operands.append(Moved(slot, thread))
    return scope.emit(Catalogued(scope.name(), call.op, call, tuple(operands)))
