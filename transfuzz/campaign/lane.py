"""A process that draws, models and judges for itself, with workers of its own.

python -m transfuzz.campaign.lane CONNECTION CACHE_FOLDER
"""

import contextlib
import shutil
import signal
import sys
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from transfuzz.campaign.drawing import draw_program
from transfuzz.campaign.messages import (
    Broke,
    Identified,
    Improved,
    Investigated,
    Judged,
    Message,
    Orders,
    Request,
)
from transfuzz.errors import UserError
from transfuzz.oracle.examine import examine
from transfuzz.oracle.verdict import Failure
from transfuzz.program.anatomy import fingerprint
from transfuzz.program.coverage import coverage
from transfuzz.targets.runner import Runner
from transfuzz.triage.finding import Case
from transfuzz.triage.investigate import investigate


def _work(connection: Connection, cache: Path) -> None:
    """Answers requests, each message with the CPU time so far, until it is terminated or left alone."""
    target, limits = connection.recv()
    with Runner(target, limits.timeout, limits.memory, cache=cache) as runner:
        while True:
            for message in _answer(connection.recv(), runner):
                connection.send((message, runner.cpu_seconds()))


def _answer(request: Request, runner: Runner) -> Iterator[Message]:
    doing = "asking which JAX it is"
    try:
        match request:
            case None:
                yield Identified(runner.identify())
            case orders, Case() as case:
                doing, runner.identity = "investigating a failure", orders.identity
                yield from _investigate(case, runner)
            case orders, int(index):
                doing, runner.identity = f"judging program {index}", orders.identity
                yield _judge(index, orders, runner)
    except UserError as error:
        yield Broke(str(error))
    except OSError as error:
        yield Broke(f"this machine cannot go on: {error}")
    except Exception as error:
        yield Broke(f"a bug in transfuzz while {doing}: {error!r}", traceback.format_exc())


def _investigate(case: Case, runner: Runner) -> Iterator[Message]:
    latest = case
    for latest in investigate(case, runner):
        yield Improved(latest)
    yield Investigated(latest)


def _judge(index: int, orders: Orders, runner: Runner) -> Judged:
    program = draw_program(orders.seed, index, orders.language)
    judged, verdict = examine(program, runner, fast=orders.fast)
    found = Case(judged, verdict, runner.history(program.x64)) if isinstance(verdict, Failure) else verdict
    return Judged(index, fingerprint(program), coverage(program), found)


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one must not cut the cleaning up short
    sys.exit()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, _leave)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with contextlib.suppress(EOFError, ConnectionError):
            _work(Connection(int(sys.argv[1])), Path(sys.argv[2]))
    finally:
        shutil.rmtree(sys.argv[2], ignore_errors=True)  # a controller that was killed cannot
