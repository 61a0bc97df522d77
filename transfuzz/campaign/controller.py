"""Starts the lanes, hands out tasks and collects the answers."""

import contextlib
import multiprocessing
import signal
import time
from collections.abc import Generator
from multiprocessing.connection import wait

from transfuzz.campaign import lane
from transfuzz.campaign.state import Campaign, Plan
from transfuzz.triage.finding import Finding, Sighting

_TICK_SECONDS = 0.25


class Breakdown(Exception):
    """The campaign could not go on. What it had found is still in its ledger."""

    def __init__(self, cause: lane.Broke) -> None:
        super().__init__(cause.message)
        self.traceback = cause.traceback


class _Lane:
    def __init__(self, plan: Plan) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=lane.work, args=(theirs, plan.target, plan.timeout, plan.seed))
        self.process.start()
        theirs.close()
        self.task: int | Sighting | None = None
        self.cpu_seconds = 0.0

    def assign(self, task: int | Sighting | None) -> None:
        self.task = task
        if task is not None:
            with contextlib.suppress(ConnectionError):  # it is dead, as `receive` will say
                self.connection.send(task.case if isinstance(task, Sighting) else task)

    def receive(self) -> tuple[lane.Message, float]:
        """The next message, and the CPU time that it took."""
        before = self.cpu_seconds
        try:
            message, self.cpu_seconds = self.connection.recv()
        except (EOFError, ConnectionError):
            message = lane.Broke("one of the campaign's own processes was killed")
        return message, self.cpu_seconds - before


def run(campaign: Campaign) -> Generator[Finding | None, None, None]:
    """Runs it to its end, or to Ctrl-C. Yields each finding when it changes, and None as time goes by."""
    plan = campaign.plan
    start, cpu_at_start = time.monotonic() - campaign.seconds, lane.cpu_seconds() - campaign.cpu_seconds
    lanes: list[_Lane] = []

    def interrupt(*_: object) -> None:
        campaign.interrupted = True

    # The lanes inherit this. Ctrl-C reaches them too, and it is for us to say when they stop.
    handlers = {signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN)}
    handlers[signal.SIGTERM] = signal.signal(signal.SIGTERM, interrupt)
    try:
        lanes.extend(_Lane(plan) for _ in range(min(plan.workers, plan.programs or plan.workers)))
        signal.signal(signal.SIGINT, interrupt)
        while not campaign.interrupted and not (plan.seconds and campaign.seconds >= plan.seconds):
            for idle in (each for each in lanes if each.task is None):
                idle.assign(campaign.next_task())
            busy = [each for each in lanes if each.task is not None]
            if not busy:
                break
            ready = wait([each.connection for each in busy], _TICK_SECONDS)
            campaign.seconds = time.monotonic() - start
            for each in (each for each in busy if each.connection in ready):
                message, spent = each.receive()
                campaign.cpu_seconds = lane.cpu_seconds() - cpu_at_start + sum(o.cpu_seconds for o in lanes)
                yield _collect(campaign, each, message, spent)
            yield None
    finally:
        for each in lanes:
            each.process.terminate()
            each.connection.close()
        for each in lanes:
            each.process.join()
        campaign.ledger.close()
        campaign.seconds, campaign.cpu_seconds = time.monotonic() - start, lane.cpu_seconds() - cpu_at_start
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _collect(campaign: Campaign, sender: _Lane, message: lane.Message, spent: float) -> Finding | None:
    task = sender.task
    if isinstance(message, lane.Broke):
        raise Breakdown(message)
    if isinstance(message, lane.Judged):
        sender.task = None
        campaign.record(message)
        return None
    assert isinstance(task, Sighting)
    campaign.triage_cpu_seconds += spent
    if isinstance(message, lane.Improved):
        campaign.ledger.update(task, message.case)
        return None
    sender.task = None
    return campaign.ledger.conclude(task)
