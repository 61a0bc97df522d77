"""The tests that a marked function becomes."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import SkipTest

import pytest

from transfuzz import in_process
from transfuzz.checking import driver, loading, plan
from transfuzz.checking.declarations import Misuse, Options
from transfuzz.checking.results import INCONCLUSIVE, NOT_APPLICABLE, Report, Result
from transfuzz.checking.session import Session
from transfuzz.errors import UserError


class CheckItem(pytest.Item):
    """It has the marks of the function that it comes from."""

    def __init__(self, *, origin: pytest.Function, run: Callable[[], list[Result]], **rest: Any) -> None:
        super().__init__(**rest)
        self._origin, self._run = origin, run
        self.obj = origin.obj  # in whose module a `skipif` with a string is evaluated
        for mark in origin.own_markers:
            self.add_marker(getattr(pytest.mark, mark.name).with_args(*mark.args, **mark.kwargs))

    def runtest(self) -> None:
        try:
            report = in_process.new_report(self._origin.name)
            for result in self._run():
                report.add(result)
        except (Misuse, UserError) as error:
            raise pytest.fail.Exception(f"transfuzz: {error}", pytrace=False) from None
        if report.faults:
            pytest.fail("\n\n".join(report.described_faults()), pytrace=False)
        _warn_of_stale_entries(report)
        if report.has_failures:
            pytest.xfail(f"accepted: {report.results[-1].message}")
        results = report.results
        if len(results) == 1 and results[0].status in (NOT_APPLICABLE, INCONCLUSIVE):
            raise pytest.skip.Exception(f"{results[0].status}: {results[0].message}", _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int | None, str]:
        return self.path, self._origin.reportinfo()[1], self.name


def items_of(origin: pytest.Function) -> list[CheckItem]:
    """The function is called now, since its arguments decide the tests. What it returns is not."""
    try:
        runs = _runs(origin)
    except (
        Misuse,
        SkipTest,
        pytest.skip.Exception,
    ) as error:  # for its own test to report, and not the collection
        runs = {str(plan.EXAMPLE): partial(_raise, error)}
    return [
        CheckItem.from_parent(origin.parent, name=f"{origin.name}[{name}]", origin=origin, run=run)  # type: ignore[arg-type]
        for name, run in runs.items()
    ]


def _runs(origin: pytest.Function) -> dict[str, Callable[[], list[Result]]]:
    options = _options(origin)
    given = origin.callspec.params if hasattr(origin, "callspec") else {}
    parameters = inspect.signature(origin.obj).parameters
    factory = partial(origin.obj, **{name: given[name] for name in given.keys() & parameters.keys()})
    session = Session(*loading.made_by(factory, origin.name), options)
    runs: dict[str, Callable[[], list[Result]]] = {
        str(step): partial(_results, session, [step]) for step in plan.steps(session.signature, options)
    }
    return runs | ({"deeper": lambda: list(in_process.programs(session, options))} if options.budget else {})


def needs_fixtures(test: pytest.Function) -> bool:
    """Then its example exists only once it runs, so it stays one test. Autouse fixtures count too."""
    own = getattr(getattr(test, "callspec", None), "params", {})
    plugins = {
        getattr(plugin, "__name__", "") for plugin, _ in test.config.pluginmanager.list_plugin_distinfo()
    }

    def matters(name: str) -> bool:
        if not (definitions := test._fixtureinfo.name2fixturedefs.get(name)):
            return True
        module = definitions[-1].func.__module__
        is_parameter = name in own and module == "_pytest.python"
        # Many plugins bring one of these to every test, and it has nothing to do with JAX.
        is_ambient = module in plugins and definitions[-1].scope == "session"
        return not is_parameter and (name in test._fixtureinfo.argnames or not is_ambient)

    return any(map(matters, test._fixtureinfo.initialnames))


def run_whole(test: pytest.Function, factory: Callable[[], Any]) -> None:
    try:
        report, options = in_process.new_report(test.name), _options(test)
        in_process.run_checks(Session(*loading.made_by(factory, test.name), options), options, report)
    except (Misuse, UserError) as error:
        raise pytest.fail.Exception(f"transfuzz: {error}", pytrace=False) from None
    if report.faults:
        pytest.fail(str(report), pytrace=False)
    _warn_of_stale_entries(report)


def _warn_of_stale_entries(report: Report) -> None:
    for sentence in report.stale:
        warnings.warn(sentence, stacklevel=1)


def _options(test: pytest.Function) -> Options:
    return Options.from_marks(list(test.iter_markers("transfuzz")))


def _results(session: Session, steps: Any) -> list[Result]:
    return list(driver.results(session, steps))


def _raise(error: BaseException) -> list[Result]:
    raise error
