"""Gets a function and its example arguments from `FILE_OR_MODULE:NAME`."""

from __future__ import annotations

import ast
import importlib
import importlib.util
import inspect
import sys
import textwrap
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any, Callable

from . import raised_errors
from .declarations import Misuse, Options
from .module_paths import import_path


def load(source: str, name: str, typed: Options) -> tuple[Callable[..., Any], Sequence[Any], Options]:
    """The options are those of its pytest marker, if it has one, under those that were `typed`."""
    module = _module(source)
    try:
        factory = reduce(getattr, name.split("."), module)
    except AttributeError as error:
        raise Misuse(f"{source} has no {name}") from error
    return *made_by(factory, name), typed.over(Options.from_marks(_marks(factory)))


def cases_in(source: str) -> list[str]:
    """Its functions of no arguments that have the marker, or else that are public and return a pair."""
    module = _module(source)

    def is_case(name: str, value: Any) -> bool:
        if not inspect.isfunction(value) or value.__module__ != module.__name__:
            return False
        if any(each.default is each.empty for each in inspect.signature(value).parameters.values()):
            return False
        return bool(_marks(value)) or (not name.startswith("_") and _returns_a_pair(value, module))

    if names := [name for name, value in vars(module).items() if is_case(name, value)]:
        return names
    raise Misuse(
        f"{source} has no function of no arguments that returns (fn, example_args); name one after a colon"
    )


def _returns_a_pair(function: Any, module: Any, seen: tuple[Any, ...] = ()) -> bool:
    """By its source, since calling a function such as `main` to find out could do harm."""
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    last = getattr(definition, "body", [None])[-1]
    value = last.value if isinstance(last, ast.Return) else None
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Name):
        helper = getattr(module, value.func.id, None)
        return (
            inspect.isfunction(helper)
            and helper not in seen
            and _returns_a_pair(helper, module, (*seen, helper))
        )
    return isinstance(value, ast.Tuple) and len(value.elts) == 2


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
    except (Exception, SystemExit) as error:
        raise Misuse(f"{contract}, and it raises {raised_errors.summary(error)}") from error
    if not (isinstance(made, (tuple, list)) and len(made) == 2 and callable(made[0])):
        raise Misuse(f"{contract}, and it returns a {type(made).__name__}")
    if type(made[1]) not in (tuple, list):
        raise Misuse(
            f"{contract}, where example_args is a tuple such as (x,), and not a {type(made[1]).__name__}"
        )
    return made[0], made[1]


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
