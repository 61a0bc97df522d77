"""Which JAX to test."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

DEVICES = ("cpu", "gpu")


@dataclass(frozen=True)
class Target:
    python: str = sys.executable
    device: str = "cpu"
    source: Path | None = None  # a folder whose `jax` stands in for that of an environment which we built

    def variables(self) -> dict[str, str]:
        """The user's environment, with the device and the JAX pinned."""
        pinned = {"JAX_TRACEBACK_FILTERING": "off", "TRANSFUZZ_JAX_SOURCE": str(self.source or "")}
        defaults = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        if self.device == "cpu":
            pinned |= {"JAX_PLATFORMS": "cpu", "JAX_PLATFORM_NAME": "cpu"}
        else:
            defaults |= {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "JAX_DEFAULT_MATMUL_PRECISION": "highest"}
        return {**defaults, **os.environ, **pinned}

    def environment(self, x64: bool, cache: Path | None) -> dict[str, str]:
        """Those variables, with all else pinned that an execution's meaning depends on."""
        pinned = {"JAX_ENABLE_X64": str(int(x64)), "JAX_DISABLE_JIT": "0"}
        if cache:
            pinned |= {
                "JAX_COMPILATION_CACHE_DIR": str(cache),
                "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            }
        return self.variables() | pinned


@dataclass(frozen=True)
class Identity:
    """What a worker found when it imported JAX."""

    jax: str
    jaxlib: str
    device: str

    def __str__(self) -> str:
        return f"JAX {self.jax} (jaxlib {self.jaxlib}, {self.device})"
