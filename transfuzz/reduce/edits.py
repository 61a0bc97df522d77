"""Ways to make a script smaller that need only its syntax. Each edit says what replaces which nodes."""

import ast
from collections.abc import Iterator
from typing import Any

from transfuzz.reduce.syntax import Definition, Import, binds, blocks, changed, loads, rebuilt

Edit = dict[Any, Any]

_HOLDERS = ast.Call, ast.BinOp, ast.Subscript, ast.IfExp, ast.UnaryOp, ast.Attribute, ast.Tuple, ast.ListComp


def of_syntax(module: ast.Module) -> Iterator[Edit]:
    uses = loads(module)
    for owner, block in blocks(module):
        yield from _deletions(block)
        for node in block:
            yield from ({node: simpler} for simpler in _simpler(node, block))
            if not isinstance(owner, ast.ClassDef):
                yield from _inlined(node, module, owner, uses[next(iter(binds(node)), "")])
    imported = {name for node in module.body if isinstance(node, Import) for name in binds(node)}
    for each in ast.walk(module):
        yield from _smaller(each, imported)
        if isinstance(each, ast.FunctionDef):
            yield from _fewer_parameters(each, module)
    yield from _smaller_numbers(module)


def without_remarks(module: ast.Module) -> Edit:
    """Docstrings, prints and annotations."""
    edit: Edit = {}
    for node in ast.walk(module):
        match node:
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
                edit[node] = None
            case (
                ast.arg(annotation=ast.expr() as annotation)
                | ast.FunctionDef(returns=ast.expr() as annotation)
            ):
                edit[annotation] = None
    return edit


def _deletions(block: list[ast.stmt]) -> Iterator[Edit]:
    """Of runs of statements, and of each."""
    doing = [node for node in block if not isinstance(node, Definition | Import)]
    for length in (16, 4):
        for start in range(0, len(doing) - 1, length):
            yield dict.fromkeys(doing[start : start + length])
    yield from ({node: None} for node in block)


def _simpler(node: ast.stmt, block: list[ast.stmt]) -> Iterator[Any]:
    match node:
        case ast.For(target, iterable, body):
            yield body
            counts = isinstance(iterable, ast.Call) and ast.unparse(iterable.func) == "range"
            first = ast.Constant(0) if counts else expression("next(iter(_))", iterable)
            yield [_assign(target, first), *body]
        case ast.If(_, body, orelse):
            yield from (body, orelse)
        case ast.While(body=body) | ast.With(body=body) | ast.Try(body=body):
            yield body
        case ast.Assign(targets, value):
            yield ast.Expr(value)
            if isinstance(targets[0], ast.Tuple) and isinstance(value, ast.Tuple):
                yield list(map(_assign, targets[0].elts, value.elts))
        case ast.Assert(test, message):
            yield from [ast.Expr(test), *[changed(node, msg=None)] * bool(message)]
    if isinstance(node, ast.Assign | ast.Expr) and isinstance(block[-1], ast.Return):
        yield ast.Return(node.value)
    for decorator in getattr(node, "decorator_list", ()):
        yield rebuilt(node, {decorator: None})


def _inlined(node: ast.stmt, module: ast.Module, owner: ast.AST, uses: int) -> Iterator[Edit]:
    """A variable's value, or a function's body, where it is used."""
    match node:
        case ast.Assign([ast.Name(name)], value):
            yield {node: None} | dict.fromkeys(_uses(owner, name, after=node), value)
        case ast.FunctionDef(name, parameters, [ast.Return(ast.expr() as value)], decorators) if uses == 1:
            function: ast.expr = ast.Lambda(parameters, value)
            for decorator in reversed(decorators):
                function = ast.Call(decorator, [function], [])
            yield {node: None} | dict.fromkeys(_uses(module, name), function)
    if isinstance(node, ast.FunctionDef) and uses == 1:
        for statement in (each for _, block in blocks(module) for each in block):
            call = getattr(statement, "value", None)
            if isinstance(call, ast.Call) and getattr(call.func, "id", None) == node.name:
                pairs = zip(node.args.args, call.args, strict=False)
                given = [_assign(ast.Name(a.arg), b) for a, b in pairs if a.arg != ast.unparse(b)]
                *body, last = node.body
                end = changed(statement, value=last.value) if isinstance(last, ast.Return) else last
                yield {node: None, statement: [*given, *body, end]}


def _smaller(node: ast.AST, imported: set[str]) -> Iterator[Edit]:
    """An expression becomes a part of itself, or loses one."""
    if isinstance(node, _HOLDERS) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        yield from ({node: part} for part in _parts(node))
    match node:
        case ast.Call(ast.Lambda(parameters, body), arguments):
            pairs = zip(parameters.args, arguments, strict=False)
            yield {node: rebuilt(body, {use: b for a, b in pairs for use in _uses(body, a.arg)})}
        case ast.Call(function, arguments, keywords):
            yield from ({each: None} for each in [*arguments[1:][-1:], *keywords])
            for inner in (each for each in ast.walk(function) if isinstance(each, ast.Lambda)):
                pairs = zip(inner.args.args, arguments, strict=False)
                yield from ({a: None, b: None} for a, b in pairs if not loads(inner)[a.arg])
            if isinstance(function, ast.Attribute) and not loads(function).keys() <= imported:
                yield {node: function.value}
        case ast.Tuple(parts) | ast.List(parts) if parts[1:]:
            yield from ({each: None} for each in (parts[0], parts[-1]))


def _parts(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Call):
        return [each for each in node.args if not isinstance(each, ast.Starred | ast.Constant)]
    if isinstance(node, ast.Subscript):
        return [node.value]
    parts = [] if isinstance(node, ast.Attribute) else ast.iter_child_nodes(node)
    return [each for each in parts if isinstance(each, ast.expr)]


def _fewer_parameters(function: ast.FunctionDef, module: ast.Module) -> Iterator[Edit]:
    """An unused one goes, with its argument in each call of the function or of a transformation of it."""
    used, parameters = loads(function), function.args.args
    calls = [x for x in ast.walk(module) if isinstance(x, ast.Call) and loads(x.func)[function.name]]
    for i, parameter in enumerate(parameters):
        if not used[parameter.arg]:
            default = function.args.defaults[::-1][len(parameters) - 1 - i :][:1]
            yield dict.fromkeys([parameter, *default, *(x for call in calls for x in call.args[i : i + 1])])


def _smaller_numbers(module: ast.Module) -> Iterator[Edit]:
    """Everywhere at once, since sizes have to agree."""
    numbers = [x for x in ast.walk(module) if isinstance(x, ast.Constant) and type(x.value) is int]
    for old in {each.value for each in numbers}:
        for new in (1, 2, 4, 8) if isinstance(old, int) and old > 9 else ():
            yield {each: ast.Constant(new) for each in numbers if each.value == old}


def expression(text: str, part: ast.expr | None = None) -> ast.expr:
    """With `part` in the place of `_`."""
    tree = ast.parse(text, mode="eval").body
    made: ast.expr = rebuilt(tree, dict.fromkeys(_uses(tree, "_"), part))
    return made


def _uses(root: ast.AST, name: str, after: ast.stmt | None = None) -> list[ast.AST]:
    names = (x for x in ast.walk(root) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load))
    return [x for x in names if x.id == name and (not after or x.lineno > (after.end_lineno or 0))]


def _assign(target: ast.expr, value: ast.expr) -> ast.stmt:
    stored = changed(target, ctx=ast.Store())
    return ast.Assign([stored], value, lineno=0)
