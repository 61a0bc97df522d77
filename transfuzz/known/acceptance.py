"""Tells the failures that a project has accepted from all others.

An entry's symptoms say what it covers. Its own program says whether it still applies: if that passes, or
fails in another way, then what has those symptoms is another fault.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

from transfuzz import codec
from transfuzz.accepted import AcceptedFinding, Symptom
from transfuzz.errors import UserError
from transfuzz.execution.runner import Runner
from transfuzz.files import ACCEPTED
from transfuzz.oracle.judge import attempt, judge
from transfuzz.oracle.verdict import Failure, Inconclusive
from transfuzz.spelling import rounded
from transfuzz.triage.base import Base
from transfuzz.triage.failure_filter import FailureFilter
from transfuzz.triage.finding import Case, Finding, OnBase, Sketch
from transfuzz.triage.suspects import changed_code


def entry_for(finding: Finding, title: str, why: str) -> AcceptedFinding:
    case = finding.case
    symptoms = sorted({case.symptom, *finding.symptoms}, key=repr)
    if case.failure.is_specific:
        symptoms = [_shared(list(alike)) for _, alike in groupby(symptoms, lambda each: each.signature)]
    return AcceptedFinding(
        why=why,
        title=title,
        kind=case.failure.kind.value,
        signature=case.failure.signature,
        numbers=case.failure.numbers,
        changed_code=case.changed_code if case.failure.kind.is_of_a_result else (),
        program=json.dumps(codec.to_json(case.test), separators=(",", ":")),
        symptoms=tuple(symptoms),
    )


def _shared(alike: Sequence[Symptom]) -> Symptom:
    """An error that several ops or nestings raise in one place is not about any one of them."""
    first = alike[0]
    if not first.signature.endswith("]"):  # it names no place
        return first
    parts = (
        tuple(word for word in getattr(first, name) if all(word in getattr(each, name) for each in alike))
        for name in ("nesting", "ops", "traits")
    )
    return Symptom(first.signature, *parts)


def why_stale(entry: AcceptedFinding, runner: Runner) -> str:
    """Empty if the entry applies."""
    try:
        test = codec.from_json(json.loads(entry.program))
    except codec.ERRORS as error:
        raise UserError(f"{ACCEPTED}: {entry.title} holds no valid program ({error!r})") from error
    if test.against_base and not runner.base:
        return ""  # nor can anything have its symptoms
    match verdict := judge(test, runner):
        case Inconclusive():
            return f"gets no verdict ({verdict.reason}), so it is not applied"
        case Failure() if (verdict.signature, rounded(verdict.numbers)) != (
            entry.signature,
            rounded(entry.numbers),
        ):
            return f"now fails in another way ({verdict.numbers or verdict.signature}), so it is not applied"
        case Failure():
            is_old = runner.base and Base(runner).examine(Case(test, verdict)).on_base is OnBase.FAILS_ALIKE
            return "fails on the base too, so this run does not need it" if is_old else ""
    return "no longer fails; remove it"


class Acceptance(FailureFilter):
    def __init__(
        self,
        inner: FailureFilter,
        entries: Sequence[AcceptedFinding],
        runner: Runner,
        changed: Collection[str] = (),
    ) -> None:
        self._inner, self._entries, self._runner, self._changed = inner, entries, runner, changed

    def examine(self, case: Case) -> Case:
        if not (case := self._inner.examine(case)).is_new:
            return case
        covering = (x for x in self._entries if any(self._covers(each, case) for each in x.symptoms))
        entry = next(covering, None) or self._with_the_same_cause(case)
        return replace(case, accepted=entry.why) if entry else case

    def keeps(self, original: Case, smaller: Case) -> bool:
        return self._inner.keeps(original, smaller)

    def _with_the_same_cause(self, case: Case) -> AcceptedFinding | None:
        """One changed rule shows in every function and at every point that reaches it."""
        alike = [x for x in self._entries if x.changed_code and x.kind == case.failure.kind]
        code = changed_code(case, self._changed, self._runner) if alike and self._changed else ()
        return next((each for each in alike if each.changed_code == code), None)

    def _covers(self, symptom: Symptom, case: Case) -> bool:
        sketch = Sketch.of(symptom.nesting, symptom.traits)
        if symptom.signature != case.failure.signature or not case.holds(sketch):
            return False
        if case.failure.is_specific:
            return True
        if case.test.is_one_call:
            # A transformation is held to the plain call, so it does not fail by what that gets wrong.
            return bool(symptom.nesting) or case.test.against_base or not case.sketch.towers
        if case.shrunk:
            return {*symptom.ops} <= {*case.ops} if symptom.ops else case.symptom == symptom
        return bool(symptom.ops) and all(self._passes_without(op, case) for op in symptom.ops)

    def _passes_without(self, op: str, case: Case) -> bool:
        """One changed rule can fail hundreds of programs, and there is no time to shrink them all."""
        test, execution = case.test.without_ops(frozenset([op])), case.failure.execution
        if test is None or test == case.test or not test.is_valid or execution not in test.executions:
            return False
        expected = test.expected(self._runner)
        return not isinstance(expected, Inconclusive) and not attempt(test, expected, execution, self._runner)
