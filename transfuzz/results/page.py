"""The README beside a finding's repro."""

from transfuzz.constructs import CONSTRUCTS
from transfuzz.execution.target import Identity
from transfuzz.markdown import code, fenced, table
from transfuzz.program.executions import PYTHON_LOOPS
from transfuzz.results.headline import curing_passes, headline, on_base, stood_in_for, way
from transfuzz.triage.finding import Case, Finding
from transfuzz.triage.works_if import FAILS


def works_if_rows(case: Case) -> dict[str, str]:
    """The Python loops get a row only if they replace something, and no other row does just the same."""
    replaced = stood_in_for(case)
    is_repeat = len(replaced) == 1 and CONSTRUCTS[replaced[0]].without in case.works_if
    rows = {way(case, case.failure.execution): FAILS}
    for change, result in case.works_if.items():
        if change != PYTHON_LOOPS.name:
            rows[change] = result
        elif replaced and not is_repeat:
            rows[way(case, PYTHON_LOOPS) + " at once" * (len(replaced) > 1)] = result
    return rows


def page(finding: Finding, script: str, identity: Identity) -> str:
    case = finding.case
    facts = [f"Found on {identity}.", f"Recurrence: {case.recurrence}."]
    facts += [] if case.shrunk else ["Not fully shrunk."]
    facts += [f"Known as `{finding.known}`."] if finding.known else []
    facts += [f"It is the same as the known bug `{case.same_as}`."] if case.same_as else []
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
