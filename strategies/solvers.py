"""`odeint`, `custom_root`, `custom_linear_solve` and `associative_scan`, whose functions have to behave."""

from dataclasses import replace
from typing import TypeVar

from transfuzz.program import syntax as s
from transfuzz.program.features import Feature
from transfuzz.program.syntax import Result, Use
from transfuzz.program.traces import Kind
from transfuzz.program.types import FLOAT, INEXACT, SCALAR, DType, Type
from transfuzz.strategies.arithmetic import combine, real
from transfuzz.strategies.control_flow import states
from transfuzz.strategies.scope import DrawBody, Scope, inside

D = TypeVar("D", bound=s.Driven)

ODEINT_COST = 30  # for each interval
SOLVER_COST = 3
_WIDEST = 9  # elements


def draw_odeint(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    suitable = [x for x in threads if scope[x].type.size and scope[x].type.dtype in INEXACT - {DType.HALF}]
    starts, _ = choose.split(suitable, 0.2, at_least=0 if choose.chance(0.3) else 1)
    passed, closure = scope.route([x for x in threads if x not in starts])
    starts = starts or [scope.constant(choose.one_of([SCALAR, Type(DType.FLOAT, (2,))]))]
    if choose.chance(0.2):
        starts[0] = scope.cast(starts[0], DType.COMPLEX)
    header = s.Odeint(
        states=states(scope, starts),
        time=scope.param(),
        args=scope.args(passed),
        points=choose.weighted({2: 5, 3: 1}),
        takes=scope.draw_packing(),
    )
    inner = scope.enter(header, ODEINT_COST * (header.points - 1), scope.nest.odeint_may_read)
    drive = combine(
        inner, draw_body(inner, inside(header, closure) + [Use(header.time.id)] * choose.chance(0.4))
    )
    updated = tuple(
        replace(y, update=Result(_slope(inner, drive, Use(y.param.id)).id)) for y in header.states
    )
    return scope.emit(replace(header, body=inner.block(), states=updated))


def _slope(scope: Scope, drive: Use, y: Use) -> Use:
    """Dynamics in which `y` decays towards something bounded, whatever `drive` is."""
    shape = scope[y].type.shape
    fitted = scope.convert(drive, Type(DType.FLOAT, shape if scope[drive].type.shape == shape else ()))
    return scope.apply("subtract", scope.cast(scope.apply("tanh", fitted), scope[y].type.dtype), y)


def draw_custom_root(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    guess = scope.constant(Type(DType.FLOAT, scope[threads[0]].type.shape[-1:]))
    header = _header(s.CustomRoot, scope, guess)
    if not scope.nest.of_kind(Kind.SOLVING) and scope.has(Feature.ROOT_AUX) and scope.choose.chance(0.5):
        types = [Type(DType.INT), Type(DType.BOOL), SCALAR]
        extra = (
            scope.choose.one_of(threads)
            if scope.choose.chance(0.4)
            else scope.constant(scope.choose.one_of(types))
        )
        header = replace(header, aux=(s.Passed(scope.name(), extra),))
    return _finish(scope, header, threads, draw_body)


def draw_custom_linear_solve(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    first, *others = scope.choose.shuffled(threads)
    header = _header(s.CustomLinearSolve, scope, real(scope, first, _WIDEST))
    return _finish(scope, replace(header, symmetric=scope.choose.chance(0.5)), others or threads, draw_body)


def draw_associative_scan(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    types = {x: scope[x].type for x in threads}
    arrays = [
        x for x, type in types.items() if type.dtype in FLOAT and type.shape and 0 < type.size <= _WIDEST
    ]
    xs = choose.one_of(arrays) if arrays else scope.constant(Type(DType.FLOAT, (choose.between(1, 4),)))
    header = replace(
        _header(s.AssociativeScan, scope, xs),
        op=choose.one_of(["add", "multiply"]),
        axis=choose.between(0, len(scope[xs].type.shape) - 1),
        reverse=choose.chance(0.3),
    )
    return _finish(scope, header, [x for x in threads if x != xs] or threads, draw_body)


def _header(kind: type[D], scope: Scope, operand: Use) -> D:
    return kind(operand=operand, drive=Result(operand.id), name=scope.name(), returns=scope.draw_packing())


def _finish(scope: Scope, header: s.Driven, closure: list[Use], draw_body: DrawBody) -> list[Use]:
    inner = scope.enter(header, SOLVER_COST)
    drive, operand = combine(inner, draw_body(inner, closure)), scope[header.operand].type
    is_whole = inner[drive].type.shape == operand.shape and not isinstance(header, s.AssociativeScan)
    drive = inner.convert(drive, operand if is_whole else SCALAR)
    return scope.emit(replace(header, body=inner.block(), drive=Result(drive.id)))
