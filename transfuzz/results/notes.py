"""What `history` and `bisect` learn of a finding stays in its folder, where `report` looks for it."""

import os
from typing import Any

from transfuzz.execution.scripts.runnable import Runnable, Script
from transfuzz.files import write_text
from transfuzz.results import records


def keep(runnable: Runnable, name: str, device: str, result: dict[str, Any]) -> None:
    """Unless `runnable` is no finding's repro, or its folder is read-only."""
    if not isinstance(runnable, Script) or runnable.path.name != records.REPRO:
        return
    folder = runnable.path.parent
    if (folder / records.PROGRAM).exists() and os.access(folder, os.W_OK):
        write_text(folder / name, records.dumps({"format": records.FORMAT, "device": device, **result}))
