"""Starts a worker: `python transfuzz/worker`."""

import importlib
import sys
import types
from pathlib import Path

if __name__ == "__main__":
    # Putting our parent folder on the path could shadow the JAX under test, so become a package by hand.
    package = types.ModuleType("transfuzz_worker")
    package.__path__ = [str(Path(sys.path.pop(0)).parent)]
    sys.modules[package.__name__] = package
    importlib.import_module("transfuzz_worker.worker.serve").serve()
