"""What `history` and `bisect` learn of a finding stays in its folder, where `report` looks for it."""

import os
from typing import Any

from transfuzz.files import write_text
from transfuzz.results import records
from transfuzz.scripts.subject import Script, Subject


def keep(subject: Subject, name: str, device: str, result: dict[str, Any]) -> None:
    """Unless `subject` is no finding's repro, or its folder is read-only."""
    if not isinstance(subject, Script) or subject.path.name != records.REPRO:
        return
    folder = subject.path.parent
    if (folder / records.PROGRAM).exists() and os.access(folder, os.W_OK):
        write_text(folder / name, records.dumps({"format": records.FORMAT, "device": device, **result}))
