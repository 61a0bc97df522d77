"""Gets a function and its example arguments from `FILE_OR_MODULE:NAME`."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any, Callable

from . import errors
from .options import Misuse


def load(source: str, name: str) -> tuple[Callable[..., Any], Sequence[Any]]:
    try:
        module = _run_file(Path(source)) if source.endswith(".py") else _import(source)
    except (Exception, SystemExit) as error:
        raise Misuse(f"cannot import {source}: {errors.summary(error)}") from error
    try:
        factory = reduce(getattr, name.split("."), module)
    except AttributeError as error:
        raise Misuse(f"{source} has no {name}") from error
    return made_by(factory, name)


def made_by(factory: Any, name: str) -> tuple[Callable[..., Any], Sequence[Any]]:
    contract = f"{name} must be a function of no arguments that returns (fn, example_args)"
    if not callable(factory):
        raise Misuse(f"{contract}, and is a {type(factory).__name__}")
    try:
        made = factory()
    except (Exception, SystemExit) as error:
        raise Misuse(f"{contract}, and it raises {errors.summary(error)}") from error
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
    root, names = path.resolve().parent, [path.stem]
    while (root / "__init__.py").exists() and root != root.parent:
        root, names = root.parent, [root.name, *names]
    sys.path.insert(0, str(root))
    if len(names) > 1 and all(map(str.isidentifier, names)):
        return importlib.import_module(".".join(names))
    name = path.stem if path.stem not in sys.modules else f"_checked_{path.stem}"
    spec: Any = importlib.util.spec_from_file_location(name, path.resolve())
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
