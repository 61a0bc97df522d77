"""`vmap`, and `pmap` and `shard_map`, which mean the same."""

from dataclasses import replace

from transfuzz.program import syntax as s
from transfuzz.program.check.acceptance import keeps_types
from transfuzz.program.features import Feature
from transfuzz.program.syntax import Use
from transfuzz.program.types import Type
from transfuzz.strategies.arithmetic import draw_collective
from transfuzz.strategies.scope import DrawBody, Scope, inside

_LONGEST_AXIS = 8  # that is mapped or scanned, which the model does row by row


def draw_map(kind: type[s.Vmap], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    choose = scope.choose
    length = s.DEVICES if issubclass(kind, s.OnDevices) else None
    first, others = draw_sliceable(scope, threads, length)
    shape = scope[first].type.shape
    axis = choose.one_of([axis for axis, each in enumerate(shape) if _fits(each, length)])
    size = shape[axis]
    args = [s.Mapped(scope.param(), first, axis)]
    passed, closure = scope.route(others)
    for value in passed:
        axes = [axis for axis, each in enumerate(scope[value].type.shape) if each == size]
        args.append(
            s.Mapped(scope.param(), value, choose.one_of(axes) if axes and choose.chance(0.4) else None)
        )
    may_name = size > 0 and not any(trace.named for trace in scope.nest.traces)
    named = may_name and (choose.chance(0.5) if length else scope.odd(Feature.AXIS_NAME, 0.35))
    header = kind(args=tuple(choose.shuffled(args)), named=named, **scope.manners())
    inner = scope.enter(header, cost=max(size, 1) * (2 if named else 1))
    results = draw_body(inner, inside(header, closure))
    if named:
        results[0] = draw_collective(inner, results[0])
    outputs = []
    for result in results:
        axis = choose.between(0, len(scope[result].type.shape)) if choose.chance(0.3) else 0
        unmapped = inner.nest.traces[-1] not in scope[result].owners and choose.chance(0.5)
        outputs.append(s.Stacked(scope.name(), s.Result(result.id), None if unmapped else axis))
    if isinstance(header, s.ShardMap):
        may_check = keeps_types(inner.block(), scope.checker)
        header = replace(header, check_vma=may_check and not scope.odd(weight=0.3))
    return scope.emit(replace(header, body=inner.block(), outputs=tuple(outputs)))


def _fits(size: int, length: int | None) -> bool:
    return size <= _LONGEST_AXIS if length is None else size == length


def draw_sliceable(scope: Scope, threads: list[Use], length: int | None = None) -> tuple[Use, list[Use]]:
    """A value whose first axis is short or of `length`, a thread or a new constant, and the other threads."""
    threads = scope.choose.shuffled(threads)
    arrays = [x for x in threads if any(_fits(size, length) for size in scope[x].type.shape[:1])]
    if arrays and (len(threads) > 2 or scope.choose.chance(0.7)):
        threads.remove(arrays[0])
        return arrays[0], threads
    element = scope.draw_type()
    return scope.constant(Type(element.dtype, (length or scope.draw_size(), *element.shape[:1]))), threads
