"""Whether a JAX works at all. One that does not must be skipped, never blamed."""

import json
import subprocess
from dataclasses import dataclass

from transfuzz.errors import Unavailable
from transfuzz.execution.target import Target
from transfuzz.worker import smoke

_SECONDS = 300


@dataclass(frozen=True)
class Versions:
    jax: str
    jaxlib: str
    python: str


def smoke_test(target: Target) -> Versions:
    """Raises `Unavailable`. It leaves the bytecode of what it imports, which speeds up later starts."""
    try:
        result = subprocess.run(
            [target.python, "-I", smoke.__file__],
            env=target.variables(),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable("it hangs on 1 + 1") from None
    if result.returncode:
        last_words = result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}"
        raise Unavailable(f"it cannot compute 1 + 1: {last_words[:300]}")
    return Versions(**json.loads(result.stdout.splitlines()[-1]))
