"""What a run could not test. `summary.json` and every report have these sentences."""

from collections.abc import Iterable, Iterator

from transfuzz.campaign.state import CampaignState, Caveat, Tally
from transfuzz.execution.scripts.missing import LACKS, OUR_MISTAKE
from transfuzz.oracle.verdict import ONLY_TRACED
from transfuzz.spelling import counted, some_of
from transfuzz.triage.ledger import Account


def caveats(state: CampaignState, account: Account) -> list[Caveat]:
    return [*_of_changed_lines(state.tally), *state.caveats, *map(Caveat, _of_programs(state, account))]


def _of_changed_lines(tally: Tally) -> Iterator[Caveat]:
    if not (lines := tally.changed_lines):
        return
    total, missed = counted(len(lines), "changed line"), len(lines) - sum(lines.values())
    if not tally.tells_lines:
        yield Caveat(f"It is not known which of {total} ran: recording takes Python 3.12 or later.", True)
    elif missed == len(lines):
        yield Caveat(f"The change is untested: none of {total} ran.", True)
    elif missed:
        yield Caveat(f"{missed:,} of {total} never ran.")


def _of_programs(state: CampaignState, account: Account) -> Iterator[str]:
    tally = state.tally
    if waiting := [name for name, has_run in tally.scripts.items() if not has_run]:
        files = counted(len(waiting), "regression file")
        yield f"There was no time for {files} that the change can affect: {some_of(waiting)}."
    if count := sum(finding.count for finding in account.incomparable):
        programs = counted(count, "failing program")
        yield f"The base raises another error on {programs}, or cannot run them, so they are not counted."
    for start, words in (
        (LACKS, "This JAX lacks"),
        (OUR_MISTAKE, "Please report a mistake in transfuzz's own text:"),
    ):
        if reasons := {x[len(start) :]: n for x, n in tally.inconclusive.items() if x.startswith(start)}:
            yield f"{words} {some_of(reasons)}; {counted(sum(reasons.values()), 'program')} could not run."
    if count := tally.inconclusive[ONLY_TRACED.reason]:
        yield f"{counted(count, 'program')} were only traced, which shows no wrong number; see --no-fast."
    if not account.new and (cut := _still_running(state)):
        yield f"The run ended before a verdict on program {some_of(map(str, cut))}, which may hang."


def _still_running(state: CampaignState) -> Iterable[int]:
    return sorted(index for share in state.shares if share.finished for index in share.outstanding)
