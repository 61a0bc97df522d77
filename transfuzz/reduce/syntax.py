"""What a script defines, what it uses, and how large it is."""

import ast
import builtins
import copy
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)
Definition = ast.FunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom

# Edits may use these names without importing them.
_USUAL = {"jax": "import jax", "jnp": "import jax.numpy as jnp", "np": "import numpy as np"}
_ALWAYS = {*dir(builtins), "__file__"}
_PLAIN = {"jax", "jaxlib", "numpy", *sys.stdlib_module_names}
_DATA_FILE = re.compile(r"'[\w./-]+\.[a-z]\w{1,4}'")
_PER_NEED, _PER_LINE = 400, 20  # as many characters


def libraries(module: ast.AST) -> list[str]:
    """The modules that it imports, but for JAX, NumPy and the standard library."""
    names = (name for node in ast.walk(module) if isinstance(node, Import) for name in _modules(node))
    return [name for name in dict.fromkeys(names) if name.partition(".")[0] not in _PLAIN]


def lines_of(text: str) -> int:
    return sum(bool(line.strip()) and not line.lstrip().startswith("#") for line in text.splitlines())


def weight(module: ast.Module, text: str) -> int:
    needs = len(libraries(module)) + len(_DATA_FILE.findall(text))
    return len(text) + _PER_LINE * lines_of(text) + _PER_NEED * needs


def blocks(root: ast.AST) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
    """Each list of statements, with what holds it."""
    for name in ("body", "orelse", "finalbody", "handlers", "cases"):
        if isinstance(block := getattr(root, name, None), list):
            yield from [(root, block)] if name not in ("handlers", "cases") else []
            for node in block:
                yield from blocks(node)


def loads(root: ast.AST) -> Counter[str]:
    return Counter(x.id for x in ast.walk(root) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load))


def binds(node: ast.AST) -> set[str]:
    """The names that it binds itself, if that is all that it is for."""
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Import(names) | ast.ImportFrom(names=names):
            return {_bound_by(each) for each in names}
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return {name}
        case ast.Assign([ast.Tuple(parts)]) if all(isinstance(each, ast.Name) for each in parts):
            return {ast.unparse(each) for each in parts}
    return set()


def undefined(module: ast.Module) -> set[str]:
    bound, used = set(_ALWAYS), set[str]()
    for node in ast.walk(module):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(_bound_by(node))
        elif isinstance(name := getattr(node, "name", None) or getattr(node, "arg", None), str):
            bound.update([name] if not isinstance(node, ast.keyword) else [])
    return used - bound


def unused(module: ast.Module) -> set[str]:
    used = loads(module)
    return {name for _, block in blocks(module) for x in block for name in binds(x) if not used[name]}


def tidy(module: ast.Module, kept: set[str]) -> None:
    """Takes out the definitions that nothing uses, except `kept`, and puts in what is then missing."""
    is_changing = True
    while is_changing:
        used, is_changing = loads(module), False
        for owner, block in blocks(module):
            for node in list(block) if not isinstance(owner, ast.ClassDef) else ():
                names = binds(node)
                dead = {name for name in names - kept - {"*"} if not used[name]}
                if names and dead == names and not _is_future(node):
                    block.remove(node)
                    is_changing = True
                elif isinstance(node, Import) and not _is_future(node):
                    node.names = [each for each in node.names if _bound_by(each) not in dead]
    for holder, block in blocks(module):
        block[:] = [node for node in block if not isinstance(node, ast.Pass)]
        if not block and holder is not module and block is getattr(holder, "body", None):
            block.append(ast.Pass())
    at = next((i for i, x in enumerate(module.body) if isinstance(x, Import) and _imports_jax(x)), 0)
    for name in sorted(undefined(module) & _USUAL.keys(), reverse=True):
        module.body[at:at] = ast.parse(_USUAL[name]).body


def rebuilt(node: Any, changes: dict[Any, Any]) -> Any:
    """A copy in which nodes are replaced: by another, by a list of others, or by None."""
    if isinstance(node, list):
        parts = (rebuilt(each, changes) for each in node)
        flat = (x for each, part in zip(node, parts, strict=True) for x in _as_list(each, part))
        return list(flat)
    if not isinstance(node, ast.AST):
        return node
    if node in changes:
        return rebuilt(changes[node], {old: new for old, new in changes.items() if old is not node})
    new = type(node).__new__(type(node))
    vars(new).update({name: rebuilt(value, changes) for name, value in vars(node).items()})
    return new


def changed(node: Node, **fields: Any) -> Node:
    new = copy.copy(node)
    vars(new).update(fields)
    return new


def _as_list(old: Any, new: Any) -> list[Any]:
    return new if isinstance(new, list) else [] if new is None and old is not None else [new]


def _bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _modules(node: Import) -> list[str]:
    return [each.name for each in node.names] if isinstance(node, ast.Import) else [node.module or ""]


def _imports_jax(node: Import) -> bool:
    return any(name.partition(".")[0] not in sys.stdlib_module_names for name in _modules(node))


def _is_future(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"
