"""A results folder in a page of Markdown, such as a CI job's summary."""

from collections import Counter
from collections.abc import Iterator

from transfuzz.campaign.state import CampaignState
from transfuzz.known.replay import Status
from transfuzz.markdown import code, fenced, prose, table
from transfuzz.report import sweep_table
from transfuzz.report.affected import affected_versions
from transfuzz.report.contents import Contents
from transfuzz.report.words import (
    UNTESTED,
    change_tested,
    news,
    only_counted,
    remarks,
    seeds,
    shortened,
    standing,
)
from transfuzz.results.headline import curing_passes, headline
from transfuzz.spelling import counted

_IN_FULL = 20  # new findings; GitHub drops a summary above a megabyte
_LONGEST_REPRO = 10_000


def digest(contents: Contents) -> str:
    state = contents.state
    sections = [
        f"## transfuzz on {code(contents.subject)}",
        *([_verdict(contents, state)] if state else []),
        *(f"**Incomplete:** {code(flaw)}" for flaw in contents.flaws),
        *(f"**Caveat:** {code(caveat)}" for caveat in contents.caveats),
        *_findings(contents),
        *(_totals(state) if state else []),
        *_regressions(contents),
    ]
    return "\n\n".join(sections) + "\n"


def _verdict(contents: Contents, state: CampaignState) -> str:
    tally, new = state.tally, contents.account.new
    verdict = news(state, len(new)) if new or contents.heading != UNTESTED else UNTESTED
    return (
        f"**{verdict}** in {counted(tally.programs, 'program')} "
        f"({tally.inconclusive.total()} inconclusive), "
        f"in {tally.cpu_seconds / 60:.0f} CPU minutes, {seeds(state)}."
    )


def _findings(contents: Contents) -> Iterator[str]:
    rows = [
        (
            standing(each),
            code(each.id),
            code(headline(each.case)),
            code(each.case.failure.signature),
            str(each.count),
        )
        for each in contents.findings
    ]
    if rows:
        yield table(("", "id", "finding", "signature", "programs"), rows)
    for finding in contents.account.new[:_IN_FULL]:
        yield f"### {code(finding.id)}: {', '.join([code(headline(finding.case)), *remarks(finding)])}"
        yield from affected_versions(finding, None)
        yield from filter(None, [curing_passes(finding.case)])
        if finding.case.suspects:
            yield f"Suspects: {', '.join(map(code, finding.case.suspects))}"
        if len(script := contents.script(finding)) <= _LONGEST_REPRO:
            yield fenced(script, "python")


def _totals(state: CampaignState) -> Iterator[str]:
    tally = state.tally
    yield from map(prose, only_counted(state))
    yield from change_tested(tally).as_markdown()
    if tally.shortened:
        yield shortened(tally)
    if tally.calls:
        yield from [sweep_table.headline(state), *sweep_table.as_markdown(tally.table)]


def _regressions(contents: Contents) -> Iterator[str]:
    for column in contents.columns:
        counts = Counter(row.status for row in column.regressions)
        yield f"### Regression files on {code(f'JAX {column.jax} ({column.device})')}"
        yield ", ".join(f"{counts[status]} {status}" for status in Status if counts[status]) + "."
        surprises = [row for row in column.regressions if row.status.is_surprise]
        if surprises:
            yield table(
                ("file", "status", ""), [(code(r.name), r.status, code(r.message)) for r in surprises]
            )
