"""Runs versions of a script, each in a scratch folder, and says whether one still fails in the same way."""

import ast
import contextlib
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transfuzz.execution.scripts.endings import Ending, Failed, Passed
from transfuzz.execution.scripts.launcher import Launcher
from transfuzz.execution.scripts.runnable import Script
from transfuzz.execution.scripts.spawn import Watch
from transfuzz.execution.target import Target, caching_in
from transfuzz.reduce.syntax import libraries
from transfuzz.reduce.values import Values, observed

_NAME = "script.py"
_FRAME = re.compile(r'(?m)^  File "(.*)", line \d+,? in (.*)')
_SLACK, _AT_LEAST = 3, 15  # times as long as the original may a trial take, and so many seconds


@dataclass(frozen=True)
class Setting:
    """A JAX, with what is done to it before the script starts."""

    target: Target
    setup: Mapping[str, Any] = field(default_factory=dict)
    words: str = ""  # such as "on the base"


class Trials(contextlib.ExitStack):
    """Each thread forks its trials from a process that has imported JAX and the script's libraries."""

    def __init__(self, text: str, home: Path, timeout: float) -> None:
        """`home` is the folder of the script, which may import its neighbours and read files beside it."""
        super().__init__()
        self._home, self._timeout, self.may_fork = home.resolve(), timeout, True
        self._modules = [name for name in libraries(ast.parse(text)) if not any(home.glob(f"{name}*"))]
        self._cache = self.enter_context(tempfile.TemporaryDirectory(prefix="transfuzz-"))
        self._idle: dict[Target, list[Launcher]] = {}
        self._lock, self._longest, self.count = threading.Lock(), 0.0, 0

    def run(self, text: str, setting: Setting, *, afresh: bool = False, sought: str | None = None) -> Ending:
        """`afresh` is in a new process, without what earlier trials have compiled."""
        self.count += 1
        variables, start = setting.target.variables(), time.monotonic()
        with tempfile.TemporaryDirectory(prefix="transfuzz-") as folder, self._launcher(setting) as launcher:
            (path := Path(folder, _NAME)).write_text(text, encoding="utf-8")
            self._copy_data(text, Path(folder))
            script = Script(path, setup={"neighbours": str(self._home), **setting.setup})
            watch = Watch(self._timeout, sought=sought)
            is_fork = self.may_fork and not afresh
            ending = script.run_in(
                Path(folder), setting.target, variables, watch, launcher if is_fork else None
            )
        self._longest = max(self._longest, time.monotonic() - start)
        return ending

    def tighten(self) -> None:
        """An edit may make a loop endless."""
        self._timeout = min(self._timeout, max(_AT_LEAST, _SLACK * self._longest))

    def values(self, module: ast.Module, setting: Setting) -> Values:
        with tempfile.NamedTemporaryFile(prefix="transfuzz-") as file:
            self.run(observed(module), Setting(setting.target, {**setting.setup, "observations": file.name}))
            return Values.of(module, file.read().rpartition(b"\n")[0])

    def _copy_data(self, text: str, folder: Path) -> None:
        for name in set(re.findall(r"['\"](\w[\w./-]{0,200})['\"]", text)) - {_NAME}:
            source = next((x for x in (Path(name), self._home / name) if x.is_file()), None)
            if source and ".." not in name:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, folder / name)

    @contextlib.contextmanager
    def _launcher(self, setting: Setting) -> Iterator[Launcher]:
        variables = setting.target.variables() | caching_in(Path(self._cache))
        with self._lock:
            idle = self._idle.setdefault(setting.target, [])
            launcher = (
                idle.pop() if idle else self.enter_context(Launcher(setting.target, variables, self._modules))
            )
        yield launcher
        idle.append(launcher)


@dataclass(frozen=True)
class Goal:
    """What each smaller script has to do."""

    setting: Setting
    failure: Failed
    match: str | None = None  # then the output alone counts
    witness: Setting | None = None  # where it has to pass

    def is_shown_by(self, ending: Ending) -> bool:
        if not isinstance(ending, Failed):
            return False
        if self.match:
            return ending.mentions(self.match)
        return (ending.phrases, place(ending)) == (self.failure.phrases, place(self.failure))

    def is_met(self, text: str, trials: Trials, *, afresh: bool = False) -> bool:
        if not self.is_shown_by(trials.run(text, self.setting, afresh=afresh, sought=self.match)):
            return False
        return not self.witness or isinstance(trials.run(text, self.witness, afresh=afresh), Passed)


def place(failure: Failed) -> str:
    """The file and the function that raised it. It is empty for a crash, and for the script itself."""
    file, function = ([("", ""), *_FRAME.findall(failure.output)])[-1]
    is_own = Path(file).name == _NAME or failure.message.startswith(("crash", "hang"))
    return "" if is_own or not file else f"{'/'.join(Path(file).parts[-3:])}:{function}"


def is_own_verdict(failure: Failed) -> bool:
    """Whether the script has found a result wrong. A smaller one could do that of a result that is right."""
    if failure.message.startswith(("crash", "hang")):
        return False
    return not place(failure) or bool(re.search(r"testing/|unittest/|_pytest/|chex/", place(failure)))
