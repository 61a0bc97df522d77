"""`jax.experimental.ode.odeint`."""

from dataclasses import replace
from functools import partial

from transfuzz.constructs.odeint import STATE_DTYPES, Odeint, may_read
from transfuzz.program.names import Result, Use
from transfuzz.program.types import SCALAR, DType, Type
from transfuzz.strategies.arithmetic import combine
from transfuzz.strategies.registry import draws
from transfuzz.strategies.rows import states
from transfuzz.strategies.scope import DrawBody, Scope, inside

ODEINT_COST = 30  # for each interval


@draws(Odeint, 0.1, 0.9, cost=ODEINT_COST, fits=lambda nest, threads: all(may_read(nest, x) for x in threads))
def draw_odeint(kind: type[Odeint], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    suitable = [x for x in threads if scope[x].type.size and scope[x].type.dtype in STATE_DTYPES]
    starts, _ = choose.split(suitable, 0.2, at_least=0 if choose.chance(0.3) else 1)
    passed, closure = scope.route([x for x in threads if x not in starts])
    starts = starts or [scope.constant(choose.one_of([SCALAR, Type(DType.FLOAT, (2,))]))]
    if choose.chance(0.2):
        starts[0] = scope.cast(starts[0], DType.COMPLEX)
    header = kind(
        states=states(scope, starts),
        time=scope.param(),
        args=scope.args(passed),
        points=choose.weighted({2: 5, 3: 1}),
        takes=scope.draw_packing(),
    )
    inner = scope.enter(header, ODEINT_COST * (header.points - 1), partial(may_read, scope.nest))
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
