"""The two things that can be tried on a JAX: a Python script, and any command."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from transfuzz.errors import UserError
from transfuzz.execution import gpus
from transfuzz.execution.scripts.endings import Ending, Failed, Passed, Skipped
from transfuzz.execution.scripts.launcher import Launcher
from transfuzz.execution.scripts.missing import missing_api
from transfuzz.execution.scripts.mistakes import own_mistake, selects_no_test
from transfuzz.execution.scripts.plugin import with_plugin
from transfuzz.execution.scripts.spawn import Watch, spawn
from transfuzz.execution.target import Target
from transfuzz.worker import launch

_CANNOT_TEST = 125  # the exit status, as for `git bisect run`
_NO_TESTS = 5  # pytest's, also if whole files skip themselves
_ALL_SKIPPED = re.compile(r"(?m)^(?:=+ )?\d+ skipped(?:, \d+ (?:deselected|warnings?))* in \d.*\s*\Z")
_PYTEST_EXIT = re.compile(r"(?m)Exit: (.*?)(?: !+)?$")
_TRACEBACK = re.compile(
    r"(?ms)^Traceback \(most recent call last\):\n(?:[ \t][^\n]*\n)+(\w.*?)(?=^Traceback|\Z)"
)
_PYTEST_SUMMARY = re.compile(r"(?m)^(?:FAILED|ERROR) .*? - (.*)")


@dataclass(frozen=True)
class Script:
    path: Path
    needs: tuple[str, ...] = ()
    standalone: bool = False  # then it runs in an empty folder, with JAX's defaults
    tests: tuple[str, ...] = ()  # functions of it to call when it has ended
    setup: Mapping[str, Any] = field(default_factory=dict, hash=False)  # see `launch._prepared`

    def run(self, target: Target, watch: Watch, launcher: Launcher | None = None) -> Ending:
        """A `launcher` of that target is used unless the script may set variables before it imports JAX."""
        variables = target.on_defaults() if self.standalone else target.variables()
        may_fork = self.standalone and not re.search(b"environ|putenv", self.path.read_bytes())
        with tempfile.TemporaryDirectory(prefix="transfuzz-") as folder:
            cwd = Path(folder) if self.standalone else None
            return self.run_in(cwd, target, variables, watch, launcher if may_fork else None)

    def run_in(
        self,
        cwd: Path | None,
        target: Target,
        variables: Mapping[str, str],
        watch: Watch,
        launcher: Launcher | None,
    ) -> Ending:
        with tempfile.TemporaryDirectory(prefix="transfuzz-") as folder:
            report = Path(folder, "report.json")
            request = {
                "script": str(self.path.resolve()),
                "needs": self.needs,
                "tests": self.tests,
                "setup": self.setup,
            }
            command = [target.python, launch.__file__, str(report), json.dumps(request)]
            if launcher and cwd:
                end = spawn(command, variables, watch, cwd, partial(launcher.start, command[2:], cwd))
            else:
                end = spawn(command, variables, watch, cwd)
            said = json.loads(report.read_text() or "{}") if report.exists() else {}
        if "missing" in said:
            return Skipped(f"it lacks {', '.join(said['missing'])}")
        if "type" in said:
            if (said["type"], said["message"]) == ("SystemExit", str(_CANNOT_TEST)):
                return Skipped(f"exit status {_CANNOT_TEST}")
            if said["type"] in ("Skipped", "SkipTest"):
                return Skipped(f"it skips itself: {said['message']}")
            return _failed(f"{said['type']}: {said['message']}", end.output, target)
        return (
            Passed()
            if end.status == 0
            else _failed(end.mishap or f"crash: exit status {end.status}", end.output, target)
        )


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]

    @property
    def is_pytest(self) -> bool:
        return self.words[0] == "pytest" or self.words[1:3] == ("-m", "pytest")

    def run(self, target: Target, watch: Watch) -> Ending:
        """In the target's environment, as if that had been activated."""
        programs = Path(target.python).parent
        variables = target.variables() | {"VIRTUAL_ENV": str(programs.parent)}
        variables["PY_COLORS"] = "0"  # we read what pytest prints
        variables["PATH"] = os.pathsep.join([str(programs), variables.get("PATH", os.defpath)])
        self._check_program(programs, variables["PATH"])
        with with_plugin(variables) as variables:
            end = spawn(self.words, variables, watch)
        if end.status == _CANNOT_TEST:
            why = _PYTEST_EXIT.search(end.output)
            return Skipped(why[1] if why else f"exit status {_CANNOT_TEST}")
        if end.status in (0, _NO_TESTS) and _ALL_SKIPPED.search(end.output):
            return Skipped("all its tests were skipped")
        if end.status == 0:
            return _unless_idle(end.output)
        last_words = end.output.strip().rpartition("\n")[2]
        otherwise = f"exit status {end.status}; {last_words}".removesuffix("; ")
        return _failed(end.mishap or _exception_in(end.output) or otherwise, end.output, target)

    def _check_program(self, programs: Path, search_path: str) -> None:
        """One that belongs to another Python would try that Python's JAX every time."""
        found = shutil.which(self.words[0], path=search_path)
        if found is None:
            raise UserError(
                f"no such command: {self.words[0]}; if a package provides it, add that with --with"
            )
        program = Path(found)
        if program.parent == programs:
            return
        with program.open("rb") as file:
            first_line = file.readline(500)
        if (
            re.fullmatch(r"python[\d.]*", program.name)
            or program.parent.name == "shims"
            or re.match(rb"#!\S*/python", first_line)
        ):
            raise UserError(
                f"{found} belongs to another Python, so it would not run the JAX under test; "
                "start the command with plain `python`, or add its package with --with"
            )


Runnable = Script | Command


def _failed(message: str, output: str, target: Target) -> Ending:
    if target.device == "gpu" and (
        trouble := gpus.trouble_in(output if message.startswith("crash") else message)
    ):
        return Skipped(trouble)
    return Failed(message, output, missing_api(message, output), own_mistake(message, output))


def _unless_idle(output: str) -> Ending:
    """Of a command that has succeeded."""
    if "Unknown pytest.mark.transfuzz" in output:
        return Skipped(
            "pytest has not loaded its plugins, so it ignores the marker transfuzz", is_mistake=True
        )
    return Skipped("it selects no test", is_mistake=True) if selects_no_test(output) else Passed()


def _exception_in(output: str) -> str | None:
    """The last one of the first test that pytest shows, or else the last one that was printed."""
    first_test = re.split(r"(?m)^_{3,} .* _{3,}$", output)[:2][-1]
    shown = [re.sub(r"(?m)^E\s*", "", lines) for lines in re.findall(r"(?m)(?:^E(?: .*)?\n)+", first_test)]
    found = shown or _TRACEBACK.findall(output) or _PYTEST_SUMMARY.findall(output)[:1]
    return re.sub(r"^(\w+\.)+(?=\w+(:|$))", "", found[-1].strip())[:2000] if found else None
