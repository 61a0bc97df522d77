"""Pastes the plain Python that stands in for a construct into a script.

The model calls the very same functions. In a script they run on any JAX, so their bodies keep to Python 3.7,
and use no import but `partial`, the tree functions and one another.
"""

import ast
import inspect
import symtable
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

StandIn = Callable[..., Any]


def definitions(helpers: Iterable[StandIn]) -> str:
    """Of these, and of what they call, which comes first."""
    seen = set[StandIn]()

    def texts(wanted: Iterable[StandIn]) -> Iterator[str]:
        for helper in wanted:
            if helper not in seen:
                seen.add(helper)
                text, called = _parsed(helper)
                yield from texts(called)
                yield f"{text}\n\n"

    return "".join(texts(helpers))


@cache
def _parsed(helper: StandIn) -> tuple[str, list[StandIn]]:
    """Its source without the annotations, which would need imports, and the helpers that it calls."""
    tree = ast.parse(inspect.getsource(helper))
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            vars(node).update(returns=None)
            node.body = [
                ast.Assign([s.target], s.value, lineno=0) if isinstance(s, ast.AnnAssign) and s.value else s
                for s in node.body
            ]
    text, neighbours = ast.unparse(tree), vars(sys.modules[helper.__module__])
    named = map(neighbours.get, _globals(symtable.symtable(text, "<stand-in>", "exec")))
    ours = "transfuzz.", helper.__module__
    return text, [each for each in named if callable(each) and each.__module__.startswith(ours)]


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (each.get_name() for each in scope.get_symbols() if each.is_global() and each.is_referenced())
    for inner in scope.get_children():
        yield from _globals(inner)
