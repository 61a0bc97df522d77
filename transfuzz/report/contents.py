"""All that is known of a results folder, for the reports to draw on."""

from dataclasses import dataclass
from pathlib import Path

from transfuzz.campaign.state import CampaignState
from transfuzz.errors import UserError
from transfuzz.known.header import load_all
from transfuzz.known.regression import Regression
from transfuzz.report.words import UNDECIDED, all_clear, tested
from transfuzz.results import matrix, merging, reading, records
from transfuzz.results.caveats import caveats
from transfuzz.results.records import Column, Damaged
from transfuzz.triage.finding import Finding
from transfuzz.triage.ledger import Account, Ledger
from transfuzz.triage.repro import script_of


@dataclass(frozen=True)
class Contents:
    state: CampaignState | None  # None if only `regress` has been there
    account: Account
    columns: list[Column]
    regressions: dict[str, Regression]  # those that come with transfuzz, by name
    damage: list[Damaged]
    gaps: list[str]

    @classmethod
    def open(cls, folder: Path) -> "Contents":
        regressions = load_all()
        columns, damage = matrix.read([folder])
        state, account, gaps = None, Account([]), []
        if reading.holds_campaign(folder):
            stored = reading.read(folder)
            damage += stored.damage
            if stored.identity:
                state = stored.state(Ledger())
                account = state.ledger.closing_account()
                gaps = merging.unfinished(state.shares) + (
                    merging.absent(state.shares) if stored.is_merged else []
                )
        if not (state or columns):
            raise damage[0] if damage else UserError(_no_results(folder))
        return cls(state, account, columns, {each.name: each for each in regressions}, damage, gaps)

    @property
    def findings(self) -> list[Finding]:
        return self.account.findings + self.account.unconfirmed + self.account.incomparable

    @property
    def caveats(self) -> list[str]:
        return [each.text for each in caveats(self.state, self.account)] if self.state else []

    @property
    def heading(self) -> str:
        """If nothing is new."""
        if self.flaws:
            return "Incomplete results"
        return all_clear(self.state, self.account) if self.state else "Nothing new"

    @property
    def flaws(self) -> list[str]:
        """Why these results are not whole."""
        idle = self.state and not self.damage and self.state.tally.conclusive <= 0
        doubts = ["no program was judged"] if idle else []
        doubts += [UNDECIDED] if self.account.is_undecided else []
        return [*map(str, self.damage), *self.gaps, *doubts, *matrix.gaps(self.columns)]

    @property
    def subject(self) -> str:
        if self.state:
            return tested(self.state)
        return ", ".join(f"JAX {column.jax} ({column.device})" for column in self.columns)

    def script(self, finding: Finding) -> str:
        assert self.state
        return script_of(finding.case, self.state.identity)

    def known_as(self, finding: Finding) -> Regression | None:
        return self.regressions.get(finding.known or finding.case.same_as or "")


def _no_results(folder: Path) -> str:
    inside = reading.folders_in(folder)
    hint = (
        f"name one, such as {inside[-1]}, or merge them"
        if inside
        else f"there is no {folder / records.SUMMARY}"
    )
    return f"{folder} is not a results folder: {hint}"
