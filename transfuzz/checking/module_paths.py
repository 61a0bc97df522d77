"""Where a user's file is imported from. A worker and a repro have to agree on that."""

from __future__ import annotations

from pathlib import Path


def import_path(file: Path) -> tuple[Path, list[str]]:
    """The folder for `sys.path`, and the parts of the module's name: its packages, and then its own."""
    root, names = file.resolve().parent, [file.stem]
    while (root / "__init__.py").exists() and root != root.parent:
        root, names = root.parent, [root.name, *names]
    return root, names
