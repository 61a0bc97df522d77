"""What a script's expressions were when it ran."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from transfuzz.reduce.syntax import rebuilt
from transfuzz.worker.observing import NAME


class Value(msgspec.Struct, frozen=True):
    """The first that an expression had."""

    number: int
    literals: list[str] = []  # expressions of JAX and NumPy that may stand in for it
    shape: str = ""  # if it is an array of floats
    is_traced: bool = False  # it is or holds a tracer
    is_foreign: bool = False  # it belongs to a library, or to a class of the script's
    class_name: str = ""


def expressions(root: ast.AST, scope: str = "") -> Iterator[tuple[str, ast.expr]]:
    """Those that have a value of interest, each with the name of the function that it stands in."""
    for name, part in ast.iter_fields(root):
        if name in ("annotation", "returns", "pattern", "bases") or isinstance(root, ast.JoinedStr):
            continue
        inner = f"{scope}.{root.name}" if isinstance(root, ast.FunctionDef | ast.ClassDef) else scope
        for node in part if isinstance(part, list) else [part]:
            kinds = ast.Call, ast.Name, ast.Attribute, ast.Subscript, ast.BinOp, ast.ListComp, ast.IfExp
            if isinstance(node, kinds) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
                yield inner, node
            if isinstance(node, ast.AST):
                yield from expressions(node, inner)


def observed(module: ast.Module) -> str:
    """The script, with each of those expressions handed to the observer."""
    calls = {
        node: ast.Call(ast.Name(NAME), [ast.Constant(number), node], [])
        for number, (_, node) in enumerate(expressions(module))
    }
    return ast.unparse(rebuilt(module, calls))


@dataclass
class Values:
    """By an expression's text, so that they outlast edits to others."""

    known: dict[tuple[str, str], Value | None] = field(default_factory=dict)

    @classmethod
    def of(cls, module: ast.Module, observations: bytes) -> "Values":
        values = {each.number: each for each in msgspec.json.Decoder(Value).decode_lines(observations)}
        known: dict[tuple[str, str], Value | None] = {}
        for number, (scope, node) in enumerate(expressions(module)):
            key = scope, ast.unparse(node)
            known[key] = known.get(key) or values.get(number)
        return cls(known)

    def by_node(self, module: ast.Module) -> dict[ast.AST, Value | None]:
        """None for one that never gave a value. Those that were written since are left out."""
        keys = ((node, (scope, ast.unparse(node))) for scope, node in expressions(module))
        return {node: self.known[key] for node, key in keys if key in self.known}
