"""A process that draws, models and judges for itself, with workers of its own."""

import os
import signal
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection

from transfuzz.campaign.drawing import draw_program
from transfuzz.errors import UserError
from transfuzz.oracle.judge import judge
from transfuzz.oracle.verdict import Failure, Inconclusive, Passed
from transfuzz.program.anatomy import fingerprint
from transfuzz.targets.runner import Runner
from transfuzz.targets.target import Target
from transfuzz.triage.finding import Case
from transfuzz.triage.investigate import investigate

Task = int | Case  # the index of a program to judge, or a failure to investigate


@dataclass(frozen=True)
class Judged:
    index: int
    fingerprint: int
    verdict: Passed | Inconclusive | Case


@dataclass(frozen=True)
class Improved:
    case: Case


@dataclass(frozen=True)
class Investigated:
    pass


@dataclass(frozen=True)
class Broke:
    """The lane cannot go on, and JAX's handling of a program is not the reason."""

    message: str
    traceback: str = ""


Message = Judged | Improved | Investigated | Broke


def cpu_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    return sum(os.times()[:4])


def work(connection: Connection, target: Target, timeout: float, seed: int) -> None:
    """Answers tasks, each message with the CPU time so far, until it is terminated or left alone."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Runner(target, timeout, cached=True) as runner:
        try:
            while True:
                for message in _perform(connection.recv(), runner, seed):
                    connection.send((message, cpu_seconds() + runner.cpu_seconds()))
        except (EOFError, ConnectionError):
            return


def _perform(task: Task, runner: Runner, seed: int) -> Iterator[Message]:
    try:
        if isinstance(task, Case):
            yield from map(Improved, investigate(task, runner))
            yield Investigated()
        else:
            program = draw_program(seed, task)
            verdict = judge(program, runner)
            if isinstance(verdict, Failure):
                yield Judged(task, fingerprint(program), Case(program, verdict, runner.history(program.x64)))
            else:
                yield Judged(task, fingerprint(program), verdict)
    except UserError as error:
        yield Broke(str(error))
    except Exception as error:
        doing = "investigating a failure" if isinstance(task, Case) else f"judging program {task}"
        yield Broke(f"a bug in transfuzz while {doing}: {error!r}", traceback.format_exc())
