"""Records the lines of JAX that run. `sys.monitoring` makes a line free once it has been seen."""

from __future__ import annotations

import contextlib
import sys
from collections import Counter
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from . import states
from .places import function, home, place, source

_monitoring: Any = getattr(sys, "monitoring", None)
_TOOL = 4  # no debugger or profiler has this id by convention
_LOOKS, _LOOKS_AT_ONE = 40, 10  # at the variables of watched lines, in one request and one function

_seen: set[tuple[CodeType, int]] = set()
_watched: set[tuple[str, int]] = set()
_states: set[str] = set()
_looks: Counter[CodeType | None] = Counter()  # taken at each function; under None, those that are left


def is_possible() -> bool:
    return _monitoring is not None


def prepare(request: dict[str, Any]) -> None:
    """Each line is told once, but those of `watch` each time. `again` forgets what has been told."""
    import jax

    if not _monitoring.get_tool(_TOOL):
        package = str(home() / "jax") + "/"

        def on_line(code: CodeType, line: int) -> Any:
            if code.co_filename.startswith(package) and code.co_flags & 1:  # no module or class body
                _seen.add((code, line))
            if (code.co_filename, line) not in _watched:
                return _monitoring.DISABLE
            if _looks[None] > 0 and _looks[code] < _LOOKS_AT_ONE:
                _looks.update({None: -1, code: 1})
                _look_at(sys._getframe(1))
            return None

        _monitoring.use_tool_id(_TOOL, "transfuzz")
        _monitoring.register_callback(_TOOL, _monitoring.events.LINE, on_line)
        _monitoring.set_events(_TOOL, _monitoring.events.LINE)
    for file, _, line in (each.rpartition(":") for each in request["watch"]):
        _watched.add((str(home() / file), int(line)))
    _looks.clear()
    _looks[None] = _LOOKS * request["states"]
    if request["uncached"]:
        jax.clear_caches()
    if request["again"]:
        _monitoring.restart_events()
        _seen.clear()


def _look_at(frame: FrameType) -> None:
    with contextlib.suppress(Exception):  # a property of an object that is still being made
        _states.update(f"{frame.f_code.co_name} {each}" for each in states.of(frame.f_locals))


def take_states() -> list[str]:
    found = list(_states)
    _states.clear()
    return found


def take() -> dict[str, str]:
    """The place of each line, such as `jax/_src/api.py:12`, that has run since the last time."""
    found = {}
    while _seen:
        code, line = _seen.pop()
        file, lines = code.co_filename[len(str(home())) + 1 :], source(Path(code.co_filename))
        if 0 < line <= len(lines):
            name = function(code.co_qualname, code.co_firstlineno, lines)
            found[f"{file}:{line}"] = place(file, name, lines[line - 1])
    return found
