"""What `check` prints for several functions or several versions of JAX."""

from collections.abc import Mapping, Sequence

from rich.console import Console

from transfuzz.checking.results import Report
from transfuzz.errors import UserError
from transfuzz.spelling import counted

Cell = Report | UserError


def print_matrix(
    console: Console, versions: Sequence[str], rows: Mapping[str, Sequence[Cell | None]]
) -> None:
    """None is a check that was not reached."""
    lines = [["", *versions], *([name, *map(_word, cells)] for name, cells in rows.items())]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        console.print("  ".join(map(str.ljust, line, widths)).rstrip())


def _word(cell: Cell | None) -> str:
    if not isinstance(cell, Report):
        return "not run" if cell is None else "cannot run"
    if cell.faults:
        return counted(len(cell.faults), "fault")
    return "no fault" + (f" ({', '.join(cell.unchecked)} not checked)" if cell.unchecked else "")
