"""The hooks of `--transfuzz`. Each process that runs tests records, and the first one checks."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import pytest

from transfuzz.errors import UserError
from transfuzz.suite.verdicts import Case, Recording, Verdicts, check_all

if TYPE_CHECKING:
    from transfuzz.suite.watching import Watcher


class SuitePlugin:
    def __init__(self, packages: Sequence[str], seconds: float, folder: Path) -> None:
        self._packages, self._seconds, self._folder = packages, seconds, folder
        self._watcher: Watcher | None = None
        self.recording = Recording()
        self._outcome: Verdicts | UserError | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        """It waits for the tests to import JAX, since they may first set its variables."""
        if self._watcher is None and "jax" in sys.modules:
            from transfuzz.suite.watching import Watcher

            self._watcher = Watcher(self._packages)
        if self._watcher:
            self._watcher.look_for_modules()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if recorded := getattr(node, "workeroutput", {}).get("transfuzz"):
            self.recording += msgspec.json.decode(recorded, type=Recording)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        config = session.config
        if self._watcher:
            self.recording += _recording_of(self._watcher, session.items)
        if hasattr(config, "workeroutput"):
            config.workeroutput["transfuzz"] = msgspec.json.encode(self.recording).decode()
            return
        if config.option.collectonly or exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            return
        terminal, workers = config.get_terminal_writer(), getattr(config.option, "numprocesses", None) or 1
        try:
            if not self.recording.has_package:
                raise UserError(f"no test has imported {' or '.join(self._packages)} beside JAX")
            terminal.line()
            self._outcome = check_all(self.recording, self._folder, self._seconds, workers, terminal.line)
        except UserError as error:
            self._outcome = error
        if isinstance(self._outcome, Verdicts) and self._outcome.faulty:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        elif not exitstatus and not (isinstance(self._outcome, Verdicts) and self._outcome.is_conclusive):
            session.exitstatus = pytest.ExitCode.INTERRUPTED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._outcome:
            terminalreporter.section("transfuzz")
            terminalreporter.line(str(self._outcome))


def _recording_of(watcher: "Watcher", items: Sequence[pytest.Item]) -> Recording:
    import cloudpickle

    from transfuzz.suite.case_file import text_of

    watcher.look_for_modules()
    calls, cases = watcher.finish(), list[Case]()
    for module in {getattr(item, "module", None) for item in items} - {None}:
        with contextlib.suppress(ValueError):  # it is not in `sys.modules`
            cloudpickle.register_pickle_by_value(module)
    for name, own in calls.items():
        for call in own:
            with contextlib.suppress(Exception):  # it is then listed as having no call that could be kept
                cases.append(Case(name, text_of(name, call), call.size))
    return Recording(cases, watcher.rules, watcher.reached, watcher.has_seen_a_package, sys.path)
