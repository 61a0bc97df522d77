"""`custom_jvp` and `custom_vjp`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from transfuzz.program.syntax import CustomJvp, CustomVjp, Derivation, Use
from transfuzz.program.traces import Value
from transfuzz.program.types import SCALAR, Origin
from transfuzz.strategies.scope import DrawBody, Scope, inside

C = TypeVar("C", CustomJvp, CustomVjp)


def draw_custom_jvp(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    may_capture = _capture_test(scope, threads)
    passed, closure = _route(scope, threads, may_capture)
    nondiff, closure = scope.choose.split(closure, 0.25)
    header = CustomJvp(
        args=scope.args(passed),
        nondiff=scope.args(nondiff),
        derivation=Derivation.AUTODIFF,
        calls_itself=scope.choose.chance(0.5),
    )
    return _finish(scope, header, closure, draw_body, may_capture, may_capture)


def draw_custom_vjp(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    derivation = choose.one_of([Derivation.AUTODIFF, Derivation.PULLBACK])
    in_fwd, in_bwd = _capture_test(scope, threads), _capture_test(scope, threads, backward=True)
    may_capture = in_bwd if derivation is Derivation.AUTODIFF else in_fwd
    passed, closure = _route(scope, threads, may_capture)
    may_call_itself = scope.nest.custom_vjp_may_take([scope[x] for x in passed], calls_itself=True)
    header = CustomVjp(
        args=scope.args(passed),
        nondiff=scope.args([scope.new_constant(SCALAR, Origin.PYTHON)] if choose.chance(0.15) else []),
        derivation=derivation,
        calls_itself=may_call_itself and choose.chance(0.5),
        saves_output=choose.chance(0.25),
    )
    return _finish(scope, header, closure, draw_body, may_capture, in_bwd)


def _capture_test(scope: Scope, threads: list[Use], backward: bool = False) -> Callable[[Value], bool]:
    """What a custom function of `threads` may close over, in its body and its rule."""
    nest, args = scope.nest, [scope[thread] for thread in threads]
    return lambda value: (
        not nest.perturbing([value]) and nest.rule_may_capture(value, args, backward=backward)
    )


def _route(
    scope: Scope, threads: list[Use], may_capture: Callable[[Value], bool]
) -> tuple[list[Use], list[Use]]:
    required = [value for value in threads if not may_capture(scope[value])]
    optional = [value for value in threads if value not in required]
    passed, closure = scope.route(optional, at_least=0 if required else 1)
    return scope.choose.shuffled(required + passed), closure


def _finish(
    scope: Scope,
    header: C,
    closure: list[Use],
    draw_body: DrawBody,
    may_capture: Callable[[Value], bool],
    may_mark: Callable[[Value], bool],
) -> list[Use]:
    choose = scope.choose
    inner = scope.enter(header, cost=2, may_capture=may_capture)
    outputs = scope.outputs(draw_body(inner, inside(header, closure)))
    node = replace(header, body=inner.block(), outputs=outputs, passes_function=choose.chance(0.2))
    node = replace(node, takes=scope.draw_packing(), returns=scope.draw_packing())
    if scope.checker.is_elementwise(node) and choose.chance(0.7):
        node = replace(node, derivation=Derivation.BY_HAND)
    if scope.nest.rule_may_be_marked(calls_itself=node.calls_itself) and choose.chance(scope.swarm.marked):
        scalars = [value for value in closure if scope[value].type == SCALAR and may_mark(scope[value])]
        from_closure = scalars and choose.chance(0.5)
        node = replace(
            node, mark=choose.one_of(scalars) if from_closure else scope.new_constant(SCALAR, Origin.PYTHON)
        )
    return scope.emit(node)
