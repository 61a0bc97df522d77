"""`jax.custom_jvp`, `jax.custom_vjp` and `jax.custom_gradient`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from transfuzz.constructs.custom_rules import (
    JVP_SYMBOLIC_ZEROS,
    OPTIMIZE_REMAT,
    VJP_SYMBOLIC_ZEROS,
    Custom,
    CustomGradient,
    CustomJvp,
    CustomVjp,
)
from transfuzz.constructs.custom_rules.closures import (
    custom_vjp_may_take,
    rule_may_be_marked,
    rule_may_capture,
)
from transfuzz.constructs.custom_rules.rule_text import Derivation
from transfuzz.constructs.custom_rules.slopes import is_elementwise
from transfuzz.program.names import Packing, Result, Use
from transfuzz.program.traces import Nest, Value
from transfuzz.program.types import HALVES, SCALAR, DType, Origin
from transfuzz.strategies.arithmetic import inexact
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope, inside

Test = Callable[[Value], bool]


def _takes_reverse_rule(nest: Nest, threads: Sequence[Value]) -> bool:
    return custom_vjp_may_take(nest, threads, calls_itself=False)


@draws(CustomJvp, 0.2, 3.4)
def draw_custom_jvp(
    kind: type[CustomJvp], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    may_capture = _capture_test(scope, threads)
    passed, closure = _route(scope, threads, may_capture)
    nondiff, closure = scope.choose.split(closure, 0.25)
    header = kind(
        args=scope.args(passed),
        nondiff=scope.args(nondiff),
        derivation=Derivation.AUTODIFF,
        calls_itself=scope.choose.chance(0.5),
        passes_function=scope.choose.chance(0.2),
        symbolic_zeros=scope.odd(JVP_SYMBOLIC_ZEROS, 1.3) and not scope.has_mesh_types,
        **scope.common_options(kind),
    )
    return _finish(scope, header, closure, draw_body, may_capture, may_capture)


@draws(CustomVjp, 0.2, 4, fits=_takes_reverse_rule)
def draw_custom_vjp(
    kind: type[CustomVjp], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    choose = scope.choose
    derivation = choose.one_of([Derivation.AUTODIFF, Derivation.PULLBACK])
    in_fwd, in_bwd = _capture_test(scope, threads), _capture_test(scope, threads, backward=True)
    may_capture = in_bwd if derivation is Derivation.AUTODIFF else in_fwd
    passed, closure = _route(scope, threads, may_capture)
    may_call_itself = custom_vjp_may_take(scope.nest, [scope[x] for x in passed], calls_itself=True)
    symbolic_zeros = scope.odd(VJP_SYMBOLIC_ZEROS) and not scope.has_mesh_types
    header = kind(
        args=scope.args(passed),
        nondiff=scope.args([scope.new_constant(SCALAR, Origin.PYTHON)] if choose.chance(0.15) else []),
        derivation=derivation,
        calls_itself=may_call_itself and choose.chance(0.5),
        passes_function=choose.chance(0.2),
        saves_output=choose.chance(0.25),
        symbolic_zeros=symbolic_zeros,
        none_for_zero=scope.odd(weight=0.5),
        optimize_remat=not symbolic_zeros and scope.odd(OPTIMIZE_REMAT, 0.6),
        **scope.common_options(kind),
    )
    if symbolic_zeros or header.none_for_zero or not all(scope[x].type.is_inexact for x in passed):
        header = replace(header, takes=Packing.PLAIN)
    return _finish(scope, header, closure, draw_body, may_capture, in_bwd)


@draws(CustomGradient, 0.03, 0.3, fits=_takes_reverse_rule)
def draw_custom_gradient(
    kind: type[CustomGradient], scope: Scope, threads: list[Use], draw_body: DrawBody
) -> list[Use]:
    in_fwd, in_bwd = _capture_test(scope, threads), _capture_test(scope, threads, backward=True)
    passed, closure = _route(scope, threads, in_fwd)
    args = scope.args([inexact(scope, value) for value in passed])
    header = kind(args=args, derivation=Derivation.PULLBACK, **scope.common_options(kind))
    return _finish(scope, header, closure, draw_body, in_fwd, in_bwd)


def _capture_test(scope: Scope, threads: list[Use], backward: bool = False) -> Test:
    """What a custom function of `threads` may close over, in its body and its rule."""
    nest, args = scope.nest, [scope[thread] for thread in threads]
    return lambda value: (
        not nest.perturbing([value]) and rule_may_capture(nest, value, args, backward=backward)
    )


def _route(scope: Scope, threads: list[Use], may_capture: Test) -> tuple[list[Use], list[Use]]:
    passed, closure = scope.route(threads, at_least=1, may_capture=may_capture)
    if not any(scope[value].type.is_inexact for value in passed):
        passed.append(scope.constant(SCALAR))
    return passed, closure


def _finish(
    scope: Scope, header: Custom, closure: list[Use], draw_body: DrawBody, may_capture: Test, may_mark: Test
) -> list[Use]:
    choose, is_plain = scope.choose, isinstance(header, CustomGradient)
    inner = scope.enter(header, cost=2, may_capture=may_capture)
    is_marked = rule_may_be_marked(scope.nest, calls_itself=header.calls_itself) and choose.chance(
        0 if scope.has_mesh_types else scope.swarm.marked
    )
    threads = inside(header, closure)
    gains = [
        arg.param.id for arg in header.args if scope[arg.value].type == SCALAR and is_marked and not is_plain
    ]
    gain = Result(choose.one_of(gains)) if gains and choose.chance(0.5) else None
    if gain and choose.chance(0.6):  # only the rule reads it, as it does a bound on a gradient
        threads = [x for x in threads if x.id != gain.id] or threads
    first, *others = draw_body(inner, threads)
    others = [x if inner[x].type.dtype is DType.INT and not is_plain else inexact(inner, x) for x in others]
    outputs = scope.outputs(choose.shuffled([inexact(inner, first), *others]))
    node = replace(header, body=inner.block(), outputs=outputs)
    if not (is_plain or scope.has_mesh_types) and is_elementwise(node, scope.checker) and choose.chance(0.7):
        node = replace(node, derivation=Derivation.BY_HAND)
    ends = [*(arg.value for arg in node.args), *(out.value for out in outputs)]
    if is_marked and all(scope[end].type.dtype not in HALVES for end in ends):
        scalars = [value for value in closure if scope[value].type == SCALAR and may_mark(scope[value])]
        if gain:
            node = replace(node, gain=gain)
        elif scalars and choose.chance(0.5):
            node = replace(node, mark=choose.one_of(scalars))
        else:
            node = replace(node, mark=scope.new_constant(SCALAR, Origin.PYTHON))
    return scope.emit(node)
