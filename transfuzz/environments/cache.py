"""The folder of built environments, which any number of commands may use at once.

environments/<key>/ready.json   written last; an environment without it does not exist
environments/<key>/build-*/     a new one for each attempt, since a killed command's uv may live on
locks/                          never removed, so that everyone locks the same file
downloads/                      uv's and conda-forge's packages, which the environments link to
jax.git/                        JAX's history, once a bisection has cloned it
"""

import contextlib
import fcntl
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

import platformdirs

from transfuzz.errors import UserError
from transfuzz.execution.target import Target
from transfuzz.files import write_text

FORMAT = 1
_READY = "ready.json"
_CHECKOUTS = 16


@dataclass(frozen=True)
class Environment:
    prefix: Path
    jax: str
    jaxlib: str
    python: str  # its version
    packages: dict[str, str]  # the version of each other one
    extras: list[str]
    device: str = "cpu"
    over: str = ""  # for a checkout, whose prefix has only `jax`, the prefix of the release that has the rest

    @property
    def interpreter(self) -> Path:
        return Path(self.over or self.prefix, "bin", "python")

    @property
    def package(self) -> Path:
        """The folder of `jax` itself."""
        return (self.prefix / "site-packages" if self.over else site_packages(self.prefix)) / "jax"

    def target(self, *, source: Path | None = None) -> Target:
        return Target(
            str(self.interpreter), self.device, source or (self.package.parent if self.over else None)
        )

    @property
    def key(self) -> str:
        return self.prefix.parent.name

    @property
    def last_used(self) -> datetime:
        return datetime.fromtimestamp(self.prefix.with_name(_READY).stat().st_mtime)


def site_packages(prefix: Path) -> Path:
    return next(prefix.glob("lib/python3*/site-packages")).resolve()


class Cache:
    def __init__(self) -> None:
        chosen = os.environ.get("TRANSFUZZ_CACHE_DIR") or platformdirs.user_cache_dir("transfuzz")
        self.root = Path(chosen).expanduser().resolve()
        self.downloads = self.root / "downloads"
        self.clone = self.root / "jax.git"
        self._environments = self.root / "environments"
        self._in_use: dict[str, IO[str]] = {}

    def get(self, key: str, build: Callable[[Path], Environment]) -> Environment:
        """Builds it unless it is ready. Nobody can prune it while this process lives."""
        self.hold(key)
        with self.locked(f"{key}.build"):
            if environment := self._read(key):
                for prefix in filter(None, [str(environment.prefix), environment.over]):
                    Path(prefix).with_name(_READY).touch()
                self.hold(Path(environment.over or environment.prefix).parent.name)
                return environment
            self.hold(self.downloads.name)
            folder = self._environments / key
            shutil.rmtree(folder, ignore_errors=True)
            try:
                folder.mkdir(parents=True, exist_ok=True)
                environment = build(Path(tempfile.mkdtemp(prefix="build-", dir=folder)))
            except BaseException as error:
                shutil.rmtree(folder, ignore_errors=True)
                if isinstance(error, OSError):
                    raise UserError(f"cannot build in {folder}: {error.strerror or error}") from error
                raise
            record = {"format": FORMAT, **asdict(environment), "prefix": str(environment.prefix)}
            if not environment.over:
                del record["over"]  # an earlier transfuzz that shares the cache would build it again
            write_text(folder / _READY, json.dumps(record, indent=2))
            return environment

    def environments(self) -> list[Environment]:
        return [environment for key in self._keys() if (environment := self._read(key))]

    def remove(self, key: str) -> bool:
        """False if a command is using it."""
        return self.remove_folder(self._environments / key)

    def remove_old_checkouts(self) -> None:
        """Each edit makes another copy, so only the latest stay."""
        copies = sorted((each for each in self.environments() if each.over), key=lambda each: each.last_used)
        for copy in copies[:-_CHECKOUTS]:
            self.remove(copy.key)

    def remove_unfinished(self) -> None:
        """What interrupted builds have left."""
        for key in self._keys():
            with contextlib.suppress(BlockingIOError), self.locked(f"{key}.build", wait=False):
                if self._read(key) is None:
                    self.remove(key)

    def size(self) -> int:
        """In bytes. A file that is linked into many environments counts once."""
        sizes = {}
        for folder, _, names in os.walk(self.root):
            for name in names:
                with contextlib.suppress(FileNotFoundError):  # another command has just removed it
                    status = os.lstat(f"{folder}/{name}")
                    sizes[status.st_ino] = status.st_size
        return sum(sizes.values())

    def remove_folder(self, folder: Path) -> bool:
        try:
            with self.locked(folder.name, wait=False):
                (folder / _READY).unlink(missing_ok=True)
                if folder.exists():
                    shutil.rmtree(folder)
        except BlockingIOError:
            return False
        except OSError as error:
            raise UserError(f"cannot remove {error.filename}: {error.strerror}") from error
        return True

    def hold(self, name: str) -> None:
        """Keeps the folder of this name from being removed."""
        if name not in self._in_use:
            lock = self._open_lock(name)
            fcntl.flock(lock, fcntl.LOCK_SH)
            self._in_use[name] = lock

    @contextlib.contextmanager
    def locked(self, name: str, *, wait: bool = True) -> Iterator[None]:
        with self._open_lock(name) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            yield

    def _keys(self) -> list[str]:
        """Of all folders, whether or not an environment is ready in them."""
        return sorted(folder.name for folder in self._environments.glob("*/"))

    def _open_lock(self, name: str) -> IO[str]:
        try:
            (self.root / "locks").mkdir(parents=True, exist_ok=True)
            return (self.root / "locks" / name).open("a+")
        except OSError as error:
            raise UserError(
                f"cannot write to the cache {self.root}: {error.strerror}; set TRANSFUZZ_CACHE_DIR"
            ) from error

    def _read(self, key: str) -> Environment | None:
        """None also if the cache was moved, or the Python under the environment was removed."""
        folder = self._environments / key
        try:
            record = json.loads((folder / _READY).read_text())
            if record.pop("format") != FORMAT:
                return None
            environment = Environment(**{**record, "prefix": Path(record["prefix"])})
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return (
            environment if environment.prefix.parent == folder and environment.interpreter.exists() else None
        )
