"""Turns a campaign's state into the records that are stored."""

import hashlib
from pathlib import PurePath

from transfuzz import __version__, codec
from transfuzz.campaign.state import CampaignState, Tally
from transfuzz.execution.target import Identity
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.results import records
from transfuzz.results.caveats import caveats
from transfuzz.results.headline import headline
from transfuzz.results.records import Earlier, Entry, Fault, Pending, ProgramFile, Run, Summary, Unshrunk
from transfuzz.triage.finding import Finding, Recurrence, Sighting
from transfuzz.triage.ledger import Account


def folder_of(finding: Finding | Entry) -> PurePath:
    """Relative to the results folder."""
    facts = finding.case if isinstance(finding, Finding) else finding
    if facts.on_base and not facts.on_base.is_regression:
        return PurePath(records.INCOMPARABLE, finding.id)
    is_confirmed = facts.recurrence is not Recurrence.UNCONFIRMED
    return PurePath(records.FINDINGS if is_confirmed else records.UNCONFIRMED, finding.id)


def pending_name(sighting: Sighting) -> str:
    """It changes as triage gets on, so a file that an older summary names is never rewritten."""
    case = sighting.case
    state = repr((case.fingerprint, case.failure.bucket, case.recurrence, case.works_if))
    return f"{sighting.at.index}-{hashlib.sha256(state.encode()).hexdigest()[:8]}"


def summary(state: CampaignState, account: Account) -> Summary:
    tally, seeds = state.tally, {share.seed for share in state.shares}
    return Summary(
        format=records.FORMAT,
        transfuzz=__version__,
        jax=state.identity.jax,
        jaxlib=state.identity.jaxlib,
        device=state.identity.device,
        environment=state.identity.environment,
        against=records.Base(state.base.jax, state.base.jaxlib) if state.base else None,
        seed=seeds.pop() if len(seeds) == 1 else None,
        programs=tally.programs,
        programs_fingerprint=f"{tally.fingerprint:016x}",
        inconclusive=tally.inconclusive.total(),
        inconclusive_reasons=dict(tally.inconclusive),
        not_applicable=dict(tally.not_applicable),
        shortened=tally.shortened,
        traced_calls=tally.traced,
        preexisting=tally.preexisting,
        accepted=dict(tally.accepted),
        unexamined=tally.unexamined,
        seconds=round(tally.seconds, 1),
        cpu_seconds=round(tally.cpu_seconds, 1),
        triage_cpu_seconds=round(tally.triage_cpu_seconds, 1),
        interrupted=state.interrupted,
        findings=list(map(_entry, account.findings)),
        unconfirmed=list(map(_entry, account.unconfirmed)),
        incomparable=list(map(_entry, account.incomparable)),
        pending=[Pending(pending_name(sighting), counter) for sighting, counter in account.pending.items()],
        runs=[
            Run(
                seed=share.seed,
                shard=str(share.shard),
                finished=share.finished,
                started=share.started,
                outstanding=sorted(share.outstanding),
                terms=share.terms,
            )
            for share in state.shares
        ],
        options=state.options,
        nested=dict(sorted(tally.nested.items())),
        operands=dict(sorted(tally.operands.items())),
        timeline=tally.timeline,
        table=tally.table,
        calls=tally.calls,
        changed_lines=_changed_lines(tally),
        fixes=tally.fixes,
        regression_files=tally.scripts,
        caveats=[each.text for each in caveats(state, account)],
        untested=any(each.leaves_change_untested for each in caveats(state, account)),
        setup_caveats=state.caveats,
    )


def _changed_lines(tally: Tally) -> records.ChangedLines | None:
    if (lines := tally.changed_lines) is None:
        return None
    ran, never = ([line for line in lines if lines[line] is has] for has in (True, False))
    return records.ChangedLines(len(lines), len(ran) if tally.tells_lines else None, ran, never)


def program_file(finding: Finding, identity: Identity) -> ProgramFile:
    case = finding.case
    fault = Fault(
        jax=identity.jax,
        jaxlib=identity.jaxlib,
        device=identity.device,
        finding=_entry(finding),
        detail=case.failure.detail,
        path=case.failure.path,
        index=case.failure.index,
        history=[
            Earlier(each.text, each.x64, AS_WRITTEN.name, each.setup, each.preamble) for each in case.history
        ],
        assertions=case.failure.assertions,
        hlo=case.hlo,
    )
    return ProgramFile(**codec.to_json(case.test), fault=fault)


def _entry(finding: Finding) -> Entry:
    case = finding.case
    return Entry(
        id=finding.id,
        headline=headline(case),
        kind=case.failure.kind,
        signature=case.failure.signature,
        execution=case.failure.execution.name,
        nesting=case.test.nesting,
        ops=list(case.ops) if case.shrunk else [],
        traits=sorted(case.traits),
        flags=list(case.test.flags),
        recurrence=case.recurrence,
        shrunk=case.shrunk,
        works_if=case.works_if,
        also_on_cpu=case.also_on_cpu,
        known=finding.known,
        resembles=case.resembles,
        same_as=case.same_as,
        on_base=case.on_base,
        base_detail=case.base_detail,
        suspects=case.suspects,
        cause=case.cause,
        changed_code=case.changed_code,
        passes=case.passes,
        in_baseline=finding.in_baseline,
        count=finding.count,
        first_seen_program=finding.first.index,
        first_seen_cpu_seconds=round(finding.first.cpu_seconds, 1),
        first_seen_seconds=round(finding.first.seconds, 1),
        seen_in=[Unshrunk([*each.nesting], sorted(each.traits)) for each in finding.seen_in],
        symptoms=finding.symptoms,
        repro=str(folder_of(finding) / records.REPRO),
    )
