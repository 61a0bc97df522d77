"""Records the lines of JAX that run. `sys.monitoring` makes a line free once it has been seen."""

from __future__ import annotations

import sys
from pathlib import Path
from types import CodeType
from typing import Any

from .places import function, home, place, source

_monitoring: Any = getattr(sys, "monitoring", None)
_TOOL = 4  # no debugger or profiler has this id by convention

_seen: set[tuple[CodeType, int]] = set()
_watched: set[tuple[str, int]] = set()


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
            return None if (code.co_filename, line) in _watched else _monitoring.DISABLE

        _monitoring.use_tool_id(_TOOL, "transfuzz")
        _monitoring.register_callback(_TOOL, _monitoring.events.LINE, on_line)
        _monitoring.set_events(_TOOL, _monitoring.events.LINE)
    for file, _, line in (each.rpartition(":") for each in request["watch"]):
        _watched.add((str(home() / file), int(line)))
    if request["uncached"]:
        jax.clear_caches()
    if request["again"]:
        _monitoring.restart_events()
        _seen.clear()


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
