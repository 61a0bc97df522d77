"""`lax.custom_root`, `lax.custom_linear_solve` and `lax.associative_scan`."""

from dataclasses import replace
from typing import TypeVar

from transfuzz.constructs.solvers import (
    ROOT_AUX,
    AssociativeScan,
    CustomLinearSolve,
    CustomRoot,
    Driven,
    Passed,
)
from transfuzz.program.names import Result, Use
from transfuzz.program.traces import TraceKind
from transfuzz.program.types import FLOAT, SCALAR, DType, Type
from transfuzz.strategies.arithmetic import combine, real
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope

D = TypeVar("D", bound=Driven)

SOLVER_COST = 3
_WIDEST = 9  # elements


@draws(CustomRoot, 0.05, 0.4, cost=SOLVER_COST)
def draw_custom_root(
    kind: type[CustomRoot], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    guess = scope.constant(Type(DType.FLOAT, scope[threads[0]].type.shape[-1:]))
    header = _header(kind, scope, guess)
    if not scope.nest.of_kind(TraceKind.SOLVING) and scope.has(ROOT_AUX) and scope.choose.chance(0.5):
        types = [Type(DType.INT), Type(DType.BOOL), SCALAR]
        extra = (
            scope.choose.one_of(threads)
            if scope.choose.chance(0.4)
            else scope.constant(scope.choose.one_of(types))
        )
        header = replace(header, aux=(Passed(scope.name(), extra),))
    return _finish(scope, header, threads, draw_body)


@draws(CustomLinearSolve, 0.05, 0.3, cost=SOLVER_COST)
def draw_custom_linear_solve(
    kind: type[CustomLinearSolve], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    first, *others = scope.choose.shuffled(threads)
    header = _header(kind, scope, real(scope, first, _WIDEST))
    return _finish(scope, replace(header, symmetric=scope.choose.chance(0.5)), others or threads, draw_body)


@draws(AssociativeScan, 0.05, 0.1, cost=SOLVER_COST)
def draw_associative_scan(
    kind: type[AssociativeScan], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    choose = scope.choose
    types = {x: scope[x].type for x in threads}
    arrays = [
        x for x, type in types.items() if type.dtype in FLOAT and type.shape and 0 < type.size <= _WIDEST
    ]
    xs = choose.one_of(arrays) if arrays else scope.constant(Type(DType.FLOAT, (choose.between(1, 4),)))
    header = replace(
        _header(kind, scope, xs),
        op=choose.one_of(["add", "multiply"]),
        axis=choose.between(0, len(scope[xs].type.shape) - 1),
        reverse=choose.chance(0.3),
    )
    return _finish(scope, header, [x for x in threads if x != xs] or threads, draw_body)


def _header(kind: type[D], scope: Scope, operand: Use) -> D:
    return kind(operand=operand, drive=Result(operand.id), name=scope.name(), returns=scope.draw_packing())


def _finish(scope: Scope, header: Driven, closure: list[Use], draw_body: DrawBody) -> list[Use]:
    inner = scope.enter(header, SOLVER_COST)
    drive, operand = combine(inner, draw_body(inner, closure)), scope[header.operand].type
    is_whole = inner[drive].type.shape == operand.shape and not isinstance(header, AssociativeScan)
    drive = inner.convert(drive, operand if is_whole else SCALAR)
    return scope.emit(replace(header, body=inner.block(), drive=Result(drive.id)))
