"""Turns a test marked `transfuzz`, which returns `(fn, example_args)`, into one test for each check.

pytest loads this in every run, so it imports nothing of ours, and no JAX, until it meets the marker.
"""

from collections.abc import Generator
from typing import Any

import pytest


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "transfuzz(state, static, skip, surrogate, rtol, budget, seed): the test returns (fn, example_args), "
        "and fn is checked under every composition of JAX's transformations",
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_pycollect_makeitem() -> Generator[None, Any, None]:
    outcome = yield
    if outcome.excinfo is None and isinstance(nodes := outcome.get_result(), list):
        outcome.force_result([each for node in nodes for each in _expanded(node)])


def _expanded(node: pytest.Item | pytest.Collector) -> list[Any]:
    if not isinstance(node, pytest.Function) or node.get_closest_marker("transfuzz") is None:
        return [node]
    from transfuzz.pytest_items import items_of

    return items_of(node)
