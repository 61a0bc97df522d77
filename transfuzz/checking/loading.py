"""Gets a function and its example arguments from `FILE_OR_MODULE:NAME`."""

from __future__ import annotations

import ast
import importlib
import importlib.util
import inspect
import sys
import textwrap
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, Callable
from unittest import SkipTest

from . import adapters, raised_errors, script_calls
from .declarations import Misuse, Options
from .module_paths import import_path


def load(source: str, name: str, typed: Options) -> tuple[Callable[..., Any], Sequence[Any], Options]:
    """The options are those of its pytest marker, if it has one, under those that were `typed`."""
    if source.endswith(".py") and (call := script_calls.load(source, name)):
        return call[0], call[1], typed.over(call[2])
    module = _module(source)
    try:
        factory = reduce(getattr, name.split("."), module)
    except AttributeError as error:
        raise Misuse(f"{source} has no {name}") from error
    return *made_by(factory, name), typed.over(Options.from_marks(_marks(factory)))


def cases_in(source: str) -> tuple[list[str], list[str]]:
    """The names of its cases, and a sentence on each function that may be meant for one and is left out.

    A case takes no arguments, and has the marker, or else is public and returns a pair.
    """
    if source.endswith(".py") and not _may_have_cases(Path(source)):
        return script_calls.names_in(source), []
    module, names, left_out = _module(source), [], []
    own = {
        name: value
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__
    }
    for name, value in own.items():
        if inspect.isclass(value) and any(map(_marks, [value, *vars(value).values()])):
            left_out.append(f"{name} is a class of tests; run it with pytest")
        if not inspect.isfunction(value) or (name.startswith("_") and not _marks(value)):
            continue
        if any(each.default is each.empty for each in inspect.signature(value).parameters.values()):
            left_out += [f"{name} takes parameters or fixtures; run it with pytest"] * bool(_marks(value))
        elif _marks(value) or True in (pairs := set(_returns_pairs(value))):
            names.append(name)
        elif None in pairs:
            left_out.append(f"{name} may return (fn, example_args); if it does, name it: {source}:{name}")
    if not (names or left_out) and source.endswith(".py"):
        return script_calls.names_in(source), []
    if not names:
        raise Misuse(
            f"{source} has no function of no arguments that returns (fn, example_args); "
            + "; ".join(left_out or ["name one after a colon"])
        )
    return names, left_out


def _may_have_cases(file: Path) -> bool:
    """Importing a script to find out would run it."""
    try:
        source = file.read_bytes()
        functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    except (OSError, SyntaxError, ValueError):
        return True  # it is for the import to say what is wrong
    bare = (x for x in functions if len(x.args.args) == len(x.args.defaults))
    returns = (node for x in bare for node in _own_nodes(x) if isinstance(node, ast.Return) and node.value)
    return b"mark.transfuzz" in source or any(returns)


def _returns_pairs(function: Any, seen: tuple[Any, ...] = ()) -> Iterator[bool | None]:
    """Of each value that it returns, whether that is a pair, or None if its source does not tell.

    Calling a function such as `main` to find out could do harm.
    """
    function = inspect.unwrap(function)
    try:
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except (OSError, SyntaxError, ValueError):
        yield None
        return
    statements = list(_own_nodes(definition))

    def is_pair(value: ast.expr, followed: tuple[str, ...] = ()) -> Iterator[bool | None]:
        if isinstance(value, ast.IfExp):
            yield from (found for side in (value.body, value.orelse) for found in is_pair(side, followed))
        elif isinstance(value, ast.Name) and value.id not in followed:
            assigned = list(_assigned_to(value.id, statements))
            yield from (found for each in assigned for found in is_pair(each, (*followed, value.id)))
            if not assigned:
                held = function.__globals__.get(value.id)
                yield len(held) == 2 if isinstance(held, (tuple, list)) else None
        elif isinstance(value, ast.Call) and isinstance(value.func, ast.Name):
            helper = function.__globals__.get(value.func.id)
            can_follow = inspect.isfunction(helper) and helper not in seen
            yield from _returns_pairs(helper, (*seen, helper)) if can_follow else [None]
        elif isinstance(value, (ast.Tuple, ast.List)):
            yield len(value.elts) == 2 or (len(value.elts) == 3 and _is_dict(value.elts[2]))
        else:
            yield None if isinstance(value, (ast.Call, ast.Attribute, ast.Subscript)) else False

    for node in statements:
        if isinstance(node, ast.Return) and node.value:
            yield from is_pair(node.value)


def _is_dict(node: ast.expr) -> bool:
    """Such as the keyword arguments of a case."""
    return isinstance(node, ast.Dict) or (
        isinstance(node, ast.Call) and getattr(node.func, "id", "") == "dict"
    )


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those below it, but for the insides of the functions and classes that it defines."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield child
            yield from _own_nodes(child)


def _assigned_to(name: str, nodes: Sequence[ast.AST]) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (node.value for each in targets if getattr(each, "id", None) == name)


def _marks(factory: Any) -> list[Any]:
    return [mark for mark in getattr(factory, "pytestmark", ()) if mark.name == "transfuzz"]


def _module(source: str) -> Any:
    try:
        return _run_file(Path(source)) if source.endswith(".py") else _import(source)
    except (Exception, SystemExit) as error:
        raise Misuse(f"cannot import {source}: {raised_errors.summary(error)}") from error


def made_by(factory: Any, name: str) -> tuple[Callable[..., Any], Sequence[Any]]:
    contract = f"{name} must be a function of no arguments that returns (fn, example_args)"
    if not callable(factory):
        raise Misuse(f"{contract}, and is a {type(factory).__name__}")
    try:
        made = factory()
    except SkipTest:
        raise
    except (Exception, SystemExit) as error:
        raise Misuse(f"{contract}, and it raises {raised_errors.summary(error)}") from error
    if not (isinstance(made, (tuple, list)) and len(made) in (2, 3) and callable(made[0])):
        raise Misuse(f"{contract}, and it returns a {type(made).__name__}")
    if type(made[1]) not in (tuple, list):
        raise Misuse(
            f"{contract}, where example_args is a tuple such as (x,), and not a {type(made[1]).__name__}"
        )
    return adapters.with_keywords(made[0], made[1], made[2] if made[2:] else {})


def _import(module: str) -> Any:
    sys.path.insert(0, str(Path.cwd()))  # as `python -m` does
    return importlib.import_module(module)


def _run_file(path: Path) -> Any:
    """As a module beside its neighbours, or as part of the package that it is in."""
    root, names = import_path(path)
    sys.path.insert(0, str(root))
    if len(names) > 1 and all(map(str.isidentifier, names)):
        return importlib.import_module(".".join(names))
    name = path.stem if path.stem not in sys.modules else f"_checked_{path.stem}"
    spec: Any = importlib.util.spec_from_file_location(name, path.resolve())
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
