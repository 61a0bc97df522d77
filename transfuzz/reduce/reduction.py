"""From a script as it was given to a small one that is confirmed to fail in the same way."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from transfuzz.errors import UserError
from transfuzz.execution.identify import identify
from transfuzz.execution.scripts.endings import OWN_MISTAKE, Failed, Passed
from transfuzz.execution.target import Target
from transfuzz.known.recognition import Recognised, recognise
from transfuzz.reduce.search import Search
from transfuzz.reduce.syntax import lines_of
from transfuzz.reduce.trials import Goal, Setting, Trials, is_own_verdict, place
from transfuzz.reduce.wrong_results import scripts_that_check

_BETWEEN_LINES = 10  # seconds


@dataclass(frozen=True)
class Reduced:
    text: str
    goal: Goal
    known: Recognised | None
    trials: int
    is_finished: bool  # or else time ran out, or the user stopped it


@dataclass(frozen=True)
class Reduction:
    target: Target
    timeout: float
    workers: int
    deadline: float
    say: Callable[[str], None]
    wrong_lines: Callable[[str], Iterator[int]]  # of a script, where a derivative is wrong
    base: Target | None = None
    match: str | None = None
    keep: Callable[[str], None] = lambda text: None  # gets each better script

    def of(self, text: str, home: Path) -> Reduced:
        with Trials(text, home, self.timeout) as trials:
            text, goal, known = self._aim(text, trials)
            self.say(f"It fails with {goal.failure}")
            if goal.witness:
                self.say(f"It passes {goal.witness.words}, and so will the result.")
            trials.may_fork = goal.is_met(text, trials)  # not if it sets JAX's variables, for example
            trials.tighten()
            search, is_finished = Search(text, goal, trials, self.workers, self.deadline), False
            with contextlib.suppress(KeyboardInterrupt):
                search.run(self._teller(search, trials))
                is_finished = time.monotonic() < self.deadline
            # A fork has imported libraries that the script no longer does, which may have made a difference.
            steps = [each.text for each in search.history[::-1]]
            for step in dict.fromkeys([*steps[:2], *steps[2::4], text]):
                if goal.is_met(step, trials, afresh=True):
                    self.keep(step)
                    return Reduced(step, goal, known, trials.count, is_finished)
        self.keep(text)
        raise UserError("it does not fail in the same way each time")

    def _aim(self, text: str, trials: Trials) -> tuple[str, Goal, Recognised | None]:
        here = Setting(self.target)
        ending = trials.run(text, here, afresh=True, sought=self.match)
        is_left_to_us, match = not (self.base or self.match), self.match
        may_be_silent = is_own_verdict(ending) if isinstance(ending, Failed) else isinstance(ending, Passed)
        if is_left_to_us and may_be_silent and (checked := next(self._checks(text, trials), None)):
            (text, ending), match = checked, checked[1].text  # with other numbers it might lie on a kink
        if not isinstance(ending, Failed):
            found = ", and no wrong derivative was found" * (is_left_to_us and isinstance(ending, Passed))
            raise UserError(
                f"there is no failure to keep: it {str(ending).replace('skipped', 'is skipped')}{found}"
            )
        goal = Goal(here, ending, match)
        if not goal.is_shown_by(ending):
            raise UserError(f"its output lacks the text of --match; it fails with {ending}")
        if is_left_to_us and ending.mistake:
            raise UserError(OWN_MISTAKE + ending.mistake)
        if is_left_to_us and ending.lacks and "No module" in ending.message:
            raise UserError(f"it lacks {ending.lacks}; add that with --with")
        known = recognise(
            ending,
            identify(self.target),
            lambda patch: trials.run(text, Setting(self.target, {"patch": patch})),
        )
        return text, replace(goal, witness=self._witness(text, goal, known, trials)), known

    def _witness(self, text: str, goal: Goal, known: Recognised | None, trials: Trials) -> Setting | None:
        if self.base:
            if not isinstance(
                ending := trials.run(text, base := Setting(self.base, words="on the base")), Passed
            ):
                raise UserError(f"--against: it does not pass on the base either: {ending}")
            return base
        if known and known.is_cured:
            return Setting(self.target, {"patch": known.bug.patch}, f"with the cure of {known.bug.name}")
        if goal.match or not is_own_verdict(goal.failure):
            return None
        eager = Setting(self.target, {"flags": {"jax_disable_jit": True}}, "under disable_jit")
        if isinstance(trials.run(text, eager), Passed):
            return eager
        raise UserError(
            f"it fails by a check of its own ({goal.failure}), which a smaller one could fail for "
            "any reason; name a JAX on which it passes with --against, or numbers that it prints with --match"
        )

    def _checks(self, text: str, trials: Trials) -> Iterator[tuple[str, Failed]]:
        for line in self.wrong_lines(text):
            self.say(f"A derivative is wrong in {text.splitlines()[line - 1].strip()!r}.")
            for script in scripts_that_check(text, line, trials, Setting(self.target)):
                ending = trials.run(script, Setting(self.target), afresh=True)
                if (
                    isinstance(ending, Failed)
                    and "Not equal to tolerance" in ending.message
                    and place(ending)
                ):
                    yield script, ending

    def _teller(self, search: Search, trials: Trials) -> Callable[[], None]:
        start, told, kept = time.monotonic(), 0, 0

        def tell() -> None:
            nonlocal told, kept
            if kept < (kept := len(search.history)):
                self.keep(search.history[-1].text)
            if told < (told := int(time.monotonic() - start) // _BETWEEN_LINES):
                lines = lines_of(search.history[-1].text)
                self.say(f"{told * _BETWEEN_LINES:5} s  {lines} lines, after {trials.count} trials")

        return tell
