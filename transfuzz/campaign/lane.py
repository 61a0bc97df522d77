"""A process that draws, models and judges for itself, with workers of its own.

python -m transfuzz.campaign.lane CONNECTION SCRATCH_FOLDER
"""

import contextlib
import shutil
import signal
import sys
import tempfile
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection

from transfuzz.campaign.drawing import draw_program
from transfuzz.campaign.messages import Broke, Improved, Investigated, Judged, Message, Orders, Task
from transfuzz.errors import UserError
from transfuzz.oracle.examine import examine
from transfuzz.oracle.verdict import Failure
from transfuzz.program.anatomy import fingerprint
from transfuzz.program.coverage import coverage
from transfuzz.targets.runner import Runner
from transfuzz.triage.finding import Case
from transfuzz.triage.investigate import investigate


def _work(connection: Connection) -> None:
    """Answers tasks, each message with the CPU time so far, until it is terminated or left alone."""
    target, orders = connection.recv()
    with Runner(target, orders.timeout, orders.memory, frugal=True, identity=orders.identity) as runner:
        while True:
            for message in _perform(connection.recv(), runner, orders):
                connection.send((message, runner.cpu_seconds()))


def _perform(task: Task, runner: Runner, orders: Orders) -> Iterator[Message]:
    try:
        if isinstance(task, Case):
            case = task
            for case in investigate(task, runner):
                yield Improved(case)
            yield Investigated(case)
        else:
            program = draw_program(orders.seed, task, orders.language)
            judged, verdict = examine(program, runner, fast=orders.fast)
            found = (
                Case(judged, verdict, runner.history(program.x64))
                if isinstance(verdict, Failure)
                else verdict
            )
            yield Judged(task, fingerprint(program), coverage(program), found)
    except UserError as error:
        yield Broke(str(error))
    except OSError as error:
        yield Broke(f"this machine cannot go on: {error}")
    except Exception as error:
        doing = "investigating a failure" if isinstance(task, Case) else f"judging program {task}"
        yield Broke(f"a bug in transfuzz while {doing}: {error!r}", traceback.format_exc())


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second one must not cut the cleaning up short
    sys.exit()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, _leave)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tempfile.tempdir = scratch = sys.argv[2]
    try:
        with contextlib.suppress(EOFError, ConnectionError):
            _work(Connection(int(sys.argv[1])))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
