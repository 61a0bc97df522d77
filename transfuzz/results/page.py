"""The README beside a finding's repro."""

from transfuzz.execution.target import Identity
from transfuzz.markdown import code, fenced, table
from transfuzz.results.headline import curing_passes, headline, on_base
from transfuzz.triage.finding import Case, Finding
from transfuzz.triage.works_if import FAILS


def works_if_rows(case: Case) -> dict[str, str]:
    return {case.failure.execution.name: FAILS, **case.works_if}


def page(finding: Finding, script: str, identity: Identity) -> str:
    case = finding.case
    facts = [f"Found on {identity}.", f"Recurrence: {case.recurrence}."]
    facts += [] if case.shrunk else ["Not fully shrunk."]
    facts += [f"Known as `{finding.known}`."] if finding.known else []
    facts += [f"It resembles `{case.resembles}`, and nothing shows it to be that."] if case.resembles else []
    facts += [f"On the base: {code(on_base(case))}."] if case.on_base else []
    facts += [f"Suspects: {', '.join(map(code, case.suspects))}."] if case.suspects else []
    facts += filter(None, [curing_passes(case)])
    sections = [
        f"# {code(headline(case))}",
        " ".join(facts),
        fenced(script, "python"),
        "## Works if",
        table(("change", "result"), works_if_rows(case).items()),
        "## What happened",
        fenced(case.failure.detail or case.failure.signature, "text"),
    ]
    return "\n\n".join(sections) + "\n"
