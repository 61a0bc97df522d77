"""What a campaign does next, and what it makes of the answers. No processes and no clock."""

from dataclasses import dataclass

from transfuzz.anatomy.coverage import Coverage
from transfuzz.campaign.lanes import Event, Job
from transfuzz.campaign.messages import Improved, Investigated, Judged, Lost
from transfuzz.campaign.state import CampaignState
from transfuzz.oracle.verdict import Inconclusive, Passed
from transfuzz.sweep.table import enter
from transfuzz.triage.finding import Case, Finding, Moment, OnBase, Recurrence, Sighting

# Triage goes before the search only up to this share of the CPU time, so that a release full of bugs cannot
# starve the search.
_TRIAGE_SHARE = 0.19
_ALLOWANCE = 60  # CPU seconds that it gets in any case, so that a short campaign shrinks at once
_CLOSING = 0.96  # from this share of the time on, triage goes first


@dataclass(frozen=True)
class Budget:
    """For a whole campaign, however often it is resumed."""

    seconds: float | None = None
    programs: int | None = None  # of all shards together
    overtime: float = 0  # seconds, at most, for the programs and the triage on which the exit status turns


class Campaign:
    def __init__(self, state: CampaignState, budget: Budget) -> None:
        self.state, self.budget = state, budget
        self.tally, self.ledger, [self.share] = state.tally, state.ledger, state.shares
        self._cut_short = sorted(self.share.outstanding, reverse=True)

    @property
    def programs_wanted(self) -> int | None:
        return None if self.budget.programs is None else self.share.shard.size(self.budget.programs)

    @property
    def is_out_of_time(self) -> bool:
        return self.budget.seconds is not None and self.tally.seconds >= self.budget.seconds

    @property
    def must_stop(self) -> bool:
        """Or else it ends once all work is done: a hang or a late failure must not leave it green."""
        is_over = self.tally.seconds >= (self.budget.seconds or 0) + self.budget.overtime
        return self.is_out_of_time and (is_over or self.ledger.is_red)

    @property
    def is_searching(self) -> bool:
        wanted = self.programs_wanted
        has_programs = bool(self._cut_short) or wanted is None or self.share.started < wanted
        return has_programs and not self.is_out_of_time

    def next_job(self) -> Job | None:
        tally, seconds = self.tally, self.budget.seconds
        closing = not self.is_searching or (seconds is not None and tally.seconds > _CLOSING * seconds)
        allowed = max(_ALLOWANCE, _TRIAGE_SHARE * tally.cpu_seconds)
        may_triage = closing or tally.triage_cpu_seconds <= allowed
        if may_triage and (sighting := self.ledger.take(closing=closing)):
            return sighting
        if not self.is_searching:
            return None
        if self._cut_short:
            return self._cut_short.pop()
        index = self.share.shard.index(self.share.started)
        self.share.started += 1
        self.share.outstanding.add(index)
        return index

    def record(self, event: Event) -> Finding | None:
        """Gives the finding that it made or added to."""
        self.tally.cpu_seconds += event.cpu_seconds
        if isinstance(event.job, Sighting):
            self.tally.triage_cpu_seconds += event.cpu_seconds
        match event.job, event.message:
            case _, Judged() as judged:
                return self._record_verdict(judged)
            case int(index), Lost():
                self._record_verdict(Judged(index, 0, Coverage(), Inconclusive("its process kept dying")))
            case Sighting() as sighting, Lost():
                self.ledger.shelve(sighting)
            case Sighting() as sighting, Improved(case) if case.is_new:  # if not, its end comes next
                self.ledger.update(sighting, case)
            case Sighting() as sighting, Investigated(None):
                self.tally.inconclusive["slow, or killed from outside"] += 1
                self.ledger.dismiss(sighting)
            case Sighting() as sighting, Investigated(Case() as case):
                self.ledger.update(sighting, case)
                if case.recurrence is Recurrence.UNCONFIRMED:
                    self.ledger.shelve(sighting)
                elif self._is_only_counted(case):
                    self.ledger.dismiss(sighting)
                else:
                    return self.ledger.conclude(sighting)
        return None

    def _is_only_counted(self, case: Case) -> bool:
        """Counts it, if it is accepted or the base does just the same."""
        self.tally.accepted.update(filter(None, [case.accepted]))
        self.tally.preexisting += case.on_base is OnBase.FAILS_ALIKE
        if case.on_base is OnBase.REFUSES_ALIKE:
            self.tally.inconclusive[case.base_detail] += 1
        return bool(case.accepted) or case.on_base in (OnBase.FAILS_ALIKE, OnBase.REFUSES_ALIKE)

    def _record_verdict(self, judged: Judged) -> Finding | None:
        tally = self.tally
        tally.triage_cpu_seconds += judged.triage_cpu_seconds
        self.share.outstanding.remove(judged.index)
        tally.count(judged.fingerprint, judged.coverage)
        match verdict := judged.verdict:
            case Passed():
                tally.not_applicable.update(verdict.not_applicable)
                tally.shortened += verdict.shortened
            case Inconclusive():
                tally.inconclusive[verdict.reason] += 1
        tally.traced += judged.traced
        enter(tally.table, judged.table)
        if tally.changed_lines and not isinstance(verdict, Inconclusive):
            tally.changed_lines |= dict.fromkeys(judged.changed_lines, True)
        tally.fixes += [fix for fix in dict.fromkeys(judged.fixes) if fix not in tally.fixes]
        tally.scripts |= {judged.script: True} if judged.script else {}
        self.state.additions += [judged.addition] if judged.addition else []
        cases = [verdict] if isinstance(verdict, Case) else judged.failures
        findings = [self._sight(case, judged.index) for case in cases if not self._is_only_counted(case)]
        return next(filter(None, findings), None)

    def _sight(self, case: Case, index: int) -> Finding | None:
        tally = self.tally
        finding = self.ledger.sight(Sighting(case, Moment(index, tally.cpu_seconds, tally.seconds)))
        tally.unexamined += self.ledger.shorten_queue(case.failure.bucket)
        return finding
