"""A sweep's table of op by transformation, for each kind of report."""

from collections import Counter

from transfuzz.campaign.state import CampaignState
from transfuzz.markdown import code, table
from transfuzz.ops.table import CATALOGUE
from transfuzz.spelling import counted
from transfuzz.sweep.table import COLUMNS, Status, Table

MARKS = {Status.HELD: ".", Status.FAILED: "X", Status.NO_RULE: "n", Status.UNJUDGED: "?", Status.REFUSED: "-"}
LEGEND = ", ".join(f"{mark} {status}" for status, mark in MARKS.items()) + "; a blank was not tried"
_FEW = 30  # ops, up to which a short report shows those that held too


def rows(whole: Table) -> Table:
    """In the catalogue's order, whichever lane was first."""
    return {op: whole[op] for op in dict.fromkeys([*CATALOGUE, *whole]) if op in whole}


def headline(state: CampaignState) -> str:
    tally = state.tally
    worst = Counter(max(cells.values(), key=list(Status).index) for cells in tally.table.values() if cells)
    counts = ", ".join(f"{worst[status]} {status}" for status in reversed(Status) if worst[status])
    part = f" That is {tally.programs:,} of the sweep's {tally.calls:,} calls." * (
        tally.programs < tally.calls
    )
    return f"Swept {counted(len(tally.table), 'function')}: {counts}.{part}"


def _notable(whole: Table) -> Table:
    return {
        op: cells
        for op, cells in rows(whole).items()
        if len(whole) <= _FEW or Status.FAILED in cells.values()
    }


def as_text(whole: Table) -> list[str]:
    """A pair stands in two lines, with the outer transformation above."""
    if not (shown := _notable(whole)):
        return []
    width = max(map(len, shown))
    heads = [["", name] if len(words := name.replace(" > ", " ").split()) == 1 else words for name in COLUMNS]
    widths = [max(map(len, head)) for head in heads]

    def line(first: str, cells: list[str]) -> str:
        return " ".join([first.ljust(width), *map(str.center, cells, widths)]).rstrip()

    lines = [line("", [head[i] for head in heads]) for i in range(2)]
    lines += [
        line(op, [MARKS[row[name]] if name in row else "" for name in COLUMNS]) for op, row in shown.items()
    ]
    return [*lines, LEGEND]


def as_markdown(whole: Table) -> list[str]:
    body = [
        (code(op), *(MARKS[cells[name]] if name in cells else "" for name in COLUMNS))
        for op, cells in _notable(whole).items()
    ]
    return [table(("op", *COLUMNS), body), LEGEND] if body else []
