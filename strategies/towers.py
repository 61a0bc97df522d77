"""Stacks constructs on one another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from transfuzz.program.syntax import Use
from transfuzz.program.traces import Nest, Value
from transfuzz.strategies.arithmetic import combine, draw_leaf, draw_unary
from transfuzz.strategies.control_flow import ODEINT_COST, draw_cond, draw_odeint, draw_scan
from transfuzz.strategies.custom import draw_custom_jvp, draw_custom_vjp
from transfuzz.strategies.scope import DrawBody, Scope
from transfuzz.strategies.transforms import (
    DERIVATIVE_COST,
    draw_grad,
    draw_jit,
    draw_jvp,
    draw_vjp,
    draw_vmap,
)

MAX_COST = 600  # how often a statement may run in the Python loops
MAX_ORDER = 2
MAX_RESULTS = 3

_DERIVATIVES = ("grad", "vjp", "jvp")


@dataclass(frozen=True)
class Row:
    """A construct, its weight where nothing differentiates and where something does, and where it may go.

    The weights follow from the language: a rule runs only under a derivative, and one derivative is
    enough to make the most of what it encloses. `odeint` is rare because it is slow to compile.
    """

    keyword: str
    draw: Callable[[Scope, list[Use], DrawBody], list[Use]]
    weight: float
    weight_under_derivative: float
    cost: float = 2
    fits: Callable[[Nest, Sequence[Value]], bool] = lambda nest, threads: True


CONSTRUCTS = [
    Row("jit", draw_jit, 3, 2, cost=1),
    Row("vmap", draw_vmap, 3, 6),
    Row("grad", draw_grad, 6, 1, DERIVATIVE_COST),
    Row("vjp", draw_vjp, 3, 0.5, DERIVATIVE_COST),
    Row("jvp", draw_jvp, 3, 0.7, DERIVATIVE_COST),
    Row("scan", draw_scan, 1.5, 4),
    Row("cond", draw_cond, 1, 2.5),
    Row("odeint", draw_odeint, 0.2, 0.8, ODEINT_COST, lambda nest, xs: all(map(nest.odeint_may_read, xs))),
    Row("custom_jvp", draw_custom_jvp, 0.3, 3),
    Row(
        "custom_vjp",
        draw_custom_vjp,
        0.3,
        4,
        2,
        lambda nest, xs: nest.custom_vjp_may_take(xs, calls_itself=False),
    ),
]


def draw_tower(scope: Scope, threads: list[Use], height: int) -> list[Use]:
    """Draws up to `height` nested constructs over `threads`, and gives results that depend on them all."""
    choose, swarm = scope.choose, scope.swarm
    if height == 0:
        return draw_leaf(scope, threads)
    if choose.chance(swarm.arithmetic):
        first, *rest = choose.shuffled(threads)
        threads = [draw_unary(scope, first), *rest]
    results = _draw_construct(scope, threads, height)
    if choose.chance(swarm.wide):
        fed, kept = choose.split(results, 0.5, at_least=1)
        results = kept + _draw_construct(scope, [combine(scope, fed), choose.one_of(threads)], min(height, 2))
    if choose.chance(swarm.arithmetic):
        results[0] = combine(scope, [draw_unary(scope, results[0]), choose.one_of(threads)])
    if choose.chance(swarm.plumbing):
        results.insert(choose.between(0, len(results)), choose.one_of(threads + results))
    return (
        [*results[: MAX_RESULTS - 1], combine(scope, rest)]
        if (rest := results[MAX_RESULTS - 1 :])
        else results
    )


def _draw_construct(scope: Scope, threads: list[Use], height: int) -> list[Use]:
    order = sum(keyword in _DERIVATIVES for keyword in scope.enclosing)
    values = [scope[thread] for thread in threads]
    weights = {
        # A construct's second appearance teaches less than another's first.
        row: favour
        * (row.weight_under_derivative if order else row.weight)
        / (1 + 3 * scope.enclosing.count(row.keyword))
        for row, favour in zip(CONSTRUCTS, scope.swarm.favour, strict=True)
        if row.fits(scope.nest, values)
        and (row.cost == 1 or scope.cost * row.cost <= MAX_COST)
        and (order < MAX_ORDER or row.keyword not in _DERIVATIVES)
    }
    row = scope.choose.weighted(weights)
    return row.draw(scope, threads, lambda inner, inputs: draw_tower(inner, inputs, height - 1))
