"""Runs a script as `python SCRIPT` would, and writes how it ended: `python launch.py REPORT REQUEST`

Unless it has needs, nothing imports JAX before the script does, so it can still set JAX's variables.
`python launch.py DESCRIPTOR` imports JAX and the modules that it is sent there, and then does that in a fork
for each order that follows.
"""

from __future__ import annotations

import faulthandler
import gc
import importlib
import json
import os
import runpy
import sys
import traceback
import types
from pathlib import Path
from typing import Any

READY = b"ready"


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


def _prepared(
    neighbours: str = "",
    patch: Any = (),
    flags: Any = (),
    observations: str = "",
    through_tracers: bool = False,
) -> dict[str, object]:
    """Returns what the script is to find among its globals."""
    sys.path[1:1] = [neighbours] * bool(neighbours)
    if patch:
        runpy.run_path(str(Path(__file__).with_name("patches.py")))["apply"](patch)
    for name in flags:
        importlib.import_module("jax").config.update(name, flags[name])
    if not observations:
        return {}
    observing = runpy.run_path(str(Path(__file__).with_name("observing.py")))
    return {observing["NAME"]: observing["observer"](observations, through_tracers)}


def _run(script: str, needs: list[str], tests: list[str], setup: dict[str, Any]) -> dict[str, object]:
    sys.argv, sys.path[0] = [script], str(Path(script).parent)
    missing = [name for name in needs if not _exists(name)] if __debug__ else ["assert, which -O turns off"]
    if missing:
        return {"missing": missing}
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(module).update(_prepared(**setup), __file__=script)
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


def _serve(descriptor: int) -> list[str]:
    """Returns only in a fork, with its arguments."""
    from multiprocessing.connection import Connection

    connection, sys.path[0] = Connection(descriptor), os.devnull
    for name in ["jax", *json.loads(connection.recv_bytes())]:
        importlib.import_module(name)
    if len(list(Path("/proc/self/task").iterdir())) > 1:
        sys.exit("a fork would lack the other threads")
    connection.send_bytes(READY)
    while True:
        arguments, folder, output = json.loads(connection.recv_bytes())
        pid = os.fork()
        if not pid:
            connection.close()
            os.chdir(folder)
            os.dup2(os.open(output, os.O_WRONLY), 1)
            os.dup2(1, 2)
            return list(arguments)
        connection.send_bytes(b"%d" % pid)
        status = os.waitpid(pid, 0)[1]
        connection.send_bytes(
            b"%d" % (os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status))
        )


if __name__ == "__main__":
    _launcher = sys.modules[__name__]  # it must outlive its place there
    report, request = sys.argv[1:] if sys.argv[2:] else _serve(int(sys.argv[1]))
    faulthandler.enable()
    Path(report).write_text(json.dumps(_run(**json.loads(request))))
    gc.freeze()  # or Python would go through all that was imported as it ends
