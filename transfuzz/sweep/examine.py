"""Puts one call in its contexts. Each runs without compiling, and for real if that looks wrong."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from msgspec import structs

from transfuzz.calls.call import Call
from transfuzz.calls.context import Context, Layer
from transfuzz.execution.runner import Runner
from transfuzz.language import Language
from transfuzz.ops.variants import KEY, USUAL_DTYPES, Depth, Drawn, Variant, variants
from transfuzz.oracle.call_test import CallTest
from transfuzz.oracle.judge import attempt
from transfuzz.oracle.testcase import Test
from transfuzz.oracle.verdict import REFUSALS, REFUSED_PLAINLY, Failure, Inconclusive, Passed
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.reference.compare import Expected, Leaf, from_json
from transfuzz.sweep import on_mesh
from transfuzz.sweep.battery import HEAVY, tests
from transfuzz.sweep.table import Cells, Status, column, note

NO_REFERENCE = Inconclusive("no reference")
_SMALL = 20  # equations
_INDEXED = {(), ("vmap",), ("jvp",), ("grad",), ("vmap", "grad"), ("grad", "grad"), ("grad", "checkpoint")}


@dataclass
class Examined:
    cells: Cells = field(default_factory=dict)
    failures: list[tuple[CallTest, Failure]] = field(default_factory=list)
    fixes: list[CallTest] = field(default_factory=list)  # which the base gets wrong, and this JAX right
    refusal: Inconclusive | None = None

    @property
    def verdict(self) -> Passed | Inconclusive:
        """Of the tests that did not fail."""
        is_judged = not {Status.HELD, Status.FAILED}.isdisjoint(self.cells.values())
        return Passed() if is_judged else self.refusal or NO_REFERENCE

    def enter(self, test: CallTest, verdict: Failure | Inconclusive | None) -> None:
        """A failure that has an excuse waits for the base's word."""
        if isinstance(verdict, Failure):
            self.failures.append((test, verdict))
        if not (isinstance(verdict, Failure) and verdict.excuse):
            self.settle(test, verdict)

    def settle(self, test: Test, verdict: Failure | Inconclusive | None) -> None:
        """Enters it in the table."""
        assert isinstance(test, CallTest)
        note(self.cells, column(test), _status(test, verdict))
        if isinstance(verdict, Inconclusive) and verdict != NO_REFERENCE:
            self.refusal = verdict


def examine_call(drawn: Drawn, runner: Runner, *, fast: bool = True) -> Examined:
    found, symptoms = Examined(), list[tuple[CallTest, str]]()
    call = _typed(drawn.call, runner)
    for test in tests(drawn, call) if call.gives else [CallTest(call)]:
        preview = test.ask("preview", runner)
        symptom = preview.get("symptom") or preview.get("undefined")
        # One fault shows again under each further transformation. Anything else there is another fault.
        if any(symptom == earlier and _repeats(test, other) for other, earlier in symptoms):
            continue
        verdict = _verdict(test, preview, runner, fast)
        if runner.base and "leaves" in preview and not isinstance(verdict, Failure):
            test, verdict = _against_base(test, preview, verdict, runner, found)
        found.enter(test, verdict)
        if symptom and verdict:
            symptoms.append((test, symptom))
        if isinstance(verdict, Failure) and not verdict.kind.is_of_a_result and _is_fatal(test, verdict):
            break
    if runner.identity and _goes_on_a_mesh(drawn.variant, call):
        _on_a_mesh(drawn, call, [test for test, _ in symptoms], runner, found)
    return found


def _goes_on_a_mesh(variant: Variant, call: Call) -> bool:
    """One call of each row does."""
    is_first = variant.turn == 0 and variant.depth is Depth.BRIEF and variant.dtypes in USUAL_DTYPES
    return is_first and 0 < call.size <= HEAVY


def _on_a_mesh(drawn: Drawn, call: Call, failed: list[CallTest], runner: Runner, found: Examined) -> None:
    """What has `failed` without a mesh is not tried on one."""
    assert runner.identity
    is_refused = False
    for test in on_mesh.tests(drawn, call, Language(runner.identity.features)):
        unsharded = replace(test, context=test.context.without_mesh())
        if any(_repeats(unsharded, x) for x in failed) or (
            is_refused and "shard_map" not in test.context.kinds
        ):
            continue
        verdict = _really_run(test, runner)
        is_refused |= test.context.kinds == ("jit",) and verdict not in (None, NO_REFERENCE)
        found.enter(test, verdict)


