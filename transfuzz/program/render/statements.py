"""The source of blocks, and of the statements that hold no function."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any

from transfuzz.program import ops, walk
from transfuzz.program import syntax as s
from transfuzz.program.render.constants import literal
from transfuzz.program.render.text import AXIS, call, pack, pack_arguments
from transfuzz.program.render.writer import Writer
from transfuzz.worker.trees import by_path, outline

# What a statement comes to: the pytree of values that it defines, and the expression that computes them.
Written = tuple[Any, str]


@singledispatch
def write(node: object, w: Writer) -> Written:
    """Each kind of statement registers its own."""
    raise TypeError(node)


def write_statement(w: Writer, node: s.Statement) -> Written:
    tree, expression = write(node, w)
    if isinstance(node, s.Construct) and node.twice and not w.for_model:
        w.emit(expression)
    return tree, expression


def write_block(w: Writer, block: s.Block) -> None:
    for statement in block.statements:
        w.bind(*write_statement(w, statement), now=w.has_effects(statement))


@write.register
def _constant(node: s.Constant, w: Writer) -> Written:
    return node.name, literal(node, for_model=w.for_model)


@write.register
def _apply(node: s.Apply, w: Writer) -> Written:
    op, static = ops.OPS[node.op], [*([] if node.shape is None else [node.shape]), *node.options]
    arguments = [*map(w.show, node.operands), *(repr(each).replace("'", '"') for each in static)]
    if w.for_model:
        return node.name, op.spell_for_model(arguments)
    return node.name, op.spell(arguments, node.options, w.type(node.name))


@write.register
def _collective(node: s.Collective, w: Writer) -> Written:
    x = w.show(node.operand)
    match node.op:
        case "axis_index":
            return node.name, call("jnp.add", x, call("lax.axis_index", AXIS))
        case "ppermute":
            size = call("lax.psum", 1, AXIS)
            return node.name, call("lax.ppermute", x, AXIS, f"[(i, (i + 1) % {size}) for i in range({size})]")
    return node.name, call(f"lax.{node.op}", x, AXIS)


def params(node: s.Construct, args: Sequence[s.Arg]) -> tuple[Any, ...]:
    return pack_arguments(node.takes, [arg.param for arg in args])


def values(w: Writer, node: s.Construct, args: Sequence[s.Arg]) -> tuple[Any, ...]:
    return pack_arguments(node.takes, [w.show(arg.value) for arg in args])


def results(node: s.Construct, outputs: Sequence[s.Output]) -> Any:
    return pack(node.returns, [out.value for out in outputs])


def names(node: s.Construct, outputs: Sequence[s.Output]) -> Any:
    return pack(node.returns, [out.name for out in outputs])


def body(w: Writer, block: s.Block, returned: Any) -> tuple[Writer, str]:
    """Writes `block` in a scope of its own, and gives the expression that it returns."""

    def ids(tree: Any) -> dict[str, int]:
        return {path: name.id for path, name in by_path(tree).items()}

    inner = w.nested()
    write_block(inner, s.Block(block.statements[:-1]))
    for last in block.statements[-1:]:
        tree, expression = write_statement(inner, last)
        if ids(tree) == ids(returned) and outline(tree) == outline(returned):
            return inner, expression
        inner.bind(tree, expression, now=w.has_effects(last))
    return inner, inner.show(returned)


def function(
    w: Writer,
    node: s.Construct,
    stem: str,
    parameters: Sequence[Any],
    returned: Any,
    block: s.Block | None = None,
    around: Callable[[Writer, str], str] = lambda inner, result: result,
) -> str:
    """Defines the function of `node`. `around` makes what it returns from what its body does."""
    signature = w.parameters(parameters)
    inner, result = body(w, block or node.body, returned)
    return w.home(walk.captured(node)).function(stem, signature, inner, around(inner, result), node.twice)
