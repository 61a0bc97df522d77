"""The results folder. `docs/commands.md` defines its files."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from transfuzz import __version__
from transfuzz.campaign.state import Campaign
from transfuzz.errors import UserError
from transfuzz.files import write_text
from transfuzz.program import codec
from transfuzz.program.anatomy import nesting
from transfuzz.report.markdown import fenced
from transfuzz.report.repro import repro
from transfuzz.triage.finding import Finding, Recurrence

FORMAT = 1


def repro_path(finding: Finding) -> Path:
    """Relative to the results folder."""
    shelf = "unconfirmed" if finding.case.recurrence is Recurrence.UNCONFIRMED else "findings"
    return Path(shelf, finding.id, "repro.py")


def summary(campaign: Campaign) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "transfuzz": __version__,
        **asdict(campaign.identity),
        "seed": campaign.plan.seed,
        "programs": campaign.programs,
        "programs_fingerprint": f"{campaign.fingerprint:016x}",
        "inconclusive": campaign.inconclusive.total(),
        "inconclusive_reasons": dict(campaign.inconclusive),
        "not_applicable": dict(campaign.not_applicable),
        "seconds": round(campaign.seconds, 1),
        "cpu_seconds": round(campaign.cpu_seconds, 1),
        "triage_cpu_seconds": round(campaign.triage_cpu_seconds, 1),
        "interrupted": campaign.interrupted,
        "findings": [_entry(finding) for finding in campaign.ledger.findings],
        "unconfirmed": [_entry(finding) for finding in campaign.ledger.unconfirmed],
    }


def _entry(finding: Finding) -> dict[str, Any]:
    case = finding.case
    return {
        "id": finding.id,
        "kind": case.failure.kind,
        "signature": case.failure.signature,
        "execution": case.failure.execution.name,
        "nesting": nesting(case.program),
        "traits": sorted(case.traits),
        "recurrence": case.recurrence,
        "shrunk": case.shrunk,
        "works_if": case.works_if,
        "known": finding.known,
        "count": finding.count,
        "first_seen_program": finding.first.index,
        "first_seen_cpu_seconds": round(finding.first.cpu_seconds, 1),
        "repro": repro_path(finding).as_posix(),
    }


class ResultsFolder:
    def __init__(self, path: Path, campaign: Campaign) -> None:
        """Claims `path`, which must be new or empty."""
        self.path = path
        self._campaign = campaign
        try:
            if path.exists() and (not path.is_dir() or any(path.iterdir())):
                raise FileExistsError
            path.mkdir(parents=True, exist_ok=True)
            (path / "summary.json").touch(exist_ok=False)  # of two runs that start at once, one loses here
        except FileExistsError as error:
            raise UserError(
                f"{path} already exists and is not an empty folder; choose another --out"
            ) from error
        except OSError as error:
            raise UserError(f"cannot write to {path}: {error.strerror}") from error
        self.save([])

    def save(self, findings: list[Finding]) -> None:
        """Writes `findings`, then the summary, which thus never names a file that is not there."""
        for finding in findings:
            folder = repro_path(finding).parent
            script = repro(finding.case, f"JAX {self._campaign.identity.jax}")
            self.write(repro_path(finding), script)
            self.write(folder / "README.md", self._page(finding, script))
            self.write(folder / "program.json", json.dumps(codec.to_json(finding.case.program)) + "\n")
        self.write(Path("summary.json"), json.dumps(summary(self._campaign), indent=2) + "\n")

    def write(self, relative: Path, text: str) -> None:
        write_text(self.path / relative, text)

    def _page(self, finding: Finding, script: str) -> str:
        case = finding.case
        facts = [f"Found on {self._campaign.identity}.", f"Recurrence: {case.recurrence}."]
        facts += [] if case.shrunk else ["Not fully shrunk."]
        facts += [f"Known as `{finding.known}`."] if finding.known else []
        rows = {case.failure.execution.name: "fails", **case.works_if}
        table = [
            "| change | result |",
            "|---|---|",
            *(f"| {change} | {result} |" for change, result in rows.items()),
        ]
        sections = [
            f"# {case.failure.kind}: `{nesting(case.program)}`",
            " ".join(facts),
            fenced(script, "python"),
            "## Works if",
            "\n".join(table),
            "## What happened",
            fenced(case.failure.detail or case.failure.signature, "text"),
        ]
        return "\n\n".join(sections) + "\n"
