"""What every kind of report says in the same words."""

from collections import Counter
from collections.abc import Sequence

from transfuzz.campaign.books import Books, Tally
from transfuzz.program.anatomy import nesting
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.triage.finding import Finding, Recurrence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def seeds(books: Books) -> str:
    numbers = list(dict.fromkeys(str(share.seed) for share in books.shares))
    shards = [str(share.shard) for share in books.shares if share.shard.of > 1]
    which = f", shard {shards[0]}" if len(shards) == 1 else f", {len(shards)} shards" if shards else ""
    return f"seed{'s' if len(numbers) > 1 else ''} {', '.join(numbers) or 'unknown'}{which}"


def coverage(tally: Tally) -> str:
    """Of the pairs that the constructs which came up could make."""
    constructs = {word for pair in tally.nested for word in pair.split(" > ")}
    ways = f"nested in {len(tally.nested)} of {counted(len(constructs) ** 2, 'way')}"
    operands = f"with {counted(len(tally.operands), 'kind')} of traced operand"
    return f"Coverage: {counted(len(constructs), 'construct')}, {ways}, {operands}."


def shortened(tally: Tally) -> str:
    return f"With --fast, {counted(tally.shortened, 'program')} got one execution and no references."


def tally_of(findings: Sequence[Finding]) -> str:
    """Such as `JAX failed on 5 programs, in 3 ways: 2 known, 1 new.`"""
    if not findings:
        return "JAX failed on none of them."
    standings = Counter(map(standing, findings))
    kinds = ", ".join(f"{count} {word}" for word, count in sorted(standings.items()))
    programs = counted(sum(finding.count for finding in findings), "program")
    return f"JAX failed on {programs}, in {counted(len(findings), 'way')}: {kinds}."


def title(finding: Finding) -> str:
    return f"{finding.case.failure.kind} in {nesting(finding.case.program)}"


def standing(finding: Finding) -> str:
    if finding.case.recurrence is Recurrence.UNCONFIRMED:
        return "unconfirmed"
    return "known" if finding.known else "seen before" if finding.in_baseline else "new"


def remarks(finding: Finding) -> list[str]:
    case = finding.case
    notes = [] if case.failure.execution == AS_WRITTEN else [case.failure.execution.name]
    notes += [f"with {flag}" for flag in case.program.flags]
    if case.recurrence in (Recurrence.FLAKY, Recurrence.STATEFUL):
        notes.append(case.recurrence)
    if case.also_on_cpu is not None:
        notes.append("on the CPU too" if case.also_on_cpu else "on the GPU only")
    return notes + ([] if case.shrunk else ["not fully shrunk"])
