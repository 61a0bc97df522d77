"""Stacks constructs on one another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from transfuzz.program import syntax as s
from transfuzz.program.check.acceptance import LINEAR
from transfuzz.program.syntax import Use
from transfuzz.program.traces import Kind, Nest, Value
from transfuzz.program.types import SCALAR
from transfuzz.strategies import control_flow, custom, derivatives, maps, refs, solvers, staging
from transfuzz.strategies.arithmetic import combine, draw_leaf, draw_plumbing, draw_unary
from transfuzz.strategies.derivatives import DERIVATIVE_COST
from transfuzz.strategies.scope import DrawBody, Scope

MAX_COST = 500  # how often a statement may run in the Python loops
MAX_RESULTS = 3
_ATTEMPTS = 3

Fits = Callable[[Nest, Sequence[Value]], bool]


@dataclass(frozen=True)
class Row:
    """A construct, its weight where nothing differentiates and where something does, and where it may go.

    The weights follow from the language: a rule runs only under a derivative, and one derivative is
    enough to make the most of what it encloses. What JAX builds from another construct is rarer than that
    one, and `odeint` is rare because it is slow to compile.
    """

    kind: type[s.Construct]
    draw: Callable[[Scope, list[Use], DrawBody], list[Use]]
    weight: float
    weight_under_derivative: float
    cost: float = 2
    order: int = 0  # how many derivatives it takes
    fits: Fits = lambda nest, threads: True


def _derivative(
    kind: type[s.Construct], draw: Callable[..., list[Use]], weight: float, order: int = 1
) -> Row:
    return Row(kind, draw, weight, weight / 5, DERIVATIVE_COST**order, order)


def _takes_reverse_rule(nest: Nest, threads: Sequence[Value]) -> bool:
    return nest.custom_vjp_may_take(threads, calls_itself=False)


def _may_loop(nest: Nest, threads: Sequence[Value]) -> bool:
    """Under reverse mode it needs `stop_gradient`, which the dynamics of an ODE cannot have."""
    return not (nest.of_kind(Kind.SOLVING) and nest.may_transpose(threads))


def _has_devices(nest: Nest, threads: Sequence[Value]) -> bool:
    return not any(trace.on_devices for trace in nest.traces)


ROWS = [
    Row(s.Jit, staging.draw_jit, 2.8, 1.7, cost=1),
    Row(s.Checkpoint, staging.draw_checkpoint, 0.3, 1.2, cost=1),
    Row(s.ClosureConvert, staging.draw_closure_convert, 0.05, 0.15, cost=1),
    Row(s.Vmap, partial(maps.draw_map, s.Vmap), 2.6, 7),
    Row(s.Pmap, partial(maps.draw_map, s.Pmap), 0.15, 0.4, fits=_has_devices),
    Row(s.ShardMap, partial(maps.draw_map, s.ShardMap), 0.5, 1.2, fits=_has_devices),
    Row(s.NewRef, refs.draw_new_ref, 0.6, 1.5, cost=1),
    _derivative(s.Grad, derivatives.draw_grad, 6),
    _derivative(s.Vjp, derivatives.draw_vjp, 2.5),
    _derivative(s.Jacrev, partial(derivatives.draw_jacobian, s.Jacrev), 0.4),
    _derivative(s.LinearTranspose, derivatives.draw_linear_transpose, 0.5),
    _derivative(s.Jvp, partial(derivatives.draw_jvp, s.Jvp), 3),
    _derivative(s.Linearize, partial(derivatives.draw_jvp, s.Linearize), 0.6),
    _derivative(s.Jacfwd, partial(derivatives.draw_jacobian, s.Jacfwd), 0.5),
    _derivative(s.Hessian, partial(derivatives.draw_jacobian, s.Hessian), 0.3, order=2),
    Row(s.Scan, control_flow.draw_scan, 1.1, 3.6),
    Row(s.Map, control_flow.draw_map, 0.3, 0.4),
    Row(s.ForiLoop, partial(control_flow.draw_loop, s.ForiLoop), 0.2, 0.4, control_flow.LOOP_COST),
    Row(
        s.WhileLoop,
        partial(control_flow.draw_loop, s.WhileLoop),
        0.7,
        1,
        control_flow.LOOP_COST,
        fits=_may_loop,
    ),
    Row(s.AssociativeScan, solvers.draw_associative_scan, 0.05, 0.1, solvers.SOLVER_COST),
    Row(s.Cond, partial(control_flow.draw_branch, s.Cond), 0.8, 1.8),
    Row(s.Switch, partial(control_flow.draw_branch, s.Switch), 0.15, 0.4),
    Row(
        s.Odeint,
        solvers.draw_odeint,
        0.1,
        0.9,
        solvers.ODEINT_COST,
        fits=lambda nest, threads: all(map(nest.odeint_may_read, threads)),
    ),
    Row(s.CustomJvp, custom.draw_custom_jvp, 0.2, 3.4),
    Row(s.CustomVjp, custom.draw_custom_vjp, 0.2, 4, fits=_takes_reverse_rule),
    Row(s.CustomGradient, custom.draw_custom_gradient, 0.03, 0.3, fits=_takes_reverse_rule),
    Row(
        s.CustomVmap,
        staging.draw_custom_vmap,
        0.15,
        1,
        fits=lambda nest, threads: not nest.may_split(threads),
    ),
    Row(s.CustomRoot, solvers.draw_custom_root, 0.05, 0.4, solvers.SOLVER_COST),
    Row(s.CustomLinearSolve, solvers.draw_custom_linear_solve, 0.05, 0.3, solvers.SOLVER_COST),
]
_ORDERS = {row.kind.keyword: row.order for row in ROWS}


def draw_tower(scope: Scope, threads: list[Use], height: int) -> list[Use]:
    """Draws up to `height` nested constructs over `threads`, and gives results that depend on them all."""
    choose, swarm = scope.choose, scope.swarm
    if choose.chance(swarm.arithmetic + 0.5 * bool(scope.nest.axis)):
        first, *rest = choose.shuffled(threads)
        threads = [draw_unary(scope, first), *rest]
    threads = refs.with_access(scope, threads)
    passed = _misrouted(scope, threads) if choose.chance(swarm.plumbing / 3) else threads
    results = _draw_construct(scope, passed, height) if height else draw_leaf(scope, passed)
    if height and choose.chance(swarm.wide):
        fed, kept = choose.split(results, 0.5, at_least=1)
        results = kept + _draw_construct(scope, [combine(scope, fed), choose.one_of(threads)], min(height, 2))
    if height:  # an integer has no derivative, and must not seem to have one to the op that takes it
        results = [
            draw_plumbing(scope, x) if not scope[x].type.is_inexact and choose.chance(0.5) else x
            for x in results
        ]
    if height and choose.chance(swarm.arithmetic):
        results[0] = combine(scope, [draw_unary(scope, results[0]), choose.one_of(threads)])
    results = refs.with_access(scope, results)
    if choose.chance(swarm.plumbing):
        results = _replumbed(scope, threads, results)
    if linear := [thread for thread in threads if scope[thread].is_linear]:
        results = [x if scope[x].is_linear else combine(scope, [x, choose.one_of(linear)]) for x in results]
    most = MAX_RESULTS + swarm.steps
    return [*results[: most - 1], combine(scope, rest)] if (rest := results[most - 1 :]) else results


def _misrouted(scope: Scope, threads: list[Use]) -> list[Use]:
    """With one of them twice, or without one, which leaves an argument unused."""
    first, *rest = scope.choose.shuffled(threads)
    return rest if len(rest) > 1 else [first, first, *rest]


def _replumbed(scope: Scope, threads: list[Use], results: list[Use]) -> list[Use]:
    """With an input forwarded, or a result repeated or left unused."""
    choose = scope.choose
    if len(results) > 1 and choose.chance(0.15):
        return choose.shuffled(results)[1:]
    extra = choose.one_of(threads + results)
    extra = draw_plumbing(scope, extra) if choose.chance(0.5) else extra
    at = choose.between(0, len(results))
    return [*results[:at], extra, *results[at:]]


def _draw_construct(scope: Scope, threads: list[Use], height: int) -> list[Use]:
    """`fits` knows only the threads. Now and then JAX refuses what the body turns out to do."""
    for _ in range(_ATTEMPTS):
        if not (weights := _weights(scope, threads, height)):
            break
        row = scope.choose.weighted(weights)
        if results := scope.attempt(partial(_draw_row, row, scope, threads, height)):
            return results
    return draw_leaf(scope, threads)


def _draw_row(row: Row, scope: Scope, threads: list[Use], height: int) -> list[Use]:
    if not issubclass(row.kind, LINEAR):  # then it can only compute a coefficient
        threads = [thread for thread in threads if not scope[thread].is_linear] or [scope.constant(SCALAR)]
    return row.draw(scope, threads, lambda inner, inputs: draw_tower(inner, inputs, height - 1))


def _weights(scope: Scope, threads: list[Use], height: int) -> dict[Row, float]:
    swarm, values = scope.swarm, [scope[thread] for thread in threads if not scope[thread].is_linear]
    order = sum(_ORDERS[keyword] for keyword in scope.enclosing)
    most = MAX_COST * (2 if len(scope.enclosing) < 2 else 1)  # so that the two dearest can meet
    rows = [
        row
        for row in ROWS
        if scope.language.has(row.kind.keyword)
        and row.fits(scope.nest, values)
        and (row.cost == 1 or scope.cost * row.cost <= most)
        and order + row.order <= max(swarm.order, order)
    ]
    if swarm.due and height <= swarm.due[1] and swarm.due[0] not in scope.enclosing:
        rows = [row for row in rows if row.kind.keyword == swarm.due[0]] or rows

    def weight(row: Row) -> float:
        usual = 1 if swarm.even else row.weight_under_derivative if order else row.weight
        # A construct's second appearance teaches less than another's first.
        repeats = 0 if swarm.even and not swarm.favour else scope.enclosing.count(row.kind.keyword)
        return usual * swarm.favour.get(row.kind.keyword, 1) / (1 + 3 * repeats)

    return {row: weight(row) for row in rows if weight(row)}
