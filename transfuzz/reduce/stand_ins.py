"""Edits that put JAX and NumPy in the place of data, models and libraries, by what they gave at run time."""

import ast
from collections.abc import Iterator, Mapping

from transfuzz.reduce.edits import Edit, expression
from transfuzz.reduce.syntax import Definition, blocks, changed
from transfuzz.reduce.values import Value

Seen = Mapping[ast.AST, Value | None]

_A_NUMBER_OF = "jax.tree_util.tree_leaves(_)[0].sum()"  # for any model, and for an array in its place


def unreached(module: ast.Module, seen: Seen) -> Edit:
    """Without the statements and the methods that never began."""

    def is_idle(node: ast.AST) -> bool:
        values = [seen[each] for each in ast.walk(node) if each in seen]
        return bool(values) and not any(values)

    edit: Edit = {}
    for owner, block in blocks(module):
        for node in block:
            if isinstance(node, ast.FunctionDef) and isinstance(owner, ast.ClassDef):
                edit.update({node: None} if all(map(is_idle, node.body)) else {})
            elif not isinstance(node, Definition | ast.Return) and is_idle(node) and not is_idle(owner):
                edit[node] = None
    return edit


def literals(seen: Seen) -> Iterator[Edit]:
    for node, value in seen.items():
        yield from ({node: expression(text)} for text in (value.literals if value else ()))


def without_libraries(module: ast.Module, seen: Seen) -> Iterator[Edit]:
    """Each takes a call of a library out. The text may grow, until the last such call is gone."""
    for node, value in seen.items():
        if value and value.is_foreign:
            yield from ({node: expression(text)} for text in value.literals if "(" not in text)
        if isinstance(node, ast.Call) and _calls_a_library(node, seen):
            yield from _of_its_shape(node, value, seen) if value else ()
            yield from _as_a_function(node, module, seen)
        elif value and isinstance(node, ast.Attribute | ast.Subscript) and _is_foreign(node.value, seen):
            yield from _of_its_shape(node, value, seen)


def _of_its_shape(call: ast.expr, result: Value, seen: Seen) -> Iterator[Edit]:
    """An array that is traced because one of its operands is, as a layer's result is by its weights."""
    names = {
        x.id: x for x in ast.walk(call) if isinstance(x, ast.Name) and (v := seen.get(x)) and v.is_traced
    }
    for name in names.values() if result.shape else ():
        yield {call: expression(f"jnp.full({result.shape}, {_A_NUMBER_OF})", name)}


def _as_a_function(call: ast.Call, module: ast.Module, seen: Seen) -> Iterator[Edit]:
    """A method that no longer needs its class is called as a function, with the model for `self`."""
    for owner in (each for each in module.body if isinstance(each, ast.ClassDef)):
        models = [x for x in ast.walk(call.func) if (v := seen.get(x)) and v.class_name == owner.name]
        for method in (x for x in owner.body if isinstance(x, ast.FunctionDef) and models):
            name = f"{owner.name.lower()}_{method.name.strip('_')}"
            is_free = not any(
                getattr(getattr(x, "value", None), "id", "") == "self" for x in ast.walk(method)
            )
            if not is_free or method.name in ("__init__", "setup"):
                continue
            lifted: Edit = {owner: [owner, changed(method, name=name, decorator_list=[])]}
            model, function = models[0], ast.Name(name, ast.Load())
            if isinstance(model, ast.Attribute) and model.attr == "apply" and call.args[1:]:
                # flax hands its weights to no method, so they reach the input.
                weights, first, *rest = call.args
                scaled = ast.BinOp(first, ast.Mult(), expression(_A_NUMBER_OF, weights))
                yield lifted | {call: ast.Call(function, [weights, scaled, *rest], [])}
            elif isinstance(model, ast.Attribute | ast.Name):
                self = (
                    model.value
                    if getattr(model, "attr", "") == method.name and type(model) is ast.Attribute
                    else model
                )
                yield lifted | {model: expression(f"lambda *args: {name}(_, *args)", self)}


def _calls_a_library(call: ast.Call, seen: Seen) -> bool:
    """Or a transformation of one. A stand-in names the model too, and must not get a stand-in of its own."""
    is_a_stand_in = "tree_leaves(" in ast.unparse(call.func)
    return not is_a_stand_in and any(_is_foreign(each, seen) for each in ast.walk(call.func))


def _is_foreign(node: ast.AST, seen: Seen) -> bool:
    return bool((value := seen.get(node)) and value.is_foreign)
