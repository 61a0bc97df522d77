"""Shows how far `check` has got, on standard error."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Self

from rich.live import Live

from transfuzz.checking.results import Report
from transfuzz.report.console import plain_console
from transfuzz.spelling import counted

_LOG_SECONDS = 10  # between lines, where there is no terminal to redraw


class CheckProgress:
    def __init__(self, reports: Sequence[Report]) -> None:
        """The reports grow in other threads."""
        self._reports, self._console, self._ended = reports, plain_console(stderr=True), threading.Event()
        self._live = Live(
            console=self._console, get_renderable=self._line, transient=True, redirect_stdout=False
        )

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        else:
            threading.Thread(target=self._log, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        self._live.stop()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self._live.stop()
        yield
        if self._console.is_terminal:
            self._live.start()

    def _log(self) -> None:
        while not self._ended.wait(_LOG_SECONDS):
            self._console.print(self._line())

    def _line(self) -> str:
        running = [each for each in self._reports if each.unreached]
        done, faults = (
            sum(len(getattr(each, name)) for each in self._reports) for name in ("results", "faults")
        )
        now = "".join(f"; {each.unreached} to go for {each.function}" for each in running[-2:])
        return f"{counted(done, 'check')}, {counted(faults, 'fault')}{now}"
