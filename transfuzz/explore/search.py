"""Spends a campaign's time on the calls that run changed lines, and on those that the change makes differ.

1. Reach: a call is only traced, which takes milliseconds. One that runs a seldom-run changed line is kept.
2. Differ: it is traced on the base too, and the errors, the types and the jaxprs are compared.
3. Show: if those differ, it really runs on both.
"""

import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from random import Random

import msgspec

from transfuzz.execution.cases import OLDEST
from transfuzz.execution.runner import Runner
from transfuzz.execution.target import Identity
from transfuzz.explore.decisions import Decisions, Space, Stage
from transfuzz.explore.forms import Parameter
from transfuzz.explore.pool import Pool
from transfuzz.explore.showing import Failing, RealRuns
from transfuzz.explore.subjects import BEYOND_THE_CATALOGUE, SUBJECTS
from transfuzz.language import Language
from transfuzz.ops.rows import Row
from transfuzz.oracle.call_test import CallTest, Traced
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.flags import all_flags
from transfuzz.versions import parse_version

NOTHING_COMPARED = Inconclusive("no guessed call ran a changed line")

_ROUND, _PATIENCE = 1.0, 8  # seconds
_MUTANTS = 0.7  # of the calls, once there are any to vary
_DIFFERS = "differs"  # counts as a line that was reached
_QUICK = 0.02  # seconds; a function whose calls take longer comes up less often
_COMPARED = 0.15  # of the calls that trace, at least
_SHOWING, _SAMPLING = 0.15, 0.06  # of the time, for running what differs, and what does not
_RUNNING = 40  # times as long as tracing
_AT_FIRST = 3  # seconds, in which only what differs runs
_REPORTS = 2  # of one symptom


def can_explore(language: Language, *identities: Identity | None) -> bool:
    """`--only` and `--op` ask for generated programs."""
    is_recent = all(each and parse_version(each.jax) >= parse_version(OLDEST) for each in identities)
    return is_recent and not (language.only or language.callees) and language.has("catalogue")


@dataclass
class Explored:
    traced: int = 0
    compared: int = 0  # with a base that accepts them
    lines: set[str] = field(default_factory=set)  # the changed ones that those ran
    failures: list[Failing] = field(default_factory=list)
    fixes: list[CallTest] = field(default_factory=list)


