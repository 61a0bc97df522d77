"""Reading what users wrote, and writing what must not be seen half done."""

from __future__ import annotations

import codecs
import contextlib
import os
import re
from pathlib import Path

from .errors import UserError

ACCEPTED = "transfuzz-accepted.toml"


def nearest(name: str) -> Path | None:
    """In the current folder, or the closest one above it."""
    here = Path.cwd()
    return next(filter(Path.is_file, (folder / name for folder in (here, *here.parents))), None)


def read_text(path: Path) -> str:
    """With any line ends, and any byte order mark: PowerShell's `>` writes UTF-16."""
    try:
        data = path.read_bytes()
        text = data.decode("utf-16" if data[:2] in (codecs.BOM_LE, codecs.BOM_BE) else "utf-8-sig")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text") from error
    return re.sub(r"\r\n?", "\n", text)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", errors="backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Atomically: a reader, a crash or a full disk leaves the old file or the new one.

    A symlink, a FIFO or a device is written through, since replacing it would destroy it.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise UserError(f"cannot write {path}: {error.strerror}") from error
