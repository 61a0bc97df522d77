"""The terminal, on which users' text stays text."""

from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

from transfuzz.printable import printable


class _Console(Console):
    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for part in super().render(renderable, options):
            yield part if part.control else Segment(printable(part.text), part.style)


def plain_console(*, stderr: bool) -> Console:
    """One that takes nothing for markup or for a control code, and breaks no path across lines."""
    return _Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def warn(warnings: Iterable[object]) -> None:
    for each in warnings:
        plain_console(stderr=True).print(f"transfuzz: warning: {each}")
