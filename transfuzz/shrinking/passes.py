"""Ways to make a program smaller. A pass may offer nonsense: the checker throws that out."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from transfuzz.ops.apply import Apply
from transfuzz.ops.invoke import Invoke
from transfuzz.ops.meanings.groups import OPS
from transfuzz.program import walk
from transfuzz.program.construct import Construct, constructs_in
from transfuzz.program.known import Values
from transfuzz.program.names import Def, Output, Record, Result, Use
from transfuzz.program.nodes import Node
from transfuzz.program.syntax import Block, Constant, Operation, Program, Statement
from transfuzz.program.types import DType, Origin, Shape, Type
from transfuzz.shrinking.sizes import drop_an_axis, shrink_a_number, shrink_a_size
from transfuzz.shrinking.splice import Splice, inlined

Pass = Callable[[Program, Values], Iterable[Program]]
_TYPING = "axis", "stopped", "flags", "mesh", "is_set", "explicit", "dims", "spec", "tiled", "split", "joined"


def stop_early(program: Program, values: Values) -> Iterator[Program]:
    """Returns one output of a top-level construct, or all of them, and nothing else."""
    for node in constructs_in(program.body):
        if program.exact:
            yield from _stop_within(program, node)
        outputs = tuple(map(Use, walk.defined(node)))
        yield from (replace(program, results=(output,)) for output in outputs)
        yield replace(program, results=outputs)


def _stop_within(program: Program, node: Construct) -> Iterator[Program]:
    """Returns a value from the middle of a graph."""
    for output in list(walk.find(Output, node, into_blocks=False))[:1]:
        for value in (i for statement in node.body.statements for i in walk.defined(statement)):
            shorter = replace(output, value=Result(value))
            stopped = walk.rewrite(program, lambda n, old=output, new=shorter: new if n == old else n)  # type: ignore[misc]
            yield replace(stopped, results=(Use(output.name.id),))


def cut_construct(program: Program, values: Values) -> Iterator[Program]:
    """Replaces a whole construct, or an op that has no model, by one of the values that it reads."""
    for node in _statements(program):
        if isinstance(node, Construct | Invoke):
            for source in sorted({*walk.operands(node), *walk.captured(node)}):
                splice = Splice(values)
                for name in walk.defined(node):
                    splice.alias(name, source)
                yield splice.into(program, node)


def unwrap_construct(program: Program, values: Values) -> Iterator[Program]:
    """Replaces a construct by its body. Types stay as they were, so what is around it still fits."""
    for node in _constructs(program):
        yield from (splice.into(program, node) for splice in inlined(node, values))


def only_stage(program: Program, values: Values) -> Iterator[Program]:
    """Replaces a construct by a `jit`, in case all that matters is that its body is staged."""
    for node in _constructs(program):
        if node.only_stages:
            for splice in inlined(node, values):
                splice.wrap_in_jit(walk.defined(node))
                yield splice.into(program, node)


def plainer_construct(program: Program, values: Values) -> Iterator[Program]:
    """Replaces a construct by the one that JAX builds it from."""
    for node in _constructs(program):
        for statements in node.as_plainer(values):
            splice = Splice(values)
            splice.statements += statements
            yield splice.into(program, node)


def cut_op(program: Program, values: Values) -> Iterator[Program]:
    """Replaces an op by its first operand in the type of its result, or by a constant."""
    for node in reversed(_statements(program)):
        if isinstance(node, Operation):
            splice = Splice(values)
            splice.alias(node.name.id, walk.operands(node)[0])
            yield splice.into(program, node)
            splice = Splice(values)
            splice.statements.append(Constant(node.name, values[node.name.id].type, Origin.JAX, node.name.id))
            yield splice.into(program, node)


def drop_part(program: Program, values: Values) -> Iterator[Program]:
    """Drops a statement, an argument, a carry, an output or a result. What it defined becomes a constant."""

    def without_one(node: Any) -> Iterator[Any]:
        if isinstance(node, tuple):
            yield from (node[:i] + node[i + 1 :] for i, part in enumerate(node) if walk.field_names(part))

    return _variants(program, without_one)


def bypass(program: Program, values: Values) -> Iterator[Program]:
    """Uses an operand in place of an op's result, or what was passed in place of a param."""
    for node in reversed(_statements(program)):
        if isinstance(node, Apply):
            yield from (walk.substitute(program, {node.name.id: operand.id}) for operand in node.operands)
        for arg in walk.arguments(node):
            yield _without(walk.substitute(program, {arg.param.id: arg.value.id}), arg.param)


def use_sibling(program: Program, values: Values) -> Iterator[Program]:
    """Drops an argument or output in favour of another of the same construct."""
    for node in _statements(program):
        for names in (walk.params(node), walk.defined(node)):
            for dropped, kept in itertools.permutations(names, 2):
                yield _without(walk.substitute(program, {dropped: kept}), Def(dropped))


