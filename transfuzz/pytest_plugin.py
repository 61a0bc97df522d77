"""Turns a test marked `transfuzz`, which returns `(fn, example_args)`, into one test for each check.

pytest loads this in every run, so it imports nothing of ours, and no JAX, until it meets the marker or
`--transfuzz`. It is also lent to the environments of `history` and `bisect`, whose Python may be 3.7.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Generator
from typing import Any
from unittest import TestCase

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("transfuzz")
    group.addoption(
        "--transfuzz",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="check the calls that the tests make into this package under JAX's transformations",
    )
    group.addoption(
        "--transfuzz-time",
        default="2m",
        metavar="DURATION",
        help="how long those checks may take (default: 2m)",
    )
    group.addoption(
        "--transfuzz-out",
        default="transfuzz-results/calls",
        metavar="DIR",
        help="where the repros of faults go (default: %(default)s)",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("transfuzz"):
        config.pluginmanager.register(_suite_plugin(config))
    config.addinivalue_line(
        "markers",
        "transfuzz(state, static, skip, surrogate, rtol, budget, seed, domain, ignore): the test returns "
        "(fn, example_args), and fn is checked under every composition of JAX's transformations",
    )


def _suite_plugin(config: pytest.Config) -> object:
    from transfuzz.spelling import seconds_in
    from transfuzz.suite.plugin import SuitePlugin

    packages = [name for text in config.getoption("transfuzz") for name in text.replace(",", " ").split()]
    if not (packages and all(word.isidentifier() for name in packages for word in name.split("."))):
        raise pytest.UsageError("--transfuzz takes the name by which a package is imported, such as optax")
    try:
        seconds = seconds_in(config.getoption("transfuzz_time"))
    except ValueError as error:
        raise pytest.UsageError(f"--transfuzz-time: {error}") from error
    return SuitePlugin(packages, seconds, config.invocation_params.dir / config.getoption("transfuzz_out"))


@pytest.hookimpl(hookwrapper=True)
def pytest_pycollect_makeitem() -> Generator[None, Any, None]:
    outcome = yield
    nodes = None if outcome.excinfo else outcome.get_result()
    if isinstance(nodes, list):
        outcome.force_result([each for node in nodes for each in _expanded(node)])


def _expanded(node: pytest.Item | pytest.Collector) -> list[Any]:
    if not isinstance(node, pytest.Function) or node.get_closest_marker("transfuzz") is None:
        return [node]
    _require_recent_jax()
    from transfuzz.pytest_items import items_of, needs_fixtures

    return [node] if needs_fixtures(node) else items_of(node)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if pyfuncitem.get_closest_marker("transfuzz") is None:
        return None
    from transfuzz.pytest_items import run_whole

    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    run_whole(pyfuncitem, functools.partial(pyfuncitem.obj, **arguments))
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: Any) -> None:
    """`unittest` calls the methods of a `TestCase` itself, and drops what they return."""
    if item.get_closest_marker("transfuzz") is None or not isinstance(
        getattr(item, "instance", None), TestCase
    ):
        return
    _require_recent_jax()
    from transfuzz.pytest_items import run_whole

    method = item.obj
    item.obj = functools.wraps(method)(lambda: run_whole(item, method))


def _require_recent_jax() -> None:
    """`transfuzz history` and `bisect` take exit status 125 for a version to skip."""
    import jax

    if sys.version_info < (3, 9) or getattr(jax, "__version_info__", ()) < (0, 4, 13):
        pytest.exit("the marker transfuzz needs JAX 0.4.13 and Python 3.9, or later", returncode=125)
