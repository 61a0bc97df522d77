"""What maps and loops share: an array to go through, and states to carry."""

from dataclasses import replace

from transfuzz.program.names import Result, State, Use
from transfuzz.program.traces import TraceKind
from transfuzz.program.types import Type
from transfuzz.strategies.arithmetic import shaped_like
from transfuzz.strategies.placing import like, settled
from transfuzz.strategies.scope import Scope

_LONGEST_AXIS = 8  # that is mapped or scanned, which the model does row by row


def is_sliceable(size: int, length: int | None) -> bool:
    return size <= _LONGEST_AXIS if length is None else size == length


def draw_sliceable(scope: Scope, threads: list[Use], length: int | None = None) -> tuple[Use, list[Use]]:
    """A value whose first axis is short or of `length`, a thread or a new constant, and the other threads."""
    threads = scope.choose.shuffled(threads)
    arrays = [x for x in threads if any(is_sliceable(size, length) for size in scope[x].type.shape[:1])]
    if arrays and (len(threads) > 2 or scope.choose.chance(0.7)):
        threads.remove(arrays[0])
        return arrays[0], threads
    element = scope.draw_type()
    return scope.constant(Type(element.dtype, (length or scope.draw_size(), *element.shape[:1]))), threads


def states(scope: Scope, values: list[Use]) -> tuple[State, ...]:
    """States that stay as they are, until their body is drawn."""
    return tuple(
        State(arg.param, arg.value, Result(arg.param.id), scope.name())
        for arg in scope.args([settled(scope, x) for x in values])
    )


def with_updates(
    scope: Scope, carries: tuple[State, ...], results: list[Use]
) -> tuple[tuple[State, ...], list[Use]]:
    """The carries with their next values, and the results that are left."""
    choose, left, updated = scope.choose, list(results), []
    for state in carries:
        if left and choose.chance(0.85):
            update = left[0] if choose.chance(0.2) else left.pop(0)
        else:  # a carry that is forwarded, moves to another's place, or shares a result
            update = choose.one_of([*results, *(Use(other.param.id) for other in carries)])
        update = like(scope, shaped_like(scope, update, Use(state.param.id)), state.value)
        updated.append(replace(state, update=Result(update.id)))
    return tuple(updated), left


def deciding(scope: Scope, threads: list[Use]) -> list[Use]:
    """Those that a branch or a number of rounds may turn on."""
    steady = [x for x in threads if not (scope[x].owned_by(TraceKind.SOLVING) or scope[x].is_linear)]
    return [x for x in steady if not scope.nest.may_part_ways(scope[x])]
