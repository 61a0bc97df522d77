"""What `regress` prints: a list for one JAX, and a matrix of repros by version for several."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from transfuzz.execution.target import Identity
from transfuzz.known.regression import Regression
from transfuzz.known.replay import Replay, Status
from transfuzz.results.records import Column, Row

_CELL = max(map(len, Status)) + 2


class Table:
    """Takes the results row by row, and prints each row once it is whole."""

    def __init__(
        self, console: Console, identities: Sequence[Identity], regressions: Sequence[Regression]
    ) -> None:
        self._console = console
        self._identities = identities
        self._results: list[Replay] = []
        self._name_width = max(len(regression.name) for regression in regressions) + 2
        self._widths = [max(_CELL, len(identity.jax) + 2) for identity in identities]
        if len(identities) > 1:
            versions = (
                identity.jax.ljust(width) for identity, width in zip(identities, self._widths, strict=True)
            )
            console.print(" " * self._name_width + "".join(versions).rstrip(), style="bold")

    @property
    def surprises(self) -> set[Status]:
        return {result.status for result in self._results if result.status.is_surprise}

    @property
    def columns(self) -> list[Column]:
        return [
            Column(
                jax.jax,
                jax.jaxlib,
                jax.device,
                [Row(r.regression.name, r.status, r.message) for r in results],
            )
            for jax, results in self._columns()
        ]

    def add(self, result: Replay) -> None:
        self._results.append(result)
        columns = len(self._identities)
        if columns == 1:
            message = f"\n{'':{_CELL}}{result.message}" if result.message else ""
            self._console.print(Text.assemble(_cell(result, _CELL), result.regression.name, (message, "dim")))
        elif len(self._results) % columns == 0:
            cells = map(_cell, self._results[-columns:], [*self._widths[:-1], 0])
            self._console.print(Text.assemble(result.regression.name.ljust(self._name_width), *cells))

    def finish(self) -> None:
        self._console.print()
        for identity, results in self._columns():
            counts = Counter(result.status for result in results)
            self._console.print(f"{identity}: {', '.join(f'{counts[s]} {s}' for s in Status if counts[s])}.")
            for result in results:
                if result.status.is_surprise and len(self._identities) > 1:
                    self._console.print(f"  {result.regression.name}: {result.message}", style="red")

    def _columns(self) -> list[tuple[Identity, list[Replay]]]:
        return [
            (identity, self._results[i :: len(self._identities)])
            for i, identity in enumerate(self._identities)
        ]


def _cell(result: Replay, width: int) -> tuple[str, str]:
    style = (
        "bold red" if result.status.is_surprise else "green" if result.status is Status.PASSES else "yellow"
    )
    return result.status.ljust(width), style
