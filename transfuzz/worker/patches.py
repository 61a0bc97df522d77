"""Edits the source of JAX's functions while it is running, and takes the edits back.

Starting a patched JAX for each trial would take seconds. Instead, the edited module is compiled, and each
live function is given its new code. That also reaches the rules that JAX keeps only in its tables. So an
edit has to lie inside a function, and cannot add to what that function closes over.
"""

from __future__ import annotations

import gc
import importlib
import re
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Iterator, NamedTuple, Sequence


class Edit(NamedTuple):
    """It fits if `old` stands once in the module, in any spacing. `new` gets the indent of that line."""

    module: str
    old: str
    new: str


_originals: dict[FunctionType, CodeType] = {}


def apply(edits: Sequence[Sequence[str]]) -> list[bool]:
    """Takes back the last edits, makes those of these that fit, and says which they are."""
    import jax

    for function, code in _originals.items():
        function.__code__ = code
    _originals.clear()
    sources: dict[str, str] = {}
    fits = []
    for module, old, new in edits:
        file = _file_of(module)
        edited = file and _edited(sources.get(file) or _source(file), old, new)
        fits.append(bool(edited))
        if file and edited:
            sources[file] = edited
    for file, source in sources.items():
        for function in _live(file):
            code = function.__code__
            changed = _changes(file, source).get((code.co_name, code.co_firstlineno))
            if changed and changed.co_freevars == code.co_freevars:
                _originals[function], function.__code__ = code, changed
    getattr(jax, "clear_caches", lambda: None)()  # they hold what the other code has traced
    return fits


def _file_of(module: str) -> str | None:
    try:
        return importlib.import_module(module).__file__
    except ImportError:
        return None


@lru_cache(maxsize=None)
def _source(file: str) -> str:
    return Path(file).read_text(encoding="utf-8")


def span_of(old: str, source: str) -> tuple[int, int] | None:
    """None unless it stands there once."""
    found = list(re.finditer(r"\s+".join(map(re.escape, old.split())), source))
    return found[0].span() if len(found) == 1 else None


def _edited(source: str, old: str, new: str) -> str | None:
    span = span_of(old, source)
    if not span:
        return None
    start, end = span
    line = source[source.rfind("\n", 0, start) + 1 : end]
    return source[:start] + new.replace("\n", "\n" + " " * (len(line) - len(line.lstrip()))) + source[end:]


@lru_cache(maxsize=None)
def _changes(file: str, edited: str) -> dict[tuple[str, int], CodeType]:
    """The new code of each function that was edited, by its name and its first line before the edit."""
    before, after = (
        dict(_functions(compile(text, file, "exec", dont_inherit=True))) for text in (_source(file), edited)
    )
    return {
        (old.co_name, old.co_firstlineno): after[place]
        for place, old in before.items()
        if place in after and _behaviour(old) != _behaviour(after[place])
    }


def _functions(code: CodeType, place: tuple[object, ...] = ()) -> Iterator[tuple[object, CodeType]]:
    names: list[str] = []
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            inside = (*place, inner.co_name, names.count(inner.co_name))
            names.append(inner.co_name)
            yield inside, inner
            yield from _functions(inner, inside)


def _behaviour(code: CodeType) -> object:
    """All of it but its line numbers."""
    constants = [_behaviour(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts]
    return code.co_code, code.co_names, constants


@lru_cache(maxsize=None)
def _live(file: str) -> list[FunctionType]:
    gc.unfreeze()  # or the collector would not list what was made as JAX was imported
    functions = [each for each in gc.get_objects() if type(each) is FunctionType]
    gc.freeze()
    return [function for function in functions if function.__code__.co_filename == file]
