"""Two pretended cards, for machines without one. They try our own plumbing, and say nothing of CUDA."""

import os

# JAX computes on the CPU, and the worker is told otherwise.
PRETENCE = """
import types
if os.environ.get("JAX_PLATFORM_NAME") == "gpu" and os.environ.get("CUDA_VISIBLE_DEVICES") != "":
    jax.config.update("jax_platform_name", "cpu")
    jax.devices = lambda *backend: [types.SimpleNamespace(platform="gpu", device_kind="pretended")]
"""


def with_nvidia_smi(folder):
    """A `PATH` on which it lists them."""
    program = folder / "nvidia-smi"
    program.write_text("#!/bin/sh\necho '0, GPU-a, 4100'\necho '1, GPU-b, 80000'\n")
    program.chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