def mends(call: Call, runner: Runner, *, with_derivatives: bool) -> bool:
    """Whether this JAX gets the call or its gradient right, where its base does not."""
    assert runner.base
    call, floats = _typed(call, runner), tuple(each.name for each in call.operands if each.is_inexact)
    contexts = [Context(), *[Context.of(Layer("grad", floats))] * (with_derivatives and bool(floats))]
    tests = [CallTest(call, context) for context in contexts if call.gives]
    return all(test.ask("preview", runner).get("is_judged") for test in tests) and any(
        "symptom" in test.ask("preview", runner.base) for test in tests
    )


def lower_contexts(name: str, runner: Runner) -> None:
    """Traces and lowers a function in enough of its contexts to tell the rules that it reaches."""
    for variant in variants(frozenset([name])):
        if variant.dtypes[0] in ("float32", "int32", "complex64", KEY) and variant.depth is not Depth.POINTS:
            if not (call := _typed(Drawn(variant, seed=0).call, runner)).gives:
                continue
            is_small = call.size < _SMALL and variant.dtypes == ("float32",)
            every = list(
                tests(Drawn(replace(variant, depth=Depth.PAIRS if is_small else Depth.BRIEF), 0), call)
            )
            last = {test.context.kinds: test for test in every if test.context.kinds in _INDEXED}
            singly = (each for each in every if call.lacks_derivatives and each.context.kinds == ("jvp",))
            for test in [*singly, *last.values()]:
                test.ask("lowering", runner)


def _typed(call: Call, runner: Runner) -> Call:
    """As it was, if JAX refuses it."""
    types = CallTest(structs.replace(call, rank=0)).ask("types", runner)
    return structs.replace(call, **types | {"gives": tuple(types["gives"])}) if "gives" in types else call


def _verdict(
    test: CallTest, preview: dict[str, Any], runner: Runner, fast: bool
) -> Failure | Inconclusive | None:
    if "undefined" in preview:  # the reference would hang or crash as the preview has
        return attempt(test, Expected(None, {}, is_measured=True), AS_WRITTEN, runner) or NO_REFERENCE
    if "symptom" in preview or not fast:
        return _really_run(test, runner)
    return None if preview["is_judged"] else NO_REFERENCE


def _really_run(test: CallTest, runner: Runner) -> Failure | Inconclusive | None:
    if isinstance(expected := test.expected(runner), Inconclusive):
        return expected
    return attempt(test, expected, AS_WRITTEN, runner) or (None if expected.judges_anything else NO_REFERENCE)


def _against_base(
    test: CallTest, preview: dict[str, Any], verdict: Inconclusive | None, runner: Runner, found: Examined
) -> tuple[CallTest, Failure | Inconclusive | None]:
    """What differs from the base's result is a regression, unless the reference sides with this JAX."""
    assert runner.base
    theirs = test.ask("result", runner.base)
    if "leaves" not in theirs or any(_repeats(test, fix) or fix.context.layers == () for fix in found.fixes):
        return test, verdict
    if _are_same(preview["leaves"], theirs["leaves"]):
        return test, None if verdict == NO_REFERENCE else verdict
    if verdict is None and "symptom" in test.ask("preview", runner.base):
        found.fixes.append(test)
        return test, None
    if any(other.against_base and _repeats(test, other) for other, _ in found.failures):
        return test, verdict
    anchored = replace(test, against_base=True)
    return (
        (anchored, second)
        if isinstance(second := _really_run(anchored, runner), Failure)
        else (test, verdict)
    )


def _are_same(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    pairs = ([Leaf(**from_json(each[path])) for each in (ours, theirs)] for path in ours)
    return ours.keys() == theirs.keys() and all(
        (a.dtype, a.is_weak) == (b.dtype, b.is_weak) and np.array_equal(a.values, b.values, equal_nan=True)
        for a, b in pairs
    )


def _repeats(test: CallTest, earlier: CallTest) -> bool:
    return test.special == earlier.special and test.context.repeats(earlier.context)


def _is_fatal(test: CallTest, failure: Failure) -> bool:
    """Whether the other contexts would only raise the same, or take as long to hang or to crash."""
    return not failure.is_specific or not (test.context.layers or test.special)


def _status(test: CallTest, verdict: Failure | Inconclusive | None) -> Status:
    if isinstance(verdict, Failure):
        return Status.FAILED
    if verdict is None or verdict in REFUSALS:
        return Status.NO_RULE if verdict else Status.HELD
    is_at_the_gate = verdict == REFUSED_PLAINLY or (verdict != NO_REFERENCE and not test.context.layers)
    return Status.REFUSED if is_at_the_gate else Status.UNJUDGED
