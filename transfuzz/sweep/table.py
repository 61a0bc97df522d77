"""The sweep's table of op by transformation."""

from collections.abc import Iterable
from enum import StrEnum

from transfuzz.oracle.call_test import CallTest
from transfuzz.sweep import on_mesh
from transfuzz.sweep.battery import PAIRS, TRANSFORMATIONS

PLAIN, POINTS = "plain", "special points"
COLUMNS = [PLAIN, *TRANSFORMATIONS, "jacfwd", "jacrev", *map(" > ".join, PAIRS), *on_mesh.COLUMNS, POINTS]


class Status(StrEnum):
    """A cell stands for many tests, and shows the last of these that any of them has."""

    REFUSED = "refused"  # at the gate
    UNJUDGED = "unjudged"
    NO_RULE = "no rule"
    HELD = "held"
    FAILED = "failed"


Cells = dict[str, Status]  # by column
Table = dict[str, Cells]  # by op


def column(test: CallTest) -> str:
    if test.scene.mesh:
        return on_mesh.column(test)
    return POINTS if test.special else " > ".join(test.context.kinds) or PLAIN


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
