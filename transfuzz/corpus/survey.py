"""Measures what generated programs and the catalogue's functions reach in one JAX."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from transfuzz.corpus.store import Entry
from transfuzz.errors import UserError
from transfuzz.execution.recording import Reached, Recording
from transfuzz.execution.runner import Runner
from transfuzz.execution.target import Target
from transfuzz.language import Language
from transfuzz.oracle.examine import Examiner
from transfuzz.oracle.verdict import Passed
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.render import Source
from transfuzz.program.syntax import Program
from transfuzz.strategies.drawing import draw_recorded
from transfuzz.sweep.examine import lower_contexts

_TIMEOUT = 30


@contextmanager
def recording_runner(target: Target) -> Iterator[Runner]:
    with (
        TemporaryDirectory(prefix="transfuzz-") as cache,
        Runner(target, _TIMEOUT, cache=Path(cache)) as runner,
    ):
        runner.recording = Recording()
        yield runner


def require_lines(runner: Runner) -> None:
    if not runner.identify().tells_lines:
        raise UserError("recording lines takes Python 3.12 or later; try --jax latest")


def of_program(program: Program, runner: Runner) -> Reached | None:
    """None unless it passes."""
    assert runner.recording
    runner.recording.start_again()
    _, verdict = Examiner(runner, fast=True).examine(program)
    return runner.recording.take() if isinstance(verdict, Passed) else None


def of_function(name: str, runner: Runner) -> Reached:
    assert runner.recording
    runner.recording.start_again()
    lower_contexts(name, runner)
    return runner.recording.take()


def of_script(text: str, runner: Runner) -> Reached:
    """In a worker, which has its devices already. A crash leaves nothing."""
    with runner.afresh() as fresh:
        fresh.recording = Recording()
        fresh.run(Source(re.sub(r".*jax_num_cpu_devices.*", "", text), False, {}), AS_WRITTEN)
        return fresh.recording.take()


def entry(seed: int, index: int, language: Language, runner: Runner) -> Entry | None:
    program, choices = draw_recorded(seed, index, language)
    start = runner.cpu_seconds()
    if not (reached := of_program(program, runner)):
        return None
    seconds = runner.cpu_seconds() - start
    return Entry.of(program, choices, language.features, seconds, frozenset(reached.values()))
