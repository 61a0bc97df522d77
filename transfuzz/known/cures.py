"""Tells a known bug by what cures it. A pattern says only which cures are worth trying."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from transfuzz.execution.runner import Runner
from transfuzz.execution.target import Identity
from transfuzz.known.regression import Regression, lookalikes
from transfuzz.ops.meanings.groups import OPS
from transfuzz.oracle.compare import compare
from transfuzz.oracle.script_test import ScriptTest
from transfuzz.oracle.verdict import REFUSALS, REFUSED_PLAINLY, Failure, Inconclusive
from transfuzz.reference.compare import Expected
from transfuzz.triage.confirm import repro_fails
from transfuzz.triage.failure_filter import FailureFilter
from transfuzz.triage.finding import Case, Recurrence
from transfuzz.worker.patches import Edit

Patch = tuple[Edit, ...]

_BETTER = 0.5  # of the length


class KnownBugs(FailureFilter):
    def __init__(self, regressions: Sequence[Regression], runner: Runner, identity: Identity | None) -> None:
        """Without an `identity`, a bug counts on any version of JAX."""
        self._regressions, self._identity = regressions, identity
        self._spare = runner.companion(runner.target)  # so that no patch touches the workers that search
        self._spare.identity = runner.identity
        self._fits: dict[Patch, Patch] = {}  # the part of each that fits this JAX
        self._shortest: dict[str | None, float] = defaultdict(lambda: math.inf)  # of each bug's repros

    def examine(self, case: Case) -> Case:
        case = replace(case, known=None, resembles=None)
        known, survived = self._diagnose(case, self._regressions)
        # A failure that needs its worker's past would seem cured by anything that is tried in another.
        is_cured = known and _is_same(self._run(case, ()), case.failure)
        if is_cured and (example := self._confirmed(replace(case, known=known, history=()))):
            return example
        resembles = next((bug.name for bug in lookalikes(self._regressions, self._identity, case)), None)
        return replace(case, resembles=resembles, survived=survived)

    def keeps(self, original: Case, smaller: Case) -> bool:
        """A program may hold a known bug beside a new one, and must not shrink to that."""
        survived = [bug for bug in self._regressions if bug.name in original.survived]
        return self._diagnose(smaller, survived)[0] is None

    def _confirmed(self, case: Case) -> Case | None:
        """A known bug is shown by one example, so only a repro that would be a better one is run."""
        length = len(case.test.source.text)
        if case.recurrence is not Recurrence.UNCONFIRMED or length > self._shortest[case.known] * _BETTER:
            return case
        if not repro_fails(case, self._spare):
            return None
        self._shortest[case.known] = length
        return replace(case, recurrence=Recurrence.RELIABLE)

    def _diagnose(self, case: Case, bugs: Sequence[Regression]) -> tuple[str | None, frozenset[str]]:
        """The bug that it is, if cures make it pass; and the bugs whose cures leave its failure as it was.

        It may hold several, so the cures add up. It is named for the first whose cure ends its own failure.
        """
        failure, patch, cause, survived = case.failure, Patch(), None, set[str]()
        untried = list(bugs)
        while bug := next(lookalikes(untried, self._identity, case), None):
            untried.remove(bug)
            if bug.needs_no_cure(case):
                return cause or bug.name, frozenset()
            rewrites = () if bug.rewrites and self._is_bystander(bug, case, patch) else bug.rewrites
            cures: list[Patch | str] = [bug.patch, *rewrites]
            for cure in cures:
                if (treated := self._treated(case, patch, cure)) is None:
                    continue
                result = self._run(*treated)
                # A rewrite may make a call that the gate refuses. A patch only lets the program reach it.
                if result in (None, *REFUSALS) or (result == REFUSED_PLAINLY and not isinstance(cure, str)):
                    return cause or bug.name, frozenset()
                if isinstance(result, Failure):
                    case, patch = treated
                    if not _is_same(result, case.failure):
                        case, cause = replace(case, failure=result), cause or bug.name
                    elif case.failure is failure:
                        survived.add(bug.name)
        return None, frozenset(survived)

    def _is_bystander(self, bug: Regression, case: Case, patch: Patch) -> bool:
        """Whether it fails all the same without the ops that the bug is in.

        A rewrite such as "nothing sharded" cures the mistakes of every op, so alone it proves too little.
        """
        suspects = [each.traits & OPS.keys() for each in bug.patterns if each.matches(case)]
        test = case.test.without_ops(frozenset().union(*suspects)) if all(suspects) else None
        if test is None or not test.is_valid or case.failure.execution not in test.executions:
            return False
        return _is_same(self._run(replace(case, test=test), patch), case.failure)

    def _treated(self, case: Case, patch: Patch, cure: Patch | str) -> tuple[Case, Patch] | None:
        """With one more patch or rewrite. None if that changes nothing, or leaves nothing to run."""
        if not isinstance(cure, str):
            edits = self._fitting(cure, case.test.source.x64)
            return (case, tuple(dict.fromkeys([*patch, *edits]))) if edits else None
        test = case.test.rewritten(cure)
        if test != case.test and test.is_valid and case.failure.execution in test.executions:
            return replace(case, test=test), patch
        return None

    def _fitting(self, patch: Patch, x64: bool) -> Patch:
        if patch not in self._fits:
            self._fits[patch] = patch and self._spare.fitting(patch, x64)
        return self._fits[patch]

    def _run(self, case: Case, patch: Patch) -> Failure | Inconclusive | None:
        source, execution = case.test.source, case.failure.execution
        if not isinstance(expected := case.test.expected(self._spare), Expected):
            return expected
        return compare(self._spare.run(source, execution, patch=patch), expected, execution)


class Naming(FailureFilter):
    """Says which known bug a regression is. It stays a regression: a bug that is back is news."""

    def __init__(self, base: FailureFilter, regressions: Sequence[Regression], runner: Runner) -> None:
        self._base, self._bugs = base, KnownBugs(regressions, runner, None)
        self._names = {bug.name for bug in regressions}

    def examine(self, case: Case) -> Case:
        case = self._base.examine(case)
        if isinstance(case.test, ScriptTest):
            return replace(case, same_as=case.test.name if case.test.name in self._names else None)
        is_final = case.is_new and case.shrunk and case.recurrence is Recurrence.RELIABLE
        return replace(case, same_as=self._bugs.examine(case).known) if is_final else case

    def keeps(self, original: Case, smaller: Case) -> bool:
        return self._base.keeps(original, smaller)


def _is_same(result: Failure | Inconclusive | None, failure: Failure) -> bool:
    """Only one execution was run, so its signature says nothing of the Python loops, or of float64."""
    if not isinstance(result, Failure):
        return False
    is_of_numbers = result.kind.is_of_a_number and failure.kind.is_of_a_number
    return is_of_numbers or failure.signature.startswith(result.signature)
