"""What every kind of report says in the same words."""

from collections import Counter
from collections.abc import Sequence

from transfuzz.campaign.state import CampaignState, Tally
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.report.changed_lines import Tested
from transfuzz.results.caveats import caveats
from transfuzz.results.headline import on_base, way
from transfuzz.spelling import counted, some_of
from transfuzz.triage.finding import Finding, OnBase, Recurrence
from transfuzz.triage.ledger import Account

UNTESTED = "Nothing found, but the change is not shown to be tested"
UNDECIDED = "some failures were never confirmed, and may be new; run the repros under unconfirmed/"


def tested(state: CampaignState) -> str:
    return f"{state.identity} against {state.base}" if state.base else str(state.identity)


def news(state: CampaignState, count: int) -> str:
    return counted(count, "regression" if state.base else "new finding")


def all_clear(state: CampaignState, account: Account) -> str:
    """The heading of a whole run that has found nothing new."""
    if any(each.leaves_change_untested for each in caveats(state, account)):
        return UNTESTED
    return "No regression" if state.base else "Nothing new"


def change_tested(tally: Tally) -> Tested:
    return Tested.of(tally.changed_lines, are_recorded=tally.tells_lines)


def only_counted(state: CampaignState) -> list[str]:
    """A sentence for each count that is in no finding."""
    tally = state.tally
    sentences = [f"The base fails alike on {counted(tally.preexisting, 'program')}."] * bool(
        tally.preexisting
    )
    for why, count in tally.accepted.most_common():
        sentences.append(f"Accepted {counted(count, 'failure')}: {why}")
    if tally.traced:
        sentences.append(
            f"Traced {counted(tally.traced, 'guessed call')}; a second of those counts as one program."
        )
    if tally.fixes:
        sentences.append(f"The change mends {counted(len(tally.fixes), 'call')}: {some_of(tally.fixes)}.")
    if tally.unexamined:
        dropped = counted(tally.unexamined, "more failure")
        sentences.append(f"Triage never reached {dropped}, each with the signature of a finding.")
    return sentences


def seeds(state: CampaignState) -> str:
    numbers = list(dict.fromkeys(str(share.seed) for share in state.shares))
    shards = [str(share.shard) for share in state.shares if share.shard.of > 1]
    which = f", shard {shards[0]}" if len(shards) == 1 else f", {len(shards)} shards" if shards else ""
    return f"seed{'s' if len(numbers) > 1 else ''} {', '.join(numbers) or 'unknown'}{which}"


def coverage(tally: Tally) -> str:
    """Of the pairs that the constructs which came up could make."""
    constructs = {word for pair in tally.nested for word in pair.split(" > ")}
    ways = f"nested in {len(tally.nested)} of {counted(len(constructs) ** 2, 'way')}"
    operands = f"with {counted(len(tally.operands), 'kind')} of traced operand"
    return f"Coverage: {counted(len(constructs), 'construct')}, {ways}, {operands}."


def shortened(tally: Tally) -> str:
    return f"{counted(tally.shortened, 'program')} got one execution and no references; see --no-fast."


def tally_of(findings: Sequence[Finding]) -> str:
    """Such as `JAX failed on 5 programs, in 3 ways: 2 known, 1 new.`"""
    if not findings:
        return "JAX failed on none of them."
    standings = Counter(map(standing, findings))
    kinds = ", ".join(
        counted(count, word) if word == "regression" else f"{count} {word}"
        for word, count in sorted(standings.items())
    )
    programs = counted(sum(finding.count for finding in findings), "program")
    is_all_jax = not any(finding.case.test.calls_users_function for finding in findings)
    culprit = "JAX" if is_all_jax else "JAX or your op"
    return f"{culprit} failed on {programs}, in {counted(len(findings), 'way')}: {kinds}."


def standing(finding: Finding) -> str:
    if finding.case.is_incomparable:
        return "incomparable"
    if finding.case.recurrence is Recurrence.UNCONFIRMED:
        return "unconfirmed"
    if finding.is_new:
        return "regression" if finding.case.on_base else "new"
    return "known" if finding.known else "seen before"


def remarks(finding: Finding) -> list[str]:
    case = finding.case
    notes = [] if case.failure.execution == AS_WRITTEN else [way(case, case.failure.execution)]
    notes += [f"with {flag}" for flag in case.test.flags]
    if case.recurrence in (Recurrence.FLAKY, Recurrence.STATEFUL):
        notes.append(case.recurrence)
    if case.also_on_cpu is not None:
        notes.append("on the CPU too" if case.also_on_cpu else "on the GPU only")
    notes += [f"the same as the known bug {case.same_as}"] if case.same_as else []
    notes += [f"resembles {case.resembles}"] if case.resembles else []
    notes += [f"on the base: {on_base(case)}"] if case.on_base not in (None, OnBase.PASSES) else []
    return notes + ([] if case.shrunk or not case.is_new else ["not fully shrunk"])
