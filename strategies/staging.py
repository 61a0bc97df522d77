"""`jit`, `checkpoint`, `closure_convert` and `custom_vmap`, which mean no more than a call."""

from dataclasses import replace

from transfuzz.program import syntax as s
from transfuzz.program.features import Feature
from transfuzz.program.syntax import Use
from transfuzz.program.traces import Value
from transfuzz.program.types import SCALAR, Origin
from transfuzz.strategies.scope import DrawBody, Scope, inside


def _static(scope: Scope, feature: Feature | None = None) -> tuple[s.Arg, ...]:
    return scope.args([scope.new_constant(SCALAR, Origin.PYTHON)] if scope.odd(feature, 0.3) else [])


def draw_jit(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    passed, closure = scope.route(threads)
    header = s.Jit(
        args=scope.args(passed),
        static=_static(scope),
        inline=scope.odd(Feature.JIT_INLINE, 0.5),
        keep_unused=scope.odd(Feature.JIT_KEEP_UNUSED, 0.5),
        **scope.manners(),
    )
    if passed and scope[passed[0]].type.is_inexact and header.takes is s.Packing.PLAIN:
        header = replace(header, donates=scope.odd(Feature.JIT_DONATION, 0.4))
    return _finish(scope, header, closure, draw_body)


def draw_checkpoint(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    passed, closure = scope.route(threads)
    header = s.Checkpoint(
        args=scope.args(passed),
        static=_static(scope, Feature.CHECKPOINT_STATIC),
        policy=scope.choose.one_of([*s.POLICIES]) if scope.odd(Feature.CHECKPOINT_POLICY, 1.4) else None,
        prevent_cse=not scope.odd(Feature.CHECKPOINT_CSE, 0.5),
        **scope.manners(),
    )
    return _finish(scope, header, closure, draw_body)


def draw_closure_convert(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    passed, closure = scope.choose.split(threads, 0.4)
    return _finish(scope, s.ClosureConvert(args=scope.args(passed), **scope.manners()), closure, draw_body)


def draw_custom_vmap(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    passed, closure = scope.route(threads, at_least=1, may_capture=_is_concrete)
    header = s.CustomVmap(args=scope.args(passed), sequential=scope.choose.chance(0.5), **scope.manners())
    inner = scope.enter(header, may_capture=_is_concrete)
    outputs = scope.outputs(draw_body(inner, inside(header, closure)))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))


def _is_concrete(value: Value) -> bool:
    return not value.owners


def _finish(scope: Scope, header: s.Call, closure: list[Use], draw_body: DrawBody) -> list[Use]:
    inner = scope.enter(header)
    outputs = scope.outputs(draw_body(inner, inside(header, closure)))
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))
