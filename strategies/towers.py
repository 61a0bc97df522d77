"""Stacks constructs on one another."""

import importlib
from collections.abc import Callable
from functools import partial

from transfuzz.constructs import CONSTRUCTS
from transfuzz.program.names import Use
from transfuzz.program.types import SCALAR
from transfuzz.strategies import refs
from transfuzz.strategies.arithmetic import combine, draw_leaf, draw_plumbing, draw_unary, without_keys
from transfuzz.strategies.effects import draw_effects
from transfuzz.strategies.placing import placed_anew, replicated, summed
from transfuzz.strategies.registry import ROWS, Drawer
from transfuzz.strategies.scope import Scope

Level = Callable[[Scope, list[Use], int], list[Use]]  # draws all from a height down

MAX_COST = 500  # how often a statement may run in the Python loops
MAX_RESULTS = 3
_ATTEMPTS = 3

# A construct's strategy is in the module that is named as its own is.
for _kind in CONSTRUCTS.values():
    if _kind.__module__.startswith("transfuzz.constructs."):
        importlib.import_module(_kind.__module__.replace(".constructs.", ".strategies."))


def draw_tower(scope: Scope, threads: list[Use], height: int) -> list[Use]:
    """Draws up to `height` nested constructs over `threads`, and gives results that depend on them all."""
    choose, swarm = scope.choose, scope.swarm
    if choose.chance(swarm.arithmetic + 0.5 * bool(scope.nest.axes)):
        first, *rest = choose.shuffled(threads)
        threads = [draw_unary(scope, first), *rest]
    threads = refs.with_access(scope, threads)
    draw_effects(scope, threads)
    threads = [placed_anew(scope, x) if choose.chance(swarm.resharded) else x for x in threads]
    passed = _misrouted(scope, threads) if choose.chance(swarm.plumbing / 3) else threads
    results = draw_construct(scope, passed, height) if height else draw_leaf(scope, passed)
    if height and choose.chance(swarm.wide):
        results = _widened(scope, threads, results, min(height, 2))
    if height:  # an integer has no derivative, and must not seem to have one to the op that takes it
        results = [
            draw_plumbing(scope, x) if not scope[x].type.is_inexact and choose.chance(0.5) else x
            for x in results
        ]
    if height and choose.chance(swarm.arithmetic):
        results[0] = combine(scope, [draw_unary(scope, results[0]), choose.one_of(threads)])
    results = refs.with_access(scope, results)
    draw_effects(scope, results)
    if choose.chance(swarm.plumbing):
        results = _replumbed(scope, threads, results)
    if linear := [thread for thread in threads if scope[thread].is_linear]:
        results = [x if scope[x].is_linear else combine(scope, [x, choose.one_of(linear)]) for x in results]
    most = MAX_RESULTS + swarm.steps
    return [*results[: most - 1], combine(scope, rest)] if (rest := results[most - 1 :]) else results


def _widened(scope: Scope, threads: list[Use], results: list[Use], height: int) -> list[Use]:
    """A second construct goes on from some results, or starts from the same values and meets the first."""
    choose = scope.choose
    fed, kept = choose.split(results, 0.5, at_least=1)
    if choose.chance(0.4):
        return kept + draw_construct(scope, [combine(scope, fed), choose.one_of(threads)], height)
    first, *others = draw_construct(scope, threads, choose.between(1, height))
    return [combine(scope, [first, *fed]), *kept, *others]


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


def draw_construct(scope: Scope, threads: list[Use], height: int, inside: Level = draw_tower) -> list[Use]:
    """`fits` knows only the threads. Now and then JAX refuses what the body turns out to do."""
    for _ in range(_ATTEMPTS):
        if not (weights := _weights(scope, threads, height)):
            break
        row = scope.choose.weighted(weights)
        if results := scope.attempt(partial(_draw_row, row, scope, threads, height, inside)):
            return results
    return draw_leaf(scope, threads)


def _draw_row(row: Drawer, scope: Scope, threads: list[Use], height: int, inside: Level) -> list[Use]:
    if not row.kind.transposable:  # then it can only compute a coefficient
        threads = [thread for thread in threads if not scope[thread].is_linear] or [scope.constant(SCALAR)]

    def fitted(scope: Scope, values: list[Use]) -> list[Use]:
        values = values if row.kind.takes_keys else without_keys(scope, values)
        return values if row.kind.on_mesh else replicated(scope, values)

    def draw_body(inner: Scope, inputs: list[Use]) -> list[Use]:
        return fitted(inner, inside(inner, inputs, height - 1))

    results = row.draw(row.kind, scope, fitted(scope, threads), draw_body)
    return [
        summed(scope, x, to_reduced=bool(scope.enclosing))
        if scope.spec(x) and scope.choose.chance(0.9)
        else x
        for x in results
    ]


def _weights(scope: Scope, threads: list[Use], height: int) -> dict[Drawer, float]:
    swarm, values = scope.swarm, [scope[thread] for thread in threads if not scope[thread].is_linear]
    order = sum(ROWS[keyword].order for keyword in scope.enclosing)
    most = MAX_COST * (2 if len(scope.enclosing) < 2 else 1)  # so that the two dearest can meet
    rows = [
        row
        for row in map(ROWS.__getitem__, CONSTRUCTS)
        if scope.language.has(row.kind.keyword)
        and (row.kind.on_mesh or row.kind.takes_varying or not (scope.nest.mesh and scope.nest.mesh.varying))
        and row.fits(scope.nest, values)
        and (row.cost == 1 or scope.cost * row.cost <= most)
        and order + row.order <= max(swarm.order, order)
    ]
    due = [keyword for keyword, at in swarm.due if height <= at and keyword not in scope.enclosing]
    rows = next(([row] for keyword in due for row in rows if row.kind.keyword == keyword), rows)

    def weight(row: Drawer) -> float:
        usual = 1 if swarm.even else row.weight_under_derivative if order else row.weight
        # A construct's second appearance teaches less than another's first.
        repeats = 0 if swarm.repeats else scope.enclosing.count(row.kind.keyword)
        return usual * swarm.favour.get(row.kind.keyword, 1) / (1 + 3 * repeats)

    return {row: weight(row) for row in rows if weight(row)}
