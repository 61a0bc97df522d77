"""Which JAX to test."""

import os
import sys
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from transfuzz.execution import gpus

DEVICES = ("cpu", "gpu")
# Left to itself, a GPU multiplies float32 matrices in TF32, with ten bits. Old JAX does not know "highest".
FULL_PRECISION = "float32"
_SOURCE = "TRANSFUZZ_JAX_SOURCE"  # which `worker/pin.py` reads
# One strips asserts, and the other turns an exception into exit status 0.
_HIDE_FAILURES = "PYTHONOPTIMIZE", "PYTHONINSPECT"
# With these, JAX raises on purpose for what it otherwise allows.
_MAKE_FAILURES = (
    *("PYTHONWARNINGS", "JAX_NUMPY_DTYPE_PROMOTION", "JAX_NUMPY_RANK_PROMOTION"),
    *("JAX_DEBUG_NANS", "JAX_DEBUG_INFS", "JAX_TRANSFER_GUARD"),
)


@dataclass(frozen=True)
class Target:
    python: str = sys.executable
    device: str = "cpu"
    source: Path | None = None  # a folder whose `jax` stands in for that of an environment which we built
    card: str | None = None  # the one GPU that it sees

    def on_next_card(self) -> "Target":
        return replace(self, card=gpus.next_card()) if self.device == "gpu" else self

    def on_cpu(self) -> "Target":
        return replace(self, device="cpu", card=None)

    @property
    def command(self) -> list[str]:
        """How a user runs a script on this JAX."""
        return ["env", f"{_SOURCE}={self.source}", self.python] if self.source else [self.python]

    def variables(self) -> dict[str, str]:
        """The user's environment, with the device and the JAX pinned."""
        defaults = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        pinned = {
            "JAX_TRACEBACK_FILTERING": "off",
            _SOURCE: str(self.source or ""),
            # Without a GPU, JAX passes over "cuda" in the list. It is the name that makes that an error.
            "JAX_PLATFORMS": "cpu" if self.device == "cpu" else "",
            "JAX_PLATFORM_NAME": self.device,
        }
        if self.device == "gpu":
            defaults["JAX_DEFAULT_MATMUL_PRECISION"] = FULL_PRECISION
            pinned["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        if self.card is not None:
            pinned["CUDA_VISIBLE_DEVICES"] = self.card
        return {**defaults, **_without(_HIDE_FAILURES, os.environ), **pinned}

    def environment(self, x64: bool, cache: Path | None) -> dict[str, str]:
        """Those variables, with all else pinned that an execution's meaning depends on."""
        pinned = {"JAX_ENABLE_X64": "1"} if x64 else {}
        if self.device == "gpu":
            pinned["JAX_DEFAULT_MATMUL_PRECISION"] = FULL_PRECISION
        if cache:
            pinned |= caching_in(cache)
        # Unset rather than turned off, since a change may break the defaults.
        return _without(("JAX_ENABLE_X64", "JAX_DISABLE_JIT"), self.variables()) | pinned

    def on_defaults(self, x64: bool = False, cache: Path | None = None) -> dict[str, str]:
        """That environment, for code that was not written for the user's stricter settings."""
        return _without(_MAKE_FAILURES, self.environment(x64, cache))


def caching_in(folder: Path) -> dict[str, str]:
    """The variables with which processes share all that they compile."""
    return {"JAX_COMPILATION_CACHE_DIR": str(folder), "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}


def inherits_x64() -> bool:
    """A user's own function runs in the precision that they have asked for."""
    return os.environ.get("JAX_ENABLE_X64", "").lower() in ("1", "true", "t", "yes", "y", "on")


def _without(names: Container[str], variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in names}


@dataclass(frozen=True)
class Identity:
    """What a worker found when it imported JAX."""

    jax: str
    jaxlib: str
    device: str
    environment: str = field(default="", compare=False)  # what JAX's bug form asks for
    features: frozenset[str] = field(default=frozenset(), compare=False)  # those of the language that it has
    home: str = field(default="", compare=False)  # the folder that holds its package
    tells_lines: bool = field(default=False, compare=False)  # its Python has `sys.monitoring`
    interprets: bool = field(default=True, compare=False)  # its jaxlib has StableHLO's interpreter
    jaxlib_build: int = field(default=0, compare=False)  # tells two builds of one version apart
    has_scipy: bool = field(default=True, compare=False)

    def has_other_jaxlib(self, base: "Identity | None") -> bool:
        return base is not None and (self.jaxlib, self.jaxlib_build) != (base.jaxlib, base.jaxlib_build)

    def __str__(self) -> str:
        return f"JAX {self.jax} (jaxlib {self.jaxlib}, {self.device})"
