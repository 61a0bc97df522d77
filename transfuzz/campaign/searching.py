"""A lane's part of the search: it makes what an index stands for, judges it, and notes what it reached."""

import time
from dataclasses import replace
from functools import cached_property
from random import Random

from transfuzz.anatomy import fingerprint
from transfuzz.anatomy.coverage import Coverage, coverage
from transfuzz.campaign.messages import Judged, Orders
from transfuzz.corpus import store
from transfuzz.corpus.change import changed_lines
from transfuzz.corpus.schedule import Attempt, Schedule, Steered
from transfuzz.corpus.store import Corpus, Entry
from transfuzz.execution.recording import Reached, Recording
from transfuzz.execution.runner import Runner
from transfuzz.explore.programs import Steering
from transfuzz.explore.search import NOTHING_COMPARED, Aim, Explorer, can_explore
from transfuzz.ops.variants import Drawn, variants
from transfuzz.oracle.call_test import CallTest
from transfuzz.oracle.examine import Examiner
from transfuzz.oracle.interpret import when_traced
from transfuzz.oracle.judge import attempt
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.script_test import ScriptTest
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import Failure, Inconclusive, Passed, Verdict
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.sweep.examine import examine_call
from transfuzz.triage.failure_filter import FailureFilter
from transfuzz.triage.finding import Case, OnBase
from transfuzz.triage.suspects import Locator

_TRIALS = 4
_TELLING = 200  # functions; a hunk that more of them reach points to none


