"""Makes `import jax` mean this environment's, even in a checkout of JAX or with one on `PYTHONPATH`.

A copy is imported at the start of each interpreter that transfuzz builds. `TRANSFUZZ_JAX_SOURCE` names a
folder whose `jax` to take instead, which is how a commit runs on a released jaxlib.
"""

from __future__ import annotations

import os
import site
import sys
from importlib.machinery import ModuleSpec, PathFinder

_HERE = __file__.rpartition(os.sep)[0]
_HOMES = {"jax": os.environ.get("TRANSFUZZ_JAX_SOURCE") or _HERE, "jaxlib": _HERE}


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [_HOMES[name]]) if name in _HOMES else None


if __name__.startswith("_transfuzz"):
    sys.meta_path.insert(0, _Finder())
    # A Python from conda-forge is no virtual environment, and would prefer the NumPy of `pip install --user`.
    sys.path[:] = [folder for folder in sys.path if folder != site.getusersitepackages()]
