"""A finding as a draft for JAX's bug form."""

import re

from transfuzz.markdown import code, fenced, table
from transfuzz.oracle.verdict import Kind
from transfuzz.report.affected import affected_versions
from transfuzz.report.contents import Contents
from transfuzz.report.issue import Issue, anonymous_end, raised_at
from transfuzz.report.words import remarks
from transfuzz.results.headline import curing_passes, named_ops
from transfuzz.results.page import works_if_rows
from transfuzz.triage.finding import Case, Finding, OnBase

FILE = "issue.md"
_SYMPTOMS = {
    Kind.EXCEPTION: "raises an error",
    Kind.CRASH: "crashes the process",
    Kind.HANG: "hangs",
    Kind.OUT_OF_MEMORY: "takes gigabytes of memory",
    Kind.WRONG_TREE: "returns the wrong tree",
    Kind.WRONG_SHAPE: "returns the wrong shape",
    Kind.WRONG_DTYPE: "returns the wrong dtype",
    Kind.WRONG_VALUE: "returns a wrong value",
    Kind.WRONG_TYPE: "returns something other than a JAX array",
    Kind.WRONG_SHARDING: "returns the wrong sharding",
    Kind.WRONG_EFFECTS: "runs its callbacks wrongly",
    Kind.MISSING_RULE: "lacks a rule",
    Kind.NOT_FINITE: "returns NaN or infinity",
    Kind.INACCURATE: "loses its accuracy",
}


def draft(contents: Contents, finding: Finding) -> str:
    assert contents.state
    case, identity, known = finding.case, contents.state.identity, contents.known_as(finding)
    failure, base = case.failure, contents.state.base
    symptom = _SYMPTOMS[failure.kind]
    error = re.sub(r" \[[^][]*\]$", "", failure.signature)  # without its frame
    notes = f" ({', '.join(remarks(finding))})" if remarks(finding) else ""
    places = case.suspects or raised_at(failure.detail)
    where = "It runs these lines, which few passing programs do" if case.suspects else "It raises at"
    outcome = f"raises {code(error)}" if failure.is_specific else symptom
    issue = Issue(
        title=f"{_subject(case)} {outcome}",
        reported_as=f"**This is known, as {code(known.source or known.name)}. Do not file it again.**"
        if known
        else "",
        description=[f"On JAX {identity.jax}, this script {symptom}{notes}. transfuzz, a fuzzer, found it."],
        script=contents.script(finding),
        actual=what_happened(finding),
        expected="The script's assertions hold. Their values come from a reference."
        if case.failure.numbers
        else "The script ends without an error.",
        works=[table(("change", "result"), works_if_rows(case).items())] if case.works_if else [],
        versions=[
            *([f"It passes on JAX {base.jax}."] if base and case.on_base is OnBase.PASSES else []),
            *affected_versions(finding, known),
        ],
        cause=_in_xla(case)
        or [f"{where}, in JAX {identity.jax}: {', '.join(map(code, places))}."] * bool(places),
        identity=identity,
    )
    return str(issue)


def _subject(case: Case) -> str:
    """Such as `` `grad` of `vmap` of `cumsum` ``."""
    towers = " and ".join(" of ".join(map(code, tower)) for tower in case.sketch.towers)
    ops = ", ".join(map(code, case.ops)) if named_ops(case) else ""
    if len(case.sketch.towers) > 1:
        return f"A program with {' and '.join(filter(None, [towers, ops]))}"
    return " of ".join(filter(None, [towers, ops])) or "A program without transformations"


def _in_xla(case: Case) -> list[str]:
    if not case.hlo:
        return []
    found = "XLA compiles this HLO, so the report belongs at https://github.com/openxla/xla/issues."
    return [f"{found} {curing_passes(case)}".strip(), fenced(case.hlo, "text")]


def what_happened(finding: Finding) -> str:
    failure = finding.case.failure
    return anonymous_end(failure.detail) or failure.signature
