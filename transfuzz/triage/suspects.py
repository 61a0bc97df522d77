"""Ranks the lines of JAX that tell a failing program from its neighbours that do not fail in that way."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from transfuzz.execution.recording import Reached
from transfuzz.execution.runner import Runner
from transfuzz.oracle.testcase import Test
from transfuzz.triage.finding import Case

_SHOWN = 5
_NEIGHBOURS = 4
_TELLING = 3  # suspects, which two findings must share to be one if none is a changed line


@dataclass(frozen=True)
class Locator:
    changed: Collection[str]  # lines
    frequency: Mapping[str, int]  # of each place in the corpus

    def located(self, case: Case, neighbours: Sequence[Test], runner: Runner) -> Case:
        """`neighbours` are the shrinker's candidates, the nearest last."""
        if not (failing := _reached(case, case.test, runner)):
            return case
        others = [each for each in dict.fromkeys(neighbours) if each != case.test][-_NEIGHBOURS:]
        passing = Counter(line for each in others for line in _reached(case, each, runner))

        def rank(line: str) -> tuple[object, ...]:
            file, _, number = line.rpartition(":")
            is_raising = f'{file}", line {number},' in case.failure.detail
            return (
                line not in self.changed,
                passing[line],
                not is_raising,
                self.frequency.get(failing[line], 0),
                line,
            )

        functions, suspects = set[str](), list[str]()
        for line in sorted(failing, key=rank):
            if (function := failing[line].partition("#")[0]) not in functions or line in self.changed:
                functions.add(function)
                suspects.append(line)
        changed = [line for line in suspects if line in self.changed]
        cause = sorted(changed) or suspects[:_TELLING] * bool(others)
        code = tuple(sorted({failing[line] for line in changed}))
        return replace(case, suspects=tuple(suspects[:_SHOWN]), cause=tuple(cause), changed_code=code)


def changed_code(case: Case, changed: Collection[str], runner: Runner) -> tuple[str, ...]:
    """The places of the `changed` lines that it runs. A place stays the same if its line only moves."""
    return tuple(sorted({x for line, x in _reached(case, case.test, runner).items() if line in changed}))


def _reached(case: Case, test: Test, runner: Runner) -> Reached:
    assert runner.recording
    runner.recording.start_again(uncached=True)
    test.run(runner, case.failure.execution)
    return runner.recording.take()
