"""Hands out jobs, collects the answers and keeps the clock."""

import signal
import time
from collections.abc import Generator

from transfuzz.campaign.lanes import Lanes
from transfuzz.campaign.messages import Broke, Lost
from transfuzz.campaign.scheduler import Campaign
from transfuzz.errors import UserError
from transfuzz.triage.finding import Finding

_TICK_SECONDS = 0.25
_LOST_IN_A_ROW = 5  # jobs, after which it is not the jobs that kill the lanes


class Breakdown(UserError):
    """The campaign could not go on. What it had found is still in its state."""

    def __init__(self, cause: Broke) -> None:
        super().__init__(cause.message)
        self.traceback = cause.traceback


def run(campaign: Campaign, lanes: Lanes) -> Generator[Finding | None, None, None]:
    """Runs it to its end, or to Ctrl-C. Yields each finding when it changes, and None as time goes by."""
    state, tally = campaign.state, campaign.tally
    start, own_cpu, lost = time.monotonic() - tally.seconds, time.process_time(), 0

    def interrupt(*_: object) -> None:
        state.interrupted = True

    handlers = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        while not state.interrupted and not campaign.must_stop:
            while lanes.has_room and (job := campaign.next_job()) is not None:
                lanes.start(job)
            if lanes.is_idle and not campaign.is_searching and not campaign.ledger.has_work:
                break
            for event in lanes.events(_TICK_SECONDS):
                tally.seconds = time.monotonic() - start
                if isinstance(event.message, Broke):
                    raise Breakdown(event.message)
                if event.message:
                    lost = lost + 1 if isinstance(event.message, Lost) else 0
                if lost == _LOST_IN_A_ROW:
                    raise Breakdown(Broke("the campaign's own processes die whatever they are given"))
                yield campaign.record(event)
            tally.seconds, now = time.monotonic() - start, time.process_time()
            tally.cpu_seconds, own_cpu = tally.cpu_seconds + now - own_cpu, now
            yield None
        campaign.share.finished = not state.interrupted
    finally:
        tally.cpu_seconds += lanes.stop()
        tally.seconds = time.monotonic() - start
        for number, handler in handlers.items():
            signal.signal(number, handler)
