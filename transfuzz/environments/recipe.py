"""What goes with a JAX: its jaxlib, its Pythons, and libraries of its own time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import TypeVar

from packaging.tags import Tag, cpython_tags
from packaging.version import Version

from transfuzz.environments.index import File

T = TypeVar("T")

OLDEST = Version("0.2.8")

# Most preferred first. 3.12 runs the longest stretch of releases, so a search seldom changes Python.
PYTHONS = ("3.12", "3.11", "3.13", "3.10", "3.9", *(f"3.{minor}" for minor in range(14, 30)), "3.8", "3.7")

# Each table's rows hold from their JAX up to the next row's. This is history, and will need no new rows.
# The jaxlib is the oldest that this JAX accepts. Later releases say it in their metadata.
_OLDEST_JAXLIB = {
    "0.2.8": "0.1.75",
    "0.3.2": "0.3.0",
    "0.3.7": "0.3.2",
    "0.3.8": "0.3.7",
    "0.3.15": "0.3.14",
    "0.3.18": "0.3.15",
    "0.3.24": "0.3.22",
    "0.4.2": "0.4.1",
    "0.4.3": "0.4.2",
    "0.4.5": "0.4.4",
    "0.4.7": "0.4.6",
    "0.4.8": "0.4.7",
    "0.4.12": "0.4.11",
    "0.4.15": "0.4.14",
}
# Later libraries break these releases. The date does not keep them out of conda-forge, or of a mirror
# that gives no dates.
_BOUNDS: Mapping[str, tuple[str, ...]] = {
    "0.2.8": ("numpy<1.22", "scipy<1.8"),
    "0.3.2": ("numpy<1.24", "scipy<1.10", "ml_dtypes<0.3"),
    "0.4.13": ("numpy<2", "scipy<1.12", "ml_dtypes<0.3"),
    "0.4.18": ("numpy<2", "scipy<1.13", "ml_dtypes<0.5"),
    "0.4.27": (),
}
# What parts of JAX need, and it may not install: to serialize an export, to import Pallas, and for LAPACK.
OPTIONAL = "flatbuffers", "absl-py", "scipy"


@dataclass(frozen=True)
class Recipe:
    jax: File
    jaxlib_wheels: Mapping[str, File]  # by Python, most preferred first; empty if the index has none
    extra: str = ""  # of JAX's, such as `cuda12`
    plugin_pins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by Python

    @property
    def device(self) -> str:
        return "gpu" if self.plugin_pins else "cpu"

    @property
    def bounds(self) -> tuple[str, ...]:
        return _row(_BOUNDS, self.jax.version)

    @property
    def optional(self) -> tuple[str, ...]:
        return OPTIONAL if self.jax.version >= Version("0.4.30") else ()

    @property
    def cutoff(self) -> tuple[str, ...]:
        """The flags with which uv leaves out what was uploaded well after this JAX."""
        uploaded = self.jax.uploaded
        return ("--exclude-newer", (uploaded + timedelta(days=3)).isoformat()) if uploaded else ()

    @property
    def needs_old_client(self) -> bool:
        return self.jax.version < Version("0.2.14")


def recipe(jax_files: Sequence[File], jaxlib_files: Sequence[File]) -> Recipe:
    """`jax_files` are those of one version. It gets the newest jaxlib that it accepts."""
    jax = max(jax_files, key=lambda file: bool(file.tags))
    oldest, newest = jaxlib_range(jax.version)
    accepted = [
        file
        for file in jaxlib_files
        if oldest <= file.version <= newest
        and (jax.yanked or not file.yanked)
        and (jax.version.is_prerelease or not file.version.is_prerelease)
    ]
    for version in sorted({file.version for file in accepted}, reverse=True):
        if wheels := wheels_by_python([file for file in accepted if file.version == version]):
            return Recipe(jax, wheels)
    return Recipe(jax, {})


def wheels_by_python(files: Sequence[File]) -> dict[str, File]:
    """Those that this machine can load."""
    return {python: file for python in PYTHONS for file in files if file.tags & _tags(python)}


def jaxlib_range(jax: Version) -> tuple[Version, Version]:
    """Both ends included. jaxlib had numbers of its own until 0.3, and only one of those is known to do."""
    oldest = Version(_row(_OLDEST_JAXLIB, jax))
    return oldest, oldest if oldest < Version("0.3") else jax


def _row(table: Mapping[str, T], jax: Version) -> T:
    return [value for since, value in table.items() if Version(since) <= jax][-1]


@cache
def _tags(python: str) -> frozenset[Tag]:
    """Of the wheels that this Python can load on this machine."""
    abi = f"cp{python.replace('.', '')}"
    return frozenset(cpython_tags(Version(python).release, abis=[abi, f"{abi}m"]))
