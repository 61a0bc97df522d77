"""Installs from conda-forge, with no conda: the jaxlib that PyPI has deleted, or a Python."""

import asyncio
import re
import threading
from collections.abc import Coroutine, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import rattler
from packaging.version import Version
from rattler.exceptions import GatewayError, InstallerError, SolverError

from transfuzz.environments import index_settings
from transfuzz.environments.index import without_passwords
from transfuzz.errors import Unavailable

T = TypeVar("T")


class CondaForge:
    def __init__(self, downloads: Path) -> None:
        self._downloads = downloads
        self._channels = [index_settings.conda_forge()]
        self._gateway = rattler.Gateway(cache_dir=downloads / "repodata")
        self._lock = threading.Lock()

    def jaxlibs(self) -> list[tuple[Version, str]]:
        """The version and the Python of each build for this machine's CPU."""
        with self._lock:
            if isinstance(self._jaxlibs, Unavailable):
                raise Unavailable(str(self._jaxlibs))
            return self._jaxlibs

    @cached_property
    def _jaxlibs(self) -> list[tuple[Version, str]] | Unavailable:
        """Remembers a failure too, or each old release would wait for the same timeout."""
        query = self._gateway.query(self._channels, [rattler.Subdir.current()], ["jaxlib"], recursive=False)
        try:
            records = [record for source in _wait_for(query) for record in source]
        except Unavailable as error:
            return error
        builds = ((record, re.match(r"(?:cpu_)?py3(\d+)", str(record.build))) for record in records)
        return [(Version(str(record.version)), f"3.{build[1]}") for record, build in builds if build]

    def install(self, prefix: Path, specs: Sequence[str], constraints: Sequence[str] = ()) -> None:
        # Hiding the GPU keeps the solver from a CUDA build of jaxlib.
        machine = [
            each for each in rattler.VirtualPackage.detect() if "__cuda" not in str(each.into_generic())
        ]
        records = _wait_for(
            rattler.solve(
                self._channels,
                specs,
                gateway=self._gateway,
                virtual_packages=machine,
                constraints=constraints,
            )
        )
        _wait_for(rattler.install(records, prefix, self._downloads / "packages", show_progress=False))


def _wait_for(call: Coroutine[Any, Any, T]) -> T:
    try:
        return asyncio.run(call)
    except (GatewayError, InstallerError, SolverError) as error:
        verb = "reach" if isinstance(error, GatewayError) else "install from"
        cause = without_passwords(" ".join(str(error).split()))[:400]
        raise Unavailable(f"cannot {verb} conda-forge: {cause}") from error
