"""`scan`, `cond` and `odeint`."""

from dataclasses import replace

from transfuzz.program.syntax import Cond, Merged, Odeint, Result, Scan, State, Use
from transfuzz.program.traces import Kind
from transfuzz.program.types import DType, Type
from transfuzz.strategies.arithmetic import combine, draw_leaf, draw_predicate, shaped_like
from transfuzz.strategies.scope import DrawBody, Scope, inside
from transfuzz.strategies.transforms import draw_sliceable

ODEINT_COST = 30  # for each interval


def draw_scan(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    xs, length = [], scope.draw_size()
    if choose.chance(0.5):
        first, threads = draw_sliceable(scope, threads)
        xs, length = [first], scope[first].type.shape[0]
    passed, closure = scope.route(threads, at_least=0 if xs else 1)
    carries: list[Use] = []
    for value in passed:
        scanned = xs and scope[value].type.shape[:1] == (length,) and choose.chance(0.3)
        (xs if scanned else carries).append(value)
    header = Scan(
        states=_states(scope, carries),
        args=scope.args(xs),
        length=length,
        reverse=choose.chance(0.3),
        takes=scope.draw_packing(),
        returns=scope.draw_packing(),
    )
    inner = scope.enter(header, cost=length)
    results = draw_body(inner, inside(header, closure))
    ys = list(results)
    states = []
    for state in header.states:
        if ys and choose.chance(0.85):
            update = ys[0] if choose.chance(0.2) else ys.pop(0)
        else:  # a carry that is forwarded, moves to another's place, or shares a result
            update = choose.one_of([*results, *(Use(other.param.id) for other in header.states)])
        states.append(replace(state, update=Result(shaped_like(inner, update, Use(state.param.id)).id)))
    return scope.emit(replace(header, body=inner.block(), states=tuple(states), outputs=scope.outputs(ys)))


def draw_cond(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    predicate = draw_predicate(scope, [value for value in threads if not scope[value].owned_by(Kind.SOLVING)])
    passed, closure = scope.route(threads)
    header = Cond(
        predicate=predicate, args=scope.args(passed), takes=scope.draw_packing(), returns=scope.draw_packing()
    )
    tall, short = scope.enter(header), scope.enter(header)
    threads = inside(header, closure)
    results = draw_body(tall, threads)
    others = draw_leaf(short, threads) + (threads if scope.choose.chance(scope.swarm.plumbing) else [])
    pairs = [(result, short.convert(scope.choose.one_of(others), scope[result].type)) for result in results]
    if scope.choose.chance(0.5):
        tall, short, pairs = short, tall, [(b, a) for a, b in pairs]
    outputs = tuple(Merged(scope.name(), Result(a.id), Result(b.id)) for a, b in pairs)
    return scope.emit(replace(header, body=tall.block(), otherwise=short.block(), outputs=outputs))


def draw_odeint(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    starts, others = choose.split(threads, 0.2, at_least=0 if choose.chance(0.3) else 1)
    starts = starts or [scope.constant(scope.draw_type())]
    if choose.chance(0.2):
        starts[0] = scope.convert(starts[0], Type(DType.COMPLEX, scope[starts[0]].type.shape))
    passed, closure = scope.route(others)
    header = Odeint(
        states=_states(scope, starts),
        time=scope.param(),
        args=scope.args(passed),
        points=choose.weighted({2: 3, 3: 1}),
        takes=scope.draw_packing(),
    )
    inner = scope.enter(header, ODEINT_COST * (header.points - 1), scope.nest.odeint_may_read)
    results = draw_body(
        inner, inside(header, closure) + ([Use(header.time.id)] if choose.chance(0.4) else [])
    )
    drive = combine(inner, results)
    states = tuple(replace(s, update=Result(_slope(inner, drive, Use(s.param.id)).id)) for s in header.states)
    return scope.emit(replace(header, body=inner.block(), states=states))


def _states(scope: Scope, values: list[Use]) -> tuple[State, ...]:
    """States that stay as they are, until their body is drawn."""
    return tuple(
        State(arg.param, arg.value, Result(arg.param.id), scope.name()) for arg in scope.args(values)
    )


def _slope(scope: Scope, drive: Use, y: Use) -> Use:
    """Dynamics in which `y` decays towards something bounded, whatever `drive` is."""
    shape = scope[y].type.shape
    real = scope.convert(drive, Type(DType.FLOAT, shape if scope[drive].type.shape == shape else ()))
    bounded = scope.apply("tanh", real)
    return scope.apply(
        "subtract", scope.convert(bounded, replace(scope[bounded].type, dtype=scope[y].type.dtype)), y
    )
