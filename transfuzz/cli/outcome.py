"""What `run` and `merge` share: where results go, what counts as new, and the exit status."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from transfuzz.campaign.state import CampaignState
from transfuzz.errors import UserError
from transfuzz.report.console import warn
from transfuzz.report.words import UNDECIDED
from transfuzz.results import reading
from transfuzz.results.folder import is_vacant
from transfuzz.results.records import Damaged
from transfuzz.spelling import counted
from transfuzz.triage.ledger import Account, Ledger

HOME = Path("transfuzz-results")


def new_folder(label: object) -> Path:
    return HOME / f"{time.strftime('%Y%m%d-%H%M%S')}-{label}"


def check_vacant(path: Path, advice: str) -> None:
    if path.is_file() or not is_vacant(path):
        raise UserError(f"{path} already exists and is not an empty folder; {advice}")


def fail_if_damaged(damage: Sequence[Damaged]) -> None:
    """After the rest has been used."""
    if damage:
        warn(damage[1:])
        raise UserError(f"{damage[0]}; all that could be read was used")


def ledger(baseline: Iterable[Path], out: Path) -> Ledger:
    """A damaged baseline can only make more findings new, so it stops nothing."""
    findings, damage = reading.baseline(baseline, out)
    warn(damage)
    return Ledger(findings)


def exit_status(state: CampaignState, account: Account, min_programs: int) -> int:
    """A merge without a base only mentions what is unconfirmed: each run has answered for its own."""
    judged = state.tally.conclusive
    if judged <= 0:
        raise UserError(
            "no program was judged" + ("" if state.interrupted else "; allow more time or programs")
        )
    if judged < min_programs:
        raise UserError(
            f"too few programs were judged: {counted(judged, 'verdict')}, of {min_programs} required"
        )
    if account.is_undecided and (state.base or not state.options.get("merged")):
        raise UserError(UNDECIDED)
    return int(bool(account.new))
