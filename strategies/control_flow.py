"""Loops and branches."""

from dataclasses import replace

from transfuzz.program import syntax as s
from transfuzz.program.check.acceptance import is_unrollable
from transfuzz.program.features import Feature
from transfuzz.program.syntax import Result, State, Use
from transfuzz.program.traces import Kind
from transfuzz.program.types import DType, Type
from transfuzz.strategies.arithmetic import combine, draw_count, draw_leaf, draw_predicate, shaped_like
from transfuzz.strategies.maps import draw_sliceable
from transfuzz.strategies.scope import DrawBody, Scope, inside

LOOP_COST = 3


def draw_scan(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    xs, length = [], choose.between(0, 3) if scope.odd(weight=0.5) else scope.draw_size()
    if choose.chance(0.5):
        first, threads = draw_sliceable(scope, threads)
        xs, length = [first], scope[first].type.shape[0]
    is_linear = scope.has_linear(xs + threads)
    passed, closure = scope.route(threads, at_least=0 if xs else 1)
    carries: list[Use] = []
    for value in passed:
        scanned = xs and scope[value].type.shape[:1] == (length,) and choose.chance(0.3)
        (xs if scanned else carries if scope[value].is_linear == is_linear else closure).append(value)
    if not is_linear and choose.chance(0.25):  # it becomes batched or perturbed only after a round or two
        carries.append(scope.constant(scope.draw_type()))
    header = s.Scan(
        states=states(scope, carries),
        args=scope.args(xs),
        length=length,
        reverse=choose.chance(0.3),
        unroll=choose.between(2, 3) if scope.odd(weight=0.5) else 1,
        **scope.manners(),
    )
    inner = scope.enter(header, cost=max(length, 1))
    updated, ys = _updated(inner, header.states, draw_body(inner, inside(header, closure)))
    return scope.emit(replace(header, body=inner.block(), states=updated, outputs=scope.outputs(ys)))


def states(scope: Scope, values: list[Use]) -> tuple[State, ...]:
    """States that stay as they are, until their body is drawn."""
    return tuple(
        State(arg.param, arg.value, Result(arg.param.id), scope.name()) for arg in scope.args(values)
    )


def _updated(
    scope: Scope, carries: tuple[State, ...], results: list[Use]
) -> tuple[tuple[State, ...], list[Use]]:
    """The carries with their next values, and the results that are left."""
    choose, left, updated = scope.choose, list(results), []
    for state in carries:
        if left and choose.chance(0.85):
            update = left[0] if choose.chance(0.2) else left.pop(0)
        else:  # a carry that is forwarded, moves to another's place, or shares a result
            update = choose.one_of([*results, *(Use(other.param.id) for other in carries)])
        updated.append(replace(state, update=Result(shaped_like(scope, update, Use(state.param.id)).id)))
    return tuple(updated), left


def draw_map(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    first, others = draw_sliceable(scope, threads)
    length = scope[first].type.shape[0]
    further, _ = scope.choose.split([x for x in others if scope[x].type.shape[:1] == (length,)], 0.4)
    is_batched = length and scope.has(Feature.MAP_BATCH_SIZE) and scope.choose.chance(0.6)
    batch_size = scope.choose.between(1, length) if is_batched else None
    header = s.Map(args=scope.args([first, *further]), batch_size=batch_size, **scope.manners())
    inner = scope.enter(header, cost=max(length, 1))
    outputs = scope.outputs(draw_body(inner, inside(header, [x for x in others if x not in further])))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))


def _deciding(scope: Scope, threads: list[Use]) -> list[Use]:
    """Those that a branch or a number of rounds may turn on."""
    return [x for x in threads if not (scope[x].owned_by(Kind.SOLVING) or scope[x].is_linear)]


def draw_loop(kind: type[s.Loop], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    stays_static = kind is s.ForiLoop and choose.chance(0.7)
    stop = (
        scope.concrete_constant(Type(DType.INT))
        if stays_static
        else draw_count(scope, _deciding(scope, threads))
    )
    start = scope.concrete_constant(Type(DType.INT)) if scope.odd(weight=0.6) else None
    carries, closure = scope.route(threads, at_least=1)
    if start and choose.chance(0.5):
        choose.one_of([carries, closure]).append(start)
    header = kind(
        states=states(scope, carries), counter=scope.param(), start=start, stop=stop, **scope.manners()
    )
    if (
        isinstance(header, s.ForiLoop)
        and scope.has(Feature.FORI_AS_SCAN)
        and is_unrollable(header, scope.checker)
    ):
        header = replace(header, unroll=2 if scope.odd() else 1)
    else:
        header = replace(header, stopped=scope.nest.may_transpose(scope[x] for x in (*threads, stop)))
    if isinstance(header, s.WhileLoop):
        header = replace(header, in_place=choose.chance(0.5))
    inner = scope.enter(header, LOOP_COST)
    results = draw_body(inner, inside(header, closure) + [Use(header.counter.id)] * choose.chance(0.3))
    if len(results) > len(carries):
        results = [combine(inner, results)]
    updated, _ = _updated(inner, header.states, results)
    finals = scope.emit(replace(header, states=updated, body=inner.block()))
    # Nothing is left to differentiate, unless the results meet the threads again.
    return [combine(scope, [finals[0], *threads]), *finals[1:]] if header.stopped else finals


def draw_branch(kind: type[s.Cond], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    predicate = (draw_count if kind is s.Switch else draw_predicate)(scope, _deciding(scope, threads))
    passed, closure = scope.route(threads)
    spread = scope.has(Feature.COND_OPERANDS) and choose.chance(0.6)
    header = kind(predicate=predicate, args=scope.args(passed), spread=spread, **scope.manners())
    if isinstance(header, s.Switch):
        header = replace(
            header, branches=tuple(choose.shuffled([True, False] + [False] * choose.between(0, 1)))
        )
    tall, short = scope.enter(header), scope.enter(header)
    threads = inside(header, closure)
    results = draw_body(tall, threads)
    others = draw_leaf(short, threads) + (threads if choose.chance(scope.swarm.plumbing) else [])
    others = [x for x in others if scope[x].is_linear == scope.has_linear(threads)]
    pairs = [(result, short.convert(choose.one_of(others), scope[result].type)) for result in results]
    if choose.chance(0.5):
        tall, short, pairs = short, tall, [(b, a) for a, b in pairs]
    outputs = tuple(s.Merged(scope.name(), Result(a.id), Result(b.id)) for a, b in pairs)
    return scope.emit(replace(header, body=tall.block(), otherwise=short.block(), outputs=outputs))