class Search:
    def __init__(self, orders: Orders, runner: Runner, failure_filter: FailureFilter) -> None:
        self._orders, self._runner, self.failure_filter = orders, runner, failure_filter
        self._changed = frozenset(changed_lines(orders.change))
        self._recording = runner.recording = Recording(self._changed)
        self._new_places = set[str]()
        self._examiner = Examiner(runner, orders.fast)

    @cached_property
    def _corpus(self) -> Corpus:
        extras = self._orders.corpus
        return Corpus() if extras is None else sum(map(store.decoded, extras), store.bundled())

    @cached_property
    def _schedule(self) -> Schedule:
        orders = self._orders
        is_compared = orders.base is not None and orders.corpus is not None
        return Schedule(
            orders.seed,
            orders.language,
            self._corpus,
            orders.change if is_compared else None,
            orders.scripts,
            explores=is_compared and can_explore(orders.language, orders.identity, orders.base),
            is_for_compiler=orders.identity.device != "cpu" or orders.identity.has_other_jaxlib(orders.base),
        )

    @cached_property
    def _explorer(self) -> Explorer:
        orders, leads = self._orders, self._schedule.leads
        functions = {name for lead in leads if len(lead.functions) < _TELLING for name in lead.functions}
        names = sorted({name for hunk in orders.change for name in hunk.names})
        is_all_seen = orders.identity.tells_lines and orders.change and all(x.lines for x in orders.change)
        flags = self._runner.look_up(flags=names)["flags"]
        aim = Aim(self._changed, functions, flags, has_unseen_parts=not is_all_seen)
        return Explorer(self._runner, orders.language, aim)

    @cached_property
    def _steering(self) -> Steering:
        likely = {area for lead in self._schedule.leads for area in lead.areas}
        return Steering(self._orders.seed, self._orders.language, likely)

    @cached_property
    def locator(self) -> Locator | None:
        return (
            Locator(self._changed, store.bundled().frequency) if self._orders.identity.tells_lines else None
        )

    def judge(self, index: int) -> Judged:
        orders = self._orders
        item = Drawn(variants(orders.swept)[index], orders.seed) if orders.swept else self._schedule[index]
        self._recording.take()
        if isinstance(item, Drawn):
            return self._call(index, item)
        if isinstance(item, Steered):
            return self._exploration(index) if item is Steered.CALLS else self._steered_program(index)
        return self._script(index, item) if isinstance(item, ScriptTest) else self._program(index, item)

    def _call(self, index: int, drawn: Drawn) -> Judged:
        runner = self._runner
        found = examine_call(drawn, runner, fast=self._orders.fast is not False)
        ran, start = tuple(self._changed & self._recording.take().keys()), runner.cpu_seconds()
        cases = tuple(self.failure_filter.examine(Case(*each, shrunk=True)) for each in found.failures)
        # With a base, a refusal is a failure until the base has refused too.
        excused = {case.base_detail for case in cases if case.on_base is OnBase.REFUSES_ALIKE}
        for case in cases:
            found.settle(
                case.test, Inconclusive(case.base_detail) if case.base_detail in excused else case.failure
            )
        return Judged(
            index,
            CallTest(drawn.call).fingerprint,
            Coverage(),
            found.verdict,
            runner.cpu_seconds() - start,
            tuple(case for case in cases if case.on_base is not OnBase.REFUSES_ALIKE),
            {drawn.call.op: found.cells},
            ran,
            tuple(f"{test.call.op} under {test.nesting}" for test in found.fixes),
        )

    def _exploration(self, index: int) -> Judged:
        random = Random(f"{self._orders.seed}/{index}")
        fingerprint, found = random.getrandbits(64), self._explorer.round(random)
        start = self._runner.cpu_seconds()
        cases = tuple(self.failure_filter.examine(Case(*each, shrunk=True)) for each in found.failures)
        return Judged(
            index,
            fingerprint,
            Coverage(),
            Passed() if found.compared else NOTHING_COMPARED,
            self._runner.cpu_seconds() - start,
            cases,
            changed_lines=tuple(found.lines),
            fixes=tuple(f"{test.call.op} under {test.nesting}" for test in found.fixes),
            traced=found.traced,
        )

    def _steered_program(self, index: int) -> Judged:
        """Tracing takes a fraction of the time of judging, so it picks one that is worth judging."""
        for trial in range(_TRIALS):
            start, drawn = time.monotonic(), Attempt(*self._steering.draw(index * _TRIALS + trial))
            test = ProgramTest(drawn.program)
            with self._recording.states() as states:
                is_suspect = test.staged() is None or when_traced(test, self._runner)
            lines = self._changed & self._recording.take().keys()
            if self._steering.note(lines | states, time.monotonic() - start) or (is_suspect and lines):
                break
        judged = self._program(index, drawn)  # in which JAX's caches may spare those lines
        return replace(judged, changed_lines=tuple(lines.union(judged.changed_lines)))

    def _script(self, index: int, test: ScriptTest) -> Judged:
        verdict = attempt(test, test.expected(None), AS_WRITTEN, self._runner) or Passed()
        return self._with_verdict(
            Judged(index, test.fingerprint, Coverage(), Passed(), script=test.name), test, verdict
        )

    def _program(self, index: int, drawn: Attempt) -> Judged:
        program, language, start = drawn.program, self._orders.language, self._runner.cpu_seconds()
        reached, additions = Reached(), list[Entry]()

        def reached_something_new() -> bool:
            reached.update(self._recording.take())
            if is_new := not program.exact and self._is_new(places := frozenset(reached.values())):
                seconds = self._runner.cpu_seconds() - start
                additions.append(Entry.of(program, drawn.choices, language.features, seconds, places))
            return is_new

        test, verdict = self._examiner.examine(
            program, index, is_thorough=drawn.is_thorough, reached_something_new=reached_something_new
        )
        ran = tuple(self._changed & {*reached, *self._recording.take()})
        answer = Judged(index, fingerprint(program), coverage(program), Passed(), changed_lines=ran)
        if additions and isinstance(verdict, Passed) and self._orders.grows_corpus and not language.callees:
            answer = replace(answer, addition=additions[0])
        return self._with_verdict(answer, test, verdict)

    def _with_verdict(self, answer: Judged, test: Test, verdict: Verdict) -> Judged:
        if not isinstance(verdict, Failure):
            return replace(answer, verdict=verdict)
        runner, start = self._runner, self._runner.cpu_seconds()
        history = () if test.source.is_whole else runner.history(test.source.x64)
        case = self.failure_filter.examine(Case(test, verdict, history))
        is_excused = case.on_base is OnBase.REFUSES_ALIKE
        spent = runner.cpu_seconds() - start
        return replace(
            answer, verdict=Inconclusive(case.base_detail) if is_excused else case, triage_cpu_seconds=spent
        )

    def _is_new(self, places: frozenset[str]) -> bool:
        """To the corpus and to this lane."""
        new = {place for place in places - self._new_places if place not in self._corpus.frequency}
        self._new_places |= new
        return bool(new)
