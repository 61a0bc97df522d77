"""Makes the arrays of a graph smaller. Its sizes and axes also stand in the options of its ops."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from transfuzz.ops.apply import Apply
from transfuzz.program import walk
from transfuzz.program.known import Values
from transfuzz.program.syntax import Constant, Program
from transfuzz.program.types import Type


def shrink_a_size(program: Program, values: Values) -> Iterator[Program]:
    """Everywhere at once, with the numbers that are a little below it, such as the end of a slice."""
    sizes = {size for value in values.values() for size in value.type.shape if program.exact}
    for old in sorted(sizes, reverse=True):
        for new in dict.fromkeys(new for new in (2, 5, old // 8, old // 2, old * 3 // 4) if 1 < new < old):
            near = {old - less: new - less for less in range(3 if old > 5 else 1) if new > less}
            for moves in ({old: new}, near):
                yield _with_numbers(program, partial(_each_number, moves.get))


def drop_an_axis(program: Program, values: Values) -> Iterator[Program]:
    """From all that has its rank. A number among the options may be an axis or not, so both are tried."""

    def dropped(rank: int, axis: int, renumbers: bool, numbers: Any) -> Any:
        if isinstance(numbers, tuple) and len(numbers) == rank:
            if sorted(numbers) == list(range(rank)):
                return tuple(each - (each > axis) for each in numbers if each != axis)
            return numbers[:axis] + numbers[axis + 1 :]
        return _each_number(lambda n: n - 1 if renumbers and axis < n < rank else n, numbers)

    for rank in sorted({len(value.type.shape) for value in values.values() if program.exact}, reverse=True):
        for axis, renumbers in product(range(rank), (True, False)):
            yield _with_numbers(program, partial(dropped, rank, axis, renumbers), only_rank=rank)


def shrink_a_number(program: Program, values: Values) -> Iterator[Program]:
    """One size of an input, or one number among the options."""
    for node in walk.find(Constant, program) if program.exact else ():
        for shape in _one_smaller(node.type.shape, least=1):
            yield _with(program, node, replace(node, type=replace(node.type, shape=shape)))
    for op in walk.find(Apply, program) if program.exact else ():
        yield from (_with(program, op, replace(op, options=x)) for x in _one_smaller(op.options, least=0))


def _one_smaller(numbers: Any, least: int) -> Iterator[Any]:
    if isinstance(numbers, tuple):
        for i, each in enumerate(numbers):
            yield from ((*numbers[:i], new, *numbers[i + 1 :]) for new in _one_smaller(each, least))
    elif type(numbers) is int:
        yield from dict.fromkeys(n for n in (least, 1, 2, numbers // 2) if least <= n < abs(numbers))


def _each_number(change: Callable[[int], int | None], numbers: Any) -> Any:
    if isinstance(numbers, tuple):
        return tuple(_each_number(change, each) for each in numbers)
    return numbers if type(numbers) is not int or (new := change(numbers)) is None else new


def _with_numbers(program: Program, change: Callable[[Any], Any], only_rank: int | None = None) -> Program:
    def edit(node: Any) -> Any:
        if isinstance(node, Type | Apply) and node.shape and only_rank in (None, len(node.shape)):
            node = replace(node, shape=change(node.shape))
        return replace(node, options=tuple(map(change, node.options))) if isinstance(node, Apply) else node

    return walk.rewrite(program, edit)


def _with(program: Program, old: object, new: object) -> Program:
    return walk.rewrite(program, lambda node: new if node is old else node)
