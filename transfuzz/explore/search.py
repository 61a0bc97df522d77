"""Spends a campaign's time on the calls that run changed lines, and on those that the change makes differ.

1. Reach: a call is only traced, which takes milliseconds. One that runs changed lines in a rare way is kept.
2. Differ: it is traced on the base too, and the errors, the types and the jaxprs are compared.
3. Show: if those differ, it really runs on both.
"""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from transfuzz.execution.cases import OLDEST
from transfuzz.execution.runner import Runner
from transfuzz.execution.target import Identity
from transfuzz.explore.decisions import Decisions, Space, Stage
from transfuzz.explore.forms import parameters_on
from transfuzz.explore.pool import QUICK, Pool
from transfuzz.explore.showing import Failing, RealRuns
from transfuzz.explore.subjects import BEYOND_THE_CATALOGUE, SUBJECTS
from transfuzz.language import Language
from transfuzz.ops.rows import Row
from transfuzz.oracle.call_test import CallTest, Traced
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.flags import all_flags
from transfuzz.versions import parse_version

NOTHING_COMPARED = Inconclusive("no guessed call ran a changed line")

_SHARE, _OTHERWISE = 0.75, 0.15  # of a lane's time, if calls seem to reach the change and if they do not
_LONGEST, _PATIENCE = 4, 8  # seconds: of a round, and before it counts as not reached
_MUTANTS = 0.75  # of the calls, once there are any to vary
_LOWERED = 0.25  # of the calls, for as long as none has reached the change
_DIFFERS = "differs"  # counts as a line that was reached
_CHEAP = 0.02  # seconds to trace a call that may really run for a sample
_COMPARED = 0.05  # of the calls that trace, at least
# Of the time, for really running a call that differs in a new way, one that differs, and any other.
_SHOWING_NEW, _SHOWING, _SAMPLING = 0.3, 0.1, 0.04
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


@dataclass(frozen=True)
class Aim:
    lines: Collection[str] = ()  # that have changed
    functions: Collection[str] = ()  # which the corpus knows to reach them
    flags: Sequence[str] = ()  # that they read
    has_unseen_parts: bool = True  # a call may depend on the change and run none of those lines


