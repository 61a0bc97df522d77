"""What `history` and `bisect` learn of a script stays where `report` looks for it."""

import hashlib
import os
from pathlib import Path
from typing import Any

from transfuzz.environments.cache import Cache
from transfuzz.execution.scripts.runnable import Runnable, Script
from transfuzz.files import write_text
from transfuzz.results import records


def folder_of(script: Path) -> Path:
    """A finding's own, or else one in the cache that goes with the script's text."""
    if script.name == records.REPRO and script.with_name(records.PROGRAM).exists():
        return script.parent
    return Cache().root / "notes" / hashlib.sha256(script.read_bytes()).hexdigest()[:32]


def keep(runnable: Runnable, name: str, device: str, result: dict[str, Any]) -> None:
    """Unless `runnable` is a command, or the folder is read-only."""
    if not isinstance(runnable, Script):
        return
    folder = folder_of(runnable.path)
    if os.access(next(each for each in (folder, *folder.parents) if each.exists()), os.W_OK):
        write_text(folder / name, records.dumps({"format": records.FORMAT, "device": device, **result}))