class Explorer:
    def __init__(
        self,
        runner: Runner,
        language: Language,
        lines: Collection[str],
        functions: Collection[str],
        flags: list[str],
        *,
        has_unseen_parts: bool,
    ) -> None:
        """`lines` have changed, the corpus knows `functions` to reach them, and the change reads `flags`.

        With `has_unseen_parts`, a call may depend on the change and run none of those lines.
        """
        assert runner.base
        self._runner, self._base = runner, runner.base
        self._lines, self._has_unseen_parts = lines, has_unseen_parts
        usual = [*filter(language.has_feature, all_flags()), "jax_disable_jit=True"]
        as_often = flags * max(len(usual) // max(len(flags), 1), 1)
        self._space = Space(language, [*usual, *as_often], cache(self._parameters))
        self._real = RealRuns(self._space, runner, runner.base)
        rows = [row for row in SUBJECTS if row.name not in language.without]
        further = [row for row in BEYOND_THE_CATALOGUE if row.name not in language.without]
        leading = [row for row in rows if row.name in functions]
        self._groups = [group for group in (rows, rows, further, leading, leading) if group]
        self._pool = Pool[Decisions]()
        self._met, self._reports = Counter[object](), Counter[str]()
        self._seconds: dict[Row, float] = {}  # to trace a call of it, lately
        self._spent = self._spent_running = 0.0
        self._differing = 0.5  # the share of the latest comparisons in which the jaxprs differed

    def round(self, random: Random) -> Explored:
        """It is short, which leaves the time to programs, if calls do not seem to reach the change."""
        is_promising = self._pool or self._has_unseen_parts or self._spent < _PATIENCE
        found, end = Explored(), time.monotonic() + (_ROUND if is_promising else _ROUND / 4)
        while (start := time.monotonic()) < end and not found.failures:
            self._try(self._next(random), found, random)
            self._spent += time.monotonic() - start
        return found

    def _next(self, random: Random) -> Decisions:
        while True:
            row = random.choice(random.choice(self._groups))
            if random.random() * self._seconds.get(row, 0) < _QUICK:
                break
        fresh = self._space.fresh(row, random)
        is_mutant = self._pool and random.random() < _MUTANTS
        return self._space.mutant(self._pool.pick(random), fresh, random) if is_mutant else fresh

    def _try(self, decisions: Decisions, found: Explored, random: Random) -> None:
        test, start = self._space.test(decisions), time.monotonic()
        lowers = decisions.stage is not Stage.TRACED
        ours, seconds = test.traced(self._runner, lowers=lowers), time.monotonic() - start
        self._seconds[decisions.row] = (self._seconds.get(decisions.row, 0) + seconds) / 2
        found.traced += 1
        lines = self._taken()
        is_to_run = not ours.error and seconds < _QUICK and self._is_to_run(decisions, lines)
        if is_to_run or self._is_to_compare(decisions, ours, lines, random):
            theirs = test.traced(self._base, lowers=lowers)
            differs = not theirs.error and ours != theirs
            self._differing += (differs - self._differing) / 20 * (not ours.error)
            if differs and (ours.error or ours.types != theirs.types):
                self._show_mismatch(decisions, ours, found)
            elif is_to_run and not theirs.error:
                decisions = replace(decisions, stage=Stage.RUN)
                self._show(decisions, found)
            elif differs and self._may_show(seconds) and self._is_unlike_those_shown(decisions):
                self._show(decisions.under_jit(), found)
            lines |= self._taken()
            found.compared += not theirs.error
            found.lines |= set() if theirs.error else lines
            lines |= {f"{_DIFFERS} {line}" for line in lines or [decisions.row.name] if differs}
        if not ours.error or self._pool.has_seldom_run(lines):
            self._pool.keep(decisions, decisions.row, seconds, lines, random)

    def _is_to_run(self, decisions: Decisions, lines: Collection[str]) -> bool:
        """Eager dispatch and another jaxlib show only in that way, whether or not anything differs."""
        is_wanted = decisions.stage is Stage.RUN or bool(lines)
        return is_wanted and self._spent_running < _SAMPLING * (self._spent - _AT_FIRST)

    def _is_to_compare(self, decisions: Decisions, ours: Traced, lines: set[str], random: Random) -> bool:
        """Most guesses that raise are invalid, and most changes leave most jaxprs as they were."""
        if not (lines or self._has_unseen_parts):
            return False
        if ours.error:
            return self._is_due((ours.error, decisions.row, bool(lines)))
        return self._pool.has_seldom_run(lines) or random.random() < _COMPARED + self._differing

    def _may_show(self, seconds: float) -> bool:
        """`seconds` is how long it took to trace."""
        return self._spent_running + _RUNNING * seconds < _AT_FIRST + _SHOWING * self._spent

    def _is_unlike_those_shown(self, decisions: Decisions) -> bool:
        return self._is_due(
            (decisions.row, frozenset(kind for kind, _ in decisions.layers), decisions.mesh), 1
        )

    def _show_mismatch(self, decisions: Decisions, ours: Traced, found: Explored) -> None:
        """Tracing puts a `jit` around a call, which the mismatch may need."""
        symptom = ours.error or f"types of {decisions.row.name}"
        if self._reports[symptom] < _REPORTS and self._is_due(symptom):
            self._reports[symptom] += self._show(decisions, found) or self._show(decisions.under_jit(), found)

    def _show(self, decisions: Decisions, found: Explored) -> bool:
        """Whether it fails."""
        start = time.monotonic()
        failing = self._real.failing(decisions)
        self._spent_running += time.monotonic() - start
        if failing is None:
            return False
        test, failure = failing
        self._reports[failure.signature] += 1
        if self._reports[failure.signature] > _REPORTS:
            return True
        if failure.kind.is_of_a_result and self._real.is_mended(decisions.row.name):
            found.fixes.append(test)
        else:
            found.failures.append(self._real.shrunk(decisions, failure) or failing)
        return True

    def _is_due(self, key: object, bits: int = 2) -> bool:
        """At first each time that `key` is met, and then ever more seldom."""
        self._met[key] += 1
        return self._met[key].bit_count() <= bits

    def _taken(self) -> set[str]:
        assert self._runner.recording
        return {line for line in self._runner.recording.take() if line in self._lines}

    def _parameters(self, function: str) -> list[Parameter]:
        return msgspec.convert(self._base.look_up(parameters=function)["parameters"], list[Parameter])
