"""Asks a JAX which it is, and which features it has."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from transfuzz.errors import UserError
from transfuzz.execution.process import STARTS, Worker, start_worker
from transfuzz.execution.target import Identity, Target
from transfuzz.language import all_features


def describe(workers: Callable[[], Worker]) -> Identity:
    """With its features. Asks for another worker if one dies."""
    for _ in range(STARTS):
        if (features := (worker := workers()).features(all_features())) is not None:
            return replace(worker.identity, features=features)
    raise UserError(f"{worker.python} dies whenever it is asked what its JAX has")


def identify(target: Target) -> Identity:
    with contextlib.ExitStack() as stack:
        return describe(lambda: stack.enter_context(start_worker(target)))
