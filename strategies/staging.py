"""`jit`, `checkpoint`, `closure_convert` and `custom_vmap`, which mean no more than a call; and `vmap`."""

from dataclasses import replace

from transfuzz.program import syntax as s
from transfuzz.program.features import Feature
from transfuzz.program.syntax import Use
from transfuzz.program.traces import Value
from transfuzz.program.types import SCALAR, Origin, Type
from transfuzz.strategies.arithmetic import draw_collective
from transfuzz.strategies.scope import DrawBody, Scope, inside

_LONGEST_AXIS = 8  # that is mapped or scanned, which the model does row by row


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


def draw_vmap(scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    first, others = draw_sliceable(scope, threads)
    shape = scope[first].type.shape
    axis = choose.one_of([axis for axis, length in enumerate(shape) if length <= _LONGEST_AXIS])
    size = shape[axis]
    args = [s.Mapped(scope.param(), first, axis)]
    passed, closure = scope.route(others)
    for value in passed:
        axes = [axis for axis, length in enumerate(scope[value].type.shape) if length == size]
        args.append(
            s.Mapped(scope.param(), value, choose.one_of(axes) if axes and choose.chance(0.4) else None)
        )
    may_name = size > 0 and not any(trace.named for trace in scope.nest.traces)
    named = may_name and scope.odd(Feature.AXIS_NAME, 0.35)
    header = s.Vmap(args=tuple(choose.shuffled(args)), named=named, **scope.manners())
    inner = scope.enter(header, cost=max(size, 1) * (2 if named else 1))
    results = draw_body(inner, inside(header, closure))
    if named:
        results[0] = draw_collective(inner, results[0])
    outputs = []
    for result in results:
        axis = choose.between(0, len(scope[result].type.shape)) if choose.chance(0.3) else 0
        unmapped = inner.nest.traces[-1] not in scope[result].owners and choose.chance(0.5)
        outputs.append(s.Stacked(scope.name(), s.Result(result.id), None if unmapped else axis))
    return scope.emit(replace(header, body=inner.block(), outputs=tuple(outputs)))


def draw_sliceable(scope: Scope, threads: list[Use]) -> tuple[Use, list[Use]]:
    """A value with a short first axis, which is a thread or a new constant, and the threads beside it."""
    threads = scope.choose.shuffled(threads)
    arrays = [value for value in threads if () < scope[value].type.shape[:1] <= (_LONGEST_AXIS,)]
    if arrays and (len(threads) > 2 or scope.choose.chance(0.7)):
        threads.remove(arrays[0])
        return arrays[0], threads
    element = scope.draw_type()
    return scope.constant(Type(element.dtype, (scope.draw_size(), *element.shape[:1]))), threads
