"""A finding as text for the two fields of JAX's bug form. A person reads it, and files it or not."""

import platform
import re

from transfuzz.markdown import code, fenced, table
from transfuzz.oracle.verdict import Kind
from transfuzz.program.anatomy import nesting
from transfuzz.report.affected import affected_versions
from transfuzz.report.contents import Contents
from transfuzz.report.words import remarks
from transfuzz.results.headline import named_ops
from transfuzz.results.page import works_if_rows
from transfuzz.triage.finding import Finding

FILE = "issue.md"
_LINES = 40  # of a traceback's end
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
}


def draft(contents: Contents, finding: Finding) -> str:
    assert contents.state
    case, identity, known = finding.case, contents.state.identity, contents.known_as(finding)
    parts = [*nesting(case.program).split(" > "), *filter(None, [named_ops(case)])]
    subject = " of ".join(map(code, parts))
    notes = f" ({', '.join(remarks(finding))})" if remarks(finding) else ""
    environment = (
        identity.environment
        or f"jax:    {identity.jax}\njaxlib: {identity.jaxlib}\ndevice: {identity.device}"
    )
    sections = [
        f"# {subject} {_SYMPTOMS[case.failure.kind]}",
        *(
            [f"**This is known, as {code(known.source or known.name)}. Do not file it again.**"]
            if known
            else []
        ),
        "## Description",
        f"On JAX {identity.jax}, this script {_SYMPTOMS[case.failure.kind]}{notes}.",
        *([f"It passes on JAX {contents.state.base.jax}."] if contents.state.base and case.is_news else []),
        fenced(contents.script(finding), "python"),
        fenced(what_happened(finding), "text"),
        table(("change", "result"), works_if_rows(case).items()),
        *affected_versions(finding, known),
        "Found by transfuzz, a fuzzer. The expected values are those of its NumPy model.",
        "## System info (python version, jaxlib version, accelerator, etc.)",
        fenced(environment, "text"),
    ]
    return "\n\n".join(sections) + "\n"


def what_happened(finding: Finding) -> str:
    """The end of the traceback, with nothing that tells whose machine it was."""
    failure = finding.case.failure
    text = re.sub(
        r'(?<=File ")[^"\n]*/(?=(?:site|dist)-packages/|python3\.\d+/(?!site|dist)|transfuzz/worker/)',
        "",
        failure.detail,
    )
    text = re.sub(r"(?i)(\bhost(?:name)?: *)\S+", r"\1<host>", text)  # as CUDA's diagnostics give it
    if host := platform.node():
        text = re.sub(rf"(?<![\w./-]){re.escape(host)}(?![\w/-]|\.\w)", "<host>", text)
    lines = (text.strip() or failure.signature).split("\n")
    return "\n".join(["...", *lines[-_LINES:]] if len(lines) > _LINES else lines)
