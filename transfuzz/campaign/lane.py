"""A process that draws, models and judges for itself, with workers of its own.

python -m transfuzz.campaign.lane CONNECTION CACHE_FOLDER
"""

import contextlib
import gc
import shutil
import signal
import sys
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from transfuzz.campaign.messages import (
    Broke,
    Identified,
    Improved,
    Investigated,
    Message,
    Orders,
    Request,
    Targets,
)
from transfuzz.campaign.searching import Search
from transfuzz.corpus.change import change_since, changed_lines
from transfuzz.errors import UserError
from transfuzz.execution.callees import describe_all
from transfuzz.execution.cases import OLDEST
from transfuzz.execution.runner import Runner
from transfuzz.known.acceptance import Acceptance, why_stale
from transfuzz.known.cures import KnownBugs, Naming
from transfuzz.known.header import load_all
from transfuzz.triage.base import Base
from transfuzz.triage.failure_filter import NO_FILTER
from transfuzz.triage.finding import Case
from transfuzz.triage.investigate import investigate
from transfuzz.versions import parse_version


class _Lane:
    def __init__(self, runner: Runner, targets: Targets) -> None:
        self._runner, self._targets = runner, targets
        self._base = runner.companion(targets.base) if targets.base else None
        self._runner.base = self._base
        self._search: Search | None = None

    def answer(self, request: Request) -> Iterator[Message]:
        doing = "asking which JAX it is"
        try:
            match request:
                case None:
                    yield self._identify()
                case orders, Case() as case:
                    doing = "investigating a failure"
                    yield from self._investigate(case, self._search_for(orders))
                case orders, int(index):
                    doing = f"judging program {index}"
                    yield self._search_for(orders).judge(index)
        except UserError as error:
            yield Broke(str(error))
        except OSError as error:
            yield Broke(f"this machine cannot go on: {error}")
        except Exception as error:
            yield Broke(f"a bug in transfuzz while {doing}: {error!r}", traceback.format_exc())

    def _identify(self) -> Identified:
        identity, base = self._runner.identify(), self._base.identify() if self._base else None
        targets = self._targets
        for each in filter(None, [identity, base if targets.sweep else None]):
            if (targets.ops or targets.sweep) and parse_version(each.jax) < parse_version(OLDEST):
                what = "sweep" if targets.sweep else "--op"
                raise UserError(f"{what} needs JAX {OLDEST} or later, and this is {each.jax}")
        change = change_since(base.home, self._runner) if base else ()
        public = self._base.look_up(public_names=True)["names"] if self._base and not targets.sweep else []
        lost = self._runner.look_up(lacking=public)["names"] if public else []
        stale = {each: why for each in targets.accepted if (why := why_stale(each, self._runner))}
        callees = describe_all(targets.jax, targets.ops, targets.home)
        return Identified(identity, base, callees, change, tuple(lost), stale)

    def _search_for(self, orders: Orders) -> Search:
        """The orders are the same all through a campaign."""
        if self._search is None:
            runner, failure_filter = self._runner, NO_FILTER
            runner.identity = orders.identity
            if self._base:
                self._base.identity = orders.base
                failure_filter = Naming(Base(runner), load_all(), runner)
            elif not orders.ignore_known:
                failure_filter = KnownBugs(load_all(), runner, orders.identity)
            changed = frozenset(changed_lines(orders.change))
            self._search = Search(
                orders, runner, Acceptance(failure_filter, orders.accepted, runner, changed)
            )
        return self._search

    def _investigate(self, case: Case, search: Search) -> Iterator[Message]:
        latest = None
        for latest in investigate(case, self._runner, search.failure_filter, search.locator):
            yield Improved(latest)
        yield Investigated(latest)


def _work(connection: Connection, cache: Path) -> None:
    """Answers requests, each message with the CPU time so far, until it is terminated or left alone."""
    targets, limits = connection.recv()
    with Runner(targets.jax, limits.timeout, limits.memory, cache=cache) as runner:
        lane = _Lane(runner, targets)
        while True:
            for message in lane.answer(connection.recv()):
                connection.send((message, runner.cpu_seconds()))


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
        gc.freeze()  # or Python would go through all that was imported as it ends
