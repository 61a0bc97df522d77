"""The sweep's table of op by transformation."""

from collections.abc import Iterable
from enum import StrEnum

from transfuzz.program.trial import Trial
from transfuzz.sweep.battery import PAIRS, TRANSFORMATIONS

PLAIN, POINTS = "plain", "special points"
COLUMNS = [PLAIN, *TRANSFORMATIONS, "jacfwd", "jacrev", *map(" > ".join, PAIRS), POINTS]


class Status(StrEnum):
    """A cell stands for many trials, and shows the last of these that any of them has."""

    REFUSED = "refused"  # at the gate
    UNJUDGED = "unjudged"
    NO_RULE = "no rule"
    HELD = "held"
    FAILED = "failed"


Cells = dict[str, Status]  # by column
Table = dict[str, Cells]  # by op


def column(trial: Trial) -> str:
    return POINTS if trial.point else " > ".join(trial.tower) or PLAIN


def note(cells: Cells, column: str, status: Status) -> None:
    cells[column] = max(status, cells.get(column, status), key=list(Status).index)


def enter(table: Table, rows: Table) -> None:
    for op, cells in rows.items():
        for name, status in cells.items():
            note(table.setdefault(op, {}), name, status)


def joined(tables: Iterable[Table]) -> Table:
    whole: Table = {}
    for table in tables:
        enter(whole, table)
    return whole
