"""Runs a script as `python SCRIPT` would, and writes how it ended: `python launch.py REPORT SCRIPT NEED...`

Unless it has needs, nothing imports JAX before the script does, so it can still set JAX's variables.
"""

from __future__ import annotations

import faulthandler
import importlib
import json
import runpy
import sys
import traceback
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


def _run(script: str, needs: list[str]) -> dict[str, object]:
    missing = [name for name in needs if not _exists(name)]
    if missing:
        return {"missing": missing}
    try:
        runpy.run_path(script, run_name="__main__")
    except (Exception, SystemExit) as error:
        if not isinstance(error, SystemExit) or error.code:
            traceback.print_exc()
            return {"type": type(error).__name__, "message": str(error)}
    return {}


if __name__ == "__main__":
    report, script, *needs = sys.argv[1:]
    sys.argv, sys.path[0] = [script], str(Path(script).parent)
    faulthandler.enable()
    Path(report).write_text(json.dumps(_run(script, needs)))