class Explorer:
    def __init__(self, runner: Runner, language: Language, aim: Aim) -> None:
        assert runner.base and runner.recording
        self._runner, self._base, self._recording, self._aim = runner, runner.base, runner.recording, aim
        usual = [*filter(language.has_feature, all_flags()), "jax_disable_jit=True"]
        as_often = [*aim.flags] * max(len(usual) // max(len(aim.flags), 1), 1)
        self._space = Space(language, [*usual, *as_often], parameters_on(self._base))
        self._real = RealRuns(self._space, runner, runner.base)
        rows = [row for row in SUBJECTS if row.name not in language.without]
        further = [row for row in BEYOND_THE_CATALOGUE if row.name not in language.without]
        leading = [row for row in rows if row.name in aim.functions]
        self._groups = [group for group in (rows, rows, further, leading, leading) if group]
        self._pool = Pool[Decisions]()
        self._met, self._reports = Counter[object](), Counter[str]()
        self._seconds: dict[str, float] = {}  # to trace a call, lately, by function and by module
        self._shown = set[str]()  # the features of the calls that have really run
        self._start, self._spent, self._spent_running = time.monotonic(), 0.0, 0.0
        self._differing = 0.5  # the share of the latest comparisons in which the jaxprs differed

    def round(self, random: Random) -> Explored:
        """It lasts until guessed calls have had their share of the time."""
        is_promising = self._pool or self._aim.has_unseen_parts or self._spent < _PATIENCE
        share = _SHARE if is_promising and self._aim.lines else _OTHERWISE
        owed = (share * (time.monotonic() - self._start) - self._spent) / (1 - share)
        found, end = Explored(), time.monotonic() + min(max(owed, 2 * share), _LONGEST)
        while (start := time.monotonic()) < end and not found.failures:
            self._try(self._next(random), found, random)
            self._spent += time.monotonic() - start
        return found

    def _next(self, random: Random) -> Decisions:
        some = random.choices(random.choice(self._groups), k=8)
        [row] = random.choices(some, [max(self._cost(row), QUICK) ** -1.5 for row in some])
        fresh = self._space.fresh(row, random)
        if not self._pool and self._aim.lines and random.random() < _LOWERED:
            fresh = replace(fresh, stage=Stage.LOWERED)
        is_mutant = self._pool and random.random() < _MUTANTS
        return self._space.mutant(self._pool.pick(random), fresh, random) if is_mutant else fresh

    def _try(self, decisions: Decisions, found: Explored, random: Random) -> None:
        test, start = self._space.test(decisions), time.monotonic()
        lowers = decisions.stage is not Stage.TRACED
        with self._recording.states() as states:
            ours, seconds = test.traced(self._runner, lowers=lowers), time.monotonic() - start
        self._note_cost(decisions.row, seconds / (1 + len(decisions.layers)))
        found.traced += 1
        lines = self._taken()
        is_to_run = not ours.error and seconds < _CHEAP and self._is_to_run(decisions, lines)
        if is_to_run or self._is_to_compare(decisions, ours, lines | states, random):
            theirs = test.traced(self._base, lowers=lowers)
            differs = not theirs.error and ours != theirs
            self._differing += (differs - self._differing) / 20 * (not ours.error)
            if differs and (ours.error or ours.types != theirs.types):
                self._show_mismatch(decisions, ours, found)
            elif is_to_run and not theirs.error:
                self._show(decisions, found)
            elif differs and self._is_to_show(decisions, lines | states, seconds):
                self._show(decisions.under_jit(), found)
            lines |= self._taken()
            found.compared += not theirs.error
            found.lines |= set() if theirs.error else lines
            lines |= {f"{_DIFFERS} {line}" for line in lines or [decisions.row.name] if differs}
        if not ours.error or self._pool.has_rare(lines):
            self._pool.keep(decisions, decisions.row, seconds, lines | states, random)

    def _cost(self, row: Row) -> float:
        """A function that has not come up yet is taken to be like the others of its module."""
        return self._seconds.get(row.name) or self._seconds.get(_module(row), 0)

    def _note_cost(self, row: Row, seconds: float) -> None:
        for key, weight in ((row.name, 0.5), (_module(row), 0.15)):
            self._seconds[key] = weight * seconds + (1 - weight) * self._seconds.get(key, seconds)

    def _is_to_run(self, decisions: Decisions, lines: Collection[str]) -> bool:
        """Eager dispatch and another jaxlib show only in that way, whether or not anything differs."""
        is_wanted = decisions.stage is Stage.RUN or bool(lines)
        return is_wanted and self._spent_running < _SAMPLING * (self._spent - _AT_FIRST)

    def _is_to_compare(self, decisions: Decisions, ours: Traced, features: set[str], random: Random) -> bool:
        """Most guesses that raise are invalid, and most changes leave most jaxprs as they were."""
        if not (features or self._aim.has_unseen_parts):
            return False
        if ours.error:
            return self._is_due((ours.error, decisions.row, bool(features))) or self._pool.has_rare(features)
        return self._pool.has_rare(features) or random.random() < _COMPARED + self._differing / 2

    def _is_to_show(self, decisions: Decisions, features: set[str], seconds: float) -> bool:
        """One that differs from the base's, and took so many `seconds` to trace."""
        is_new = not features <= self._shown
        key = decisions.row, frozenset(kind for kind, _ in decisions.layers), decisions.mesh
        allowed = _AT_FIRST + (_SHOWING_NEW if is_new else _SHOWING) * self._spent
        is_wanted = self._spent_running + _RUNNING * seconds < allowed and (is_new or self._is_due(key, 1))
        self._shown |= features if is_wanted else set()
        return is_wanted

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
        if failure.kind.is_of_a_result and self._real.is_mended(decisions):
            found.fixes.append(test)
        else:
            found.failures.append(self._real.shrunk(decisions, failure) or failing)
        return True

    def _is_due(self, key: object, bits: int = 2) -> bool:
        """At first each time that `key` is met, and then ever more seldom."""
        self._met[key] += 1
        return self._met[key].bit_count() <= bits

    def _taken(self) -> set[str]:
        return {line for line in self._recording.take() if line in self._aim.lines}


def _module(row: Row) -> str:
    return ".".join(row.name.split(".")[:-1][:3])
