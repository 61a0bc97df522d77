"""`lax.scan` and `lax.map`."""

from dataclasses import replace

from transfuzz.constructs.scan import BATCH_SIZE, Map, Scan
from transfuzz.program.names import Use
from transfuzz.strategies.placing import placed_anew, stated
from transfuzz.strategies.registry import draws
from transfuzz.strategies.rows import draw_sliceable, states, with_updates
from transfuzz.strategies.scope import DrawBody, Scope, inside


@draws(Scan, 1.1, 3.6)
def draw_scan(kind: type[Scan], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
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
    header = kind(
        states=states(scope, carries),
        args=scope.args([stated(scope, x, dim=0) for x in xs])
        + scope.ref_args(lambda type: length > 0 and type.shape[:1] == (length,)),
        length=length,
        reverse=choose.chance(0.3),
        unroll=choose.between(2, 3) if scope.odd(weight=0.5) else 1,
        **scope.common_options(kind),
    )
    inner = scope.enter(header, cost=max(length, 1))
    updated, ys = with_updates(inner, header.states, draw_body(inner, inside(header, closure)))
    return scope.emit(replace(header, body=inner.block(), states=updated, outputs=scope.outputs(ys)))


@draws(Map, 0.3, 0.4)
def draw_map(kind: type[Map], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    first, others = draw_sliceable(scope, threads)
    if scope.choose.chance(0.4):  # batches need more rows than most arrays have
        longer = scope.constant(scope[first].type.without_axis(0).with_axis(0, scope.choose.between(3, 5)))
        first, others = placed_anew(scope, longer) if scope.nest.mesh else longer, [first, *others]
    length = scope[first].type.shape[0]
    further, _ = scope.choose.split([x for x in others if scope[x].type.shape[:1] == (length,)], 0.4)
    is_batched = length and scope.has(BATCH_SIZE) and scope.choose.chance(0.6)
    batch_size = scope.choose.between(1, 2 * length) if is_batched else None
    args = scope.args([stated(scope, x, dim=0) for x in (first, *further)])
    header = kind(args=args, batch_size=batch_size, **scope.common_options(kind))
    inner = scope.enter(header, cost=max(length, 1))
    outputs = scope.outputs(draw_body(inner, inside(header, [x for x in others if x not in further])))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))
