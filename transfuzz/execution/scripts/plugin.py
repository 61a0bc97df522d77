"""Lends our pytest plugin to any environment. Without it, pytest passes a marked test unchecked."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import transfuzz


@contextlib.contextmanager
def with_plugin(variables: dict[str, str]) -> Iterator[dict[str, str]]:
    """These variables, with a folder on `PYTHONPATH` in which transfuzz, and nothing else, is installed."""
    with tempfile.TemporaryDirectory(prefix="transfuzz-plugin-") as folder:
        Path(folder, "transfuzz").symlink_to(Path(transfuzz.__file__).parent)
        (record := Path(folder, f"transfuzz-{transfuzz.__version__}.dist-info")).mkdir()
        (record / "METADATA").write_text(f"Name: transfuzz\nVersion: {transfuzz.__version__}\n")
        (record / "entry_points.txt").write_text("[pytest11]\ntransfuzz = transfuzz.pytest_plugin\n")
        yield variables | {"PYTHONPATH": os.pathsep.join(filter(None, [variables.get("PYTHONPATH"), folder]))}
