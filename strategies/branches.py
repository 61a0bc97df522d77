"""`lax.cond` and `lax.switch`."""

from dataclasses import replace

from transfuzz.constructs.branches import SEVERAL_OPERANDS, Cond, Merged, Switch
from transfuzz.program.names import Result, Use
from transfuzz.program.traces import TraceKind
from transfuzz.strategies.arithmetic import draw_count, draw_leaf, draw_predicate
from transfuzz.strategies.placing import like, settled
from transfuzz.strategies.registry import draws
from transfuzz.strategies.rows import deciding
from transfuzz.strategies.scope import DrawBody, Scope, inside


@draws(Cond, 0.8, 1.8)
@draws(Switch, 0.15, 0.4)
def draw_branch(kind: type[Cond], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    predicate = (draw_count if kind is Switch else draw_predicate)(scope, deciding(scope, threads))
    passed, closure = scope.route(threads)
    spread = scope.has(SEVERAL_OPERANDS) and choose.chance(0.6)
    header = kind(
        predicate=predicate,
        args=scope.args(passed) + (() if scope.nest.of_kind(TraceKind.BATCHING) else scope.ref_args()),
        spread=spread,
        **scope.common_options(kind),
    )
    if isinstance(header, Switch):
        header = replace(
            header, branches=tuple(choose.shuffled([True, False] + [False] * choose.between(0, 1)))
        )
    tall, short = scope.enter(header), scope.enter(header)
    threads = inside(header, closure)
    results = [settled(tall, x) for x in draw_body(tall, threads)]
    others = draw_leaf(short, threads) + (threads if choose.chance(scope.swarm.plumbing) else [])
    others = [x for x in others if scope[x].is_linear == scope.has_linear(threads)]
    pairs = [(x, like(short, short.convert(choose.one_of(others), scope[x].type), x)) for x in results]
    if choose.chance(0.5):
        tall, short, pairs = short, tall, [(b, a) for a, b in pairs]
    outputs = tuple(Merged(scope.name(), Result(a.id), Result(b.id)) for a, b in pairs)
    return scope.emit(replace(header, body=tall.block(), otherwise=short.block(), outputs=outputs))
