"""Starts a worker: `python transfuzz/worker`."""

import importlib
import sys
import types

if __name__ == "__main__":
    # Putting our parent folder on the path could shadow the JAX under test, so become a package by hand.
    package = types.ModuleType("transfuzz_worker")
    package.__path__ = [sys.path.pop(0)]
    sys.modules[package.__name__] = package
    importlib.import_module("transfuzz_worker.serve").serve()