def shrink_all_shapes(program: Program, values: Values) -> Iterator[Program]:
    """Shapes must agree with one another, so this changes all of them in the same way."""

    def reshaped(change: Callable[[Shape], Shape], length: Callable[[int], int] = int) -> Program:
        def edit(node: Any) -> Any:
            if isinstance(node, Type | Apply) and node.shape:
                return replace(node, shape=change(node.shape))
            return node.with_lengths(length) if isinstance(node, Node) else node

        return walk.rewrite(program, edit)

    for rank in range(3):
        yield reshaped(lambda shape, rank=rank: shape[:rank])  # type: ignore[misc]
    yield reshaped(lambda shape: shape[1:])
    yield reshaped(lambda shape: shape[:-1])
    yield reshaped(lambda shape: tuple(min(size, 2) for size in shape), lambda length: min(length, 2))
    yield reshaped(lambda shape: tuple(size or 2 for size in shape), lambda length: length or 2)
    for old in sorted(
        {size for value in values.values() for size in value.type.shape if size > 2}, reverse=True
    ):
        for new in dict.fromkeys([2, max(old // 16, 2), max(old // 2, 2)]):
            yield reshaped(lambda shape, old=old, new=new: tuple(new if n == old else n for n in shape))  # type: ignore[misc]


def make_real(program: Program, values: Values) -> Iterator[Program]:
    def edit(dtype: DType, node: Any) -> Any:
        if isinstance(node, Apply) and dtype in (op := OPS[node.op]).takes[0] | {op.gives}:
            is_spoilt = op.gives is dtype or DType.FLOAT not in op.takes[0]
            return replace(node, op="sin") if is_spoilt else node
        return DType.FLOAT if node is dtype else node

    used = {value.type.dtype for value in values.values()}
    for dtype in (each for each in reversed(DType) if each in used - {DType.FLOAT, DType.BOOL}):
        yield walk.rewrite(program, partial(edit, dtype))


def shrink_constant(program: Program, values: Values) -> Iterator[Program]:
    def smaller(node: Any) -> Iterator[Any]:
        if isinstance(node, Type):
            yield from (node.without_axis(axis) for axis in range(len(node.shape)))
            if node.dtype is not DType.FLOAT:
                yield replace(node, dtype=DType.FLOAT)

    return _variants(program, smaller)


def plain_options(program: Program, values: Values) -> Iterator[Program]:
    """First all options at once, which often works and saves many attempts, then one at a time."""

    def plainest(node: Any) -> Any:
        """But for those on which the types or the validity of a program turn."""
        changes = {k: v for k, v in walk.marks(node, "plainest").items() if k not in _TYPING}
        return replace(node, **changes) if changes else node

    def one_option(node: Any) -> Iterator[Any]:
        for name, value in walk.marks(node, "plainest").items():
            if getattr(node, name) != value:
                yield replace(node, **{name: value})

    yield replace(program, flags=(), x64=False)
    yield walk.rewrite(program, plainest)
    yield from _variants(program, one_option)


def other_options(program: Program, values: Values) -> Iterator[Program]:
    def one_option(node: Any) -> Iterator[Any]:
        for name, settings in walk.marks(node, "tries").items():
            yield from (replace(node, **{name: setting}) for setting in settings)

    return _variants(program, one_option)


# Those that remove the most come first.
PASSES: list[Pass] = [
    stop_early,
    cut_construct,
    unwrap_construct,
    make_real,
    shrink_all_shapes,
    drop_an_axis,
    shrink_a_size,
    plain_options,
    plainer_construct,
    drop_part,
    cut_op,
    bypass,
    use_sibling,
    shrink_constant,
    shrink_a_number,
    other_options,
    only_stage,
]


def _statements(program: Program) -> list[Statement]:
    return [statement for block in walk.find(Block, program) for statement in block.statements]


def _constructs(program: Program) -> list[Construct]:
    return [node for node in _statements(program) if isinstance(node, Construct)]


def _variants(node: Any, change: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """`node` with `change` made at one place in it, for each place and each change."""
    yield from change(node)
    if isinstance(node, tuple):
        for i, child in enumerate(node):
            yield from ((*node[:i], changed, *node[i + 1 :]) for changed in _variants(child, change))
    for name in walk.field_names(node):
        yield from (replace(node, **{name: changed}) for changed in _variants(getattr(node, name), change))


def _without(program: Program, name: Def) -> Program:
    """`program` without the argument or output that binds `name`."""

    def binds(part: object) -> bool:
        return isinstance(part, Record) and part.falls_with(name.id)

    return walk.rewrite(program, lambda n: tuple(p for p in n if not binds(p)) if isinstance(n, tuple) else n)
