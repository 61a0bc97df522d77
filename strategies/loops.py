"""`lax.fori_loop` and `lax.while_loop`."""

from collections.abc import Sequence
from dataclasses import replace

from transfuzz.constructs.loops import FORI_AS_SCAN, ForiLoop, Loop, WhileLoop
from transfuzz.program.names import Use
from transfuzz.program.traces import Nest, TraceKind, Value
from transfuzz.program.types import DType, Type
from transfuzz.strategies.arithmetic import combine, draw_count
from transfuzz.strategies.registry import draws
from transfuzz.strategies.rows import deciding, states, with_updates
from transfuzz.strategies.scope import DrawBody, Scope, inside

LOOP_COST = 3


def _may_loop(nest: Nest, threads: Sequence[Value]) -> bool:
    """Under reverse mode it needs `stop_gradient`, which the dynamics of an ODE cannot have."""
    return not (nest.of_kind(TraceKind.SOLVING) and nest.may_transpose(threads))


@draws(ForiLoop, 0.2, 0.4, cost=LOOP_COST)
@draws(WhileLoop, 0.7, 1, cost=LOOP_COST, fits=_may_loop)
def draw_loop(kind: type[Loop], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    stays_static = kind is ForiLoop and choose.chance(0.7)
    stop = (
        scope.concrete_constant(Type(DType.INT))
        if stays_static
        else draw_count(scope, deciding(scope, threads))
    )
    start = scope.concrete_constant(Type(DType.INT)) if scope.odd(weight=0.6) else None
    carries, closure = scope.route(threads, at_least=1)
    if start and choose.chance(0.5):
        choose.one_of([carries, closure]).append(start)
    header = kind(
        states=states(scope, carries),
        counter=scope.param(),
        start=start,
        stop=stop,
        **scope.common_options(kind),
    )
    if isinstance(header, ForiLoop) and scope.has(FORI_AS_SCAN) and header.is_unrollable(scope.checker):
        header = replace(header, unroll=2 if scope.odd() else 1)
    else:
        header = replace(header, stopped=scope.nest.may_transpose(scope[x] for x in (*threads, stop)))
        header = replace(header, boxed=header.boxed and not header.stopped)
    if isinstance(header, WhileLoop):
        header = replace(header, in_place=choose.chance(0.5))
    inner = scope.enter(header, LOOP_COST)
    results = draw_body(inner, inside(header, closure) + [Use(header.counter.id)] * choose.chance(0.3))
    if len(results) > len(carries):
        results = [combine(inner, results)]
    updated, _ = with_updates(inner, header.states, results)
    finals = scope.emit(replace(header, states=updated, body=inner.block()))
    # Nothing is left to differentiate, unless the results meet the threads again.
    return [combine(scope, [finals[0], *threads]), *finals[1:]] if header.stopped else finals
