"""What `regress` found, as it is kept in a results folder: one column for each JAX and device."""

from collections.abc import Iterable
from pathlib import Path

from transfuzz.files import write_text
from transfuzz.known.replay import Status
from transfuzz.results import records
from transfuzz.results.records import Column, Damaged, RegressionsFile


def read(folders: Iterable[Path]) -> tuple[list[Column], list[Damaged]]:
    columns, damage = [], []
    for file in (folder / records.REGRESSIONS for folder in folders):
        try:
            columns += records.load(file, RegressionsFile).matrix if file.exists() else []
        except Damaged as error:
            damage.append(error)
    return _joined(columns), damage


def save(folder: Path, columns: Iterable[Column]) -> None:
    write_text(folder / records.REGRESSIONS, records.dumps(RegressionsFile(records.FORMAT, _joined(columns))))


def gaps(columns: Iterable[Column]) -> list[str]:
    """Why it would be wrong to take a lack of surprises for good news."""
    complaints = []
    for column in columns:
        if broken := [row for row in column.regressions if row.status is Status.BROKEN]:
            complaints += [f"{row.name} is broken: {row.message}" for row in broken]
        elif not any(row.status.is_verdict for row in column.regressions):
            complaints.append(f"no regression file was judged on JAX {column.jax} ({column.device})")
    return list(dict.fromkeys(complaints))


def _joined(columns: Iterable[Column]) -> list[Column]:
    """Of two results for one file on one JAX, the later stands."""
    rows: dict[tuple[str, str, str], dict[str, records.Row]] = {}
    for column in columns:
        rows.setdefault((column.jax, column.jaxlib, column.device), {}).update(
            {row.name: row for row in column.regressions}
        )
    return [Column(*key, list(each.values())) for key, each in rows.items()]
