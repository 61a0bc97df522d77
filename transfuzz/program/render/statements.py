"""The source of blocks and ops, and the parts that all constructs are written from."""

from collections.abc import Callable, Sequence
from typing import Any

from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.names import Arg, Def, Output, Packing, Use
from transfuzz.program.render.on_mesh import assert_sharded
from transfuzz.program.syntax import Block, Statement, Written
from transfuzz.program.text.expressions import call, pack, pack_arguments
from transfuzz.program.text.writer import Writer
from transfuzz.trees import by_path, outline


def write_statement(w: Writer, node: Statement) -> Written:
    tree, expression = node.write(w)
    if isinstance(node, Construct) and w.boxes(node):
        expression = call("unboxed", expression)
    if isinstance(node, Construct) and node.twice and not w.for_model:
        w.emit(expression)
    return tree, w.gated(expression) if node.is_gated else expression


def bind(w: Writer, node: Statement, tree: Any, expression: str) -> None:
    promises = w.promised_shardings(node, walk.defined(node))
    has_effects = any(w.is_ref(use) for use in walk.find(Use, node)) or any(
        each.is_effect for each in walk.find(Statement, (node,))
    )
    w.bind(tree, expression, now=has_effects or w.is_gated or bool(promises))
    for name, spec in promises.items():
        w.emit(w.stand_in(assert_sharded)(w.show(Use(name)), spec))


def write_block(w: Writer, block: Block) -> None:
    for statement in block.statements:
        bind(w, statement, *write_statement(w, statement))


def params(node: Construct, args: Sequence[Arg]) -> tuple[Any, ...]:
    return pack_arguments(node.takes, [arg.param for arg in args])


def _passed(w: Writer, node: Construct, arg: Arg) -> str:
    is_box = w.boxes(node) and w.type(arg.value).is_inexact
    return call("boxed", w.show(arg.value)) if is_box else w.show(arg.value)


def arg_values(w: Writer, node: Construct, args: Sequence[Arg]) -> tuple[Any, ...]:
    return pack_arguments(node.takes, [_passed(w, node, arg) for arg in args])


def with_keyword(w: Writer, node: Construct, args: Sequence[Arg], passed: list[Any]) -> list[Any]:
    """`passed` ends in the values of `args`, whose params have their names by now."""
    is_plain = args and node.takes is Packing.PLAIN and not (node.boxed or w.is_ref(args[-1].value))
    if not (node.by_keyword and is_plain) or w.for_model or w.replaces(node.keyword):
        return passed
    return [*passed[:-1], f"{w.show(args[-1].param)}={passed[-1]}"]


def one_param(node: Construct, args: Sequence[Arg]) -> Any:
    """All of `args`, as one parameter."""
    return pack(node.takes, [arg.param for arg in args])


def one_value(w: Writer, node: Construct, args: Sequence[Arg]) -> Any:
    return pack(node.takes, [_passed(w, node, arg) for arg in args])


def results(node: Construct, outputs: Sequence[Output]) -> Any:
    return pack(node.returns, [out.value for out in outputs])


def names(node: Construct, outputs: Sequence[Output]) -> Any:
    return pack(node.returns, [out.name for out in outputs])


def body(w: Writer, block: Block, returned: Any, first: Sequence[Def] = ()) -> tuple[Writer, str]:
    """Writes `block` in a scope that computes `first` at once, and gives the expression that it returns."""

    def ids(tree: Any) -> dict[str, int]:
        return {path: name.id for path, name in by_path(tree).items()}

    inner = w.nested()
    for name in first:
        inner.bind(name, w.show(name), now=True)
    write_block(inner, Block(block.statements[:-1]))
    for last in block.statements[-1:]:
        tree, expression = write_statement(inner, last)
        if (
            ids(tree) == ids(returned)
            and outline(tree) == outline(returned)
            and not w.promised_shardings(last, walk.defined(last))
        ):
            return inner, expression
        bind(inner, last, tree, expression)
    return inner, inner.show(returned)


def function(
    w: Writer,
    node: Construct,
    stem: str,
    parameters: Sequence[Any],
    returned: Any,
    block: Block | None = None,
    around: Callable[[Writer, str], str] = lambda inner, result: result,
    boxes_result: bool = True,
) -> str:
    """Defines the function of `node`. `around` makes what it returns from what its body does."""
    signature = w.parameters(parameters)
    block = block or node.body
    boxes = [arg.param for arg in walk.arguments(node)] if w.boxes(node) else []
    for box in boxes:
        w.spell(box, call("unboxed", w.show(box)))
    first = [
        box for box in boxes if w.unboxes_at_once(box) and box.id in (x.id for x in walk.find(Use, block))
    ]
    inner, result = body(w, block, returned, first)
    if w.boxes(node) and boxes_result:
        result = call("boxed", result)
    return w.home(walk.captured(node)).function(stem, signature, inner, around(inner, result), node.twice)
