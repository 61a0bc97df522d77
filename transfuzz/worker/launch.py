"""Runs a script as `python SCRIPT` would, and writes how it ended: `python launch.py REPORT REQUEST`

Unless it has needs, nothing imports JAX before the script does, so it can still set JAX's variables.
"""

from __future__ import annotations

import faulthandler
import importlib
import json
import sys
import traceback
import types
from pathlib import Path


def _exists(dotted_name: str) -> bool:
    first, *rest = dotted_name.split(".")
    try:
        found = importlib.import_module(first)
        for part in rest:
            if not hasattr(found, part):
                importlib.import_module(f"{found.__name__}.{part}")
            found = getattr(found, part)
    except (ImportError, AttributeError):
        return False
    return True


def _run(script: str, needs: list[str], tests: list[str]) -> dict[str, object]:
    sys.argv, sys.path[0] = [script], str(Path(script).parent)
    missing = [name for name in needs if not _exists(name)] if __debug__ else ["assert, which -O turns off"]
    if missing:
        return {"missing": missing}
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = script
    try:
        try:
            exec(compile(Path(script).read_bytes(), script, "exec", dont_inherit=True), vars(module))
        except SystemExit as end:
            if end.code:
                raise
        for name in tests:
            getattr(module, name)()
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # pytest's own failures are no `Exception`
        traceback.print_exc()
        return {"type": type(error).__name__, "message": str(error)}
    return {}


if __name__ == "__main__":
    _launcher, report, request = sys.modules[__name__], *sys.argv[1:]  # it must outlive its place there
    faulthandler.enable()
    Path(report).write_text(json.dumps(_run(**json.loads(request))))
