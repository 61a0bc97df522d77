"""A lane's part of the search: it makes what an index stands for, judges it, and notes what it reached."""

from dataclasses import replace
from functools import cached_property

from transfuzz.campaign.messages import Judged, Orders
from transfuzz.corpus import store
from transfuzz.corpus.change import changed_lines
from transfuzz.corpus.schedule import Attempt, Schedule
from transfuzz.corpus.store import Corpus, Entry
from transfuzz.execution.recording import Recording
from transfuzz.execution.runner import Runner
from transfuzz.oracle.examine import examine, on_other_inputs, traces_cleanly
from transfuzz.oracle.verdict import ONLY_TRACED, Failure, Passed
from transfuzz.program.anatomy import fingerprint
from transfuzz.program.coverage import Coverage, coverage
from transfuzz.program.syntax import Program
from transfuzz.program.trial import Trial
from transfuzz.sweep.calls import Drawn, settings
from transfuzz.sweep.examine import examine_call
from transfuzz.triage.finding import Case
from transfuzz.triage.screen import Screen
from transfuzz.triage.suspects import Locator

_FIRST, _COMPILED = 16, 4  # those programs, and then one in so many, are never only traced
_SECOND_LOOKS = 0.1  # of the time, at most, for the real executions of programs that reached something new


class Search:
    def __init__(self, orders: Orders, runner: Runner, screen: Screen) -> None:
        self._orders, self._runner, self.screen = orders, runner, screen
        self._changed = frozenset(changed_lines(orders.change))
        self._recording = runner.recording = Recording(self._changed)
        self._new_places = set[str]()
        self._second_looks = 0.0  # CPU seconds

    @cached_property
    def _corpus(self) -> Corpus:
        extras = self._orders.corpus
        return Corpus() if extras is None else sum(map(store.decoded, extras), store.bundled())

    @cached_property
    def _schedule(self) -> Schedule:
        orders = self._orders
        return Schedule(
            orders.seed, orders.language, self._corpus, () if orders.corpus is None else orders.change
        )

    @cached_property
    def locator(self) -> Locator | None:
        return (
            Locator(self._changed, store.bundled().frequency) if self._orders.identity.tells_lines else None
        )

    def judge(self, index: int) -> Judged:
        orders = self._orders
        item = Drawn(settings(orders.swept)[index], orders.seed) if orders.swept else self._schedule[index]
        self._recording.take()
        return self._call(index, item) if isinstance(item, Drawn) else self._program(index, item)

    def _call(self, index: int, drawn: Drawn) -> Judged:
        runner = self._runner
        found = examine_call(drawn, runner, fast=self._orders.fast is not False)
        ran, start = tuple(self._changed & self._recording.take().keys()), runner.cpu_seconds()
        cases = tuple(
            self.screen.examine(Case(program, failure, shrunk=True)) for program, failure in found.failures
        )
        own, table = fingerprint(Trial(drawn.call).as_program()), {drawn.call.op: found.cells}
        return Judged(index, own, Coverage(), found.verdict, runner.cpu_seconds() - start, cases, table, ran)

    def _program(self, index: int, attempt: Attempt) -> Judged:
        program, runner, mode = attempt.program, self._runner, self._orders.fast
        start = runner.cpu_seconds()
        is_fast = (not attempt.is_thorough and runner.target.device == "cpu") if mode is None else mode
        if is_fast and self._may_only_trace(index, program) and traces_cleanly(program, runner):
            return Judged(index, fingerprint(program), coverage(program), ONLY_TRACED)
        judged, verdict = examine(program, runner, fast=is_fast)
        seconds, reached = runner.cpu_seconds() - start, self._recording.take()
        if attempt.is_thorough and mode is None and isinstance(verdict, Passed):
            judged, verdict = on_other_inputs(program, runner) or (judged, verdict)
        is_new = self._is_new(places := frozenset(reached.values()))
        was_spared = isinstance(verdict, Passed) and verdict.shortened and mode is None
        if was_spared and is_new and self._second_looks < _SECOND_LOOKS * start:
            judged, verdict = examine(program, runner, fast=False)
            self._second_looks += runner.cpu_seconds() - start - seconds
        ran = tuple(self._changed & {*reached, *self._recording.take()})
        answer = Judged(index, fingerprint(program), coverage(program), Passed(), changed_lines=ran)
        if isinstance(verdict, Failure):
            start = runner.cpu_seconds()
            case = self.screen.examine(Case(judged, verdict, runner.history(program.x64)))
            return replace(answer, verdict=case, triage_cpu_seconds=runner.cpu_seconds() - start)
        language = self._orders.language
        if is_new and isinstance(verdict, Passed) and self._orders.grows_corpus and not language.callees:
            entry = Entry.of(program, attempt.choices, language.features, seconds, places)
            answer = replace(answer, addition=entry)
        return replace(answer, verdict=verdict)

    def _may_only_trace(self, index: int, program: Program) -> bool:
        """Without an interpreter, compiling would take most of the time."""
        orders = self._orders
        if orders.identity.interprets or orders.fast or orders.language.callees:
            return False
        return index >= _FIRST and fingerprint(program) % _COMPILED > 0

    def _is_new(self, places: frozenset[str]) -> bool:
        """To the corpus and to this lane."""
        new = {place for place in places - self._new_places if place not in self._corpus.frequency}
        self._new_places |= new
        return bool(new)
