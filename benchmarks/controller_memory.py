"""The controller's memory over 20,000 programs, in the time of 150.

python benchmarks/controller_memory.py --out DIR [any other option of `transfuzz run`]

The campaign is real, and so is the first triage of each failure. But each later program gets a copy of the
answer to one of the first 150, so no failure is of a new kind. `test_triage.py` has the case that they are.
"""

import pickle
import sys
from collections.abc import Iterator
from dataclasses import replace
from unittest import mock

import psutil

from transfuzz.campaign.lanes import Event, Job
from transfuzz.campaign.local import ThisMachine
from transfuzz.campaign.messages import Investigated, Judged
from transfuzz.cli import campaign_setup, main

REAL, PROGRAMS, STEP = 150, 20_000, 2_000
answers: dict[int, bytes] = {}  # by a program's index, or a failure's fingerprint
copies: list[Event] = []


def key(job: Job) -> int:
    return job % REAL if isinstance(job, int) else job.case.fingerprint


class Repeating(ThisMachine):
    @property
    def has_room(self) -> bool:
        return super().has_room and not copies

    @property
    def is_idle(self) -> bool:
        return super().is_idle and not copies

    def start(self, job: Job) -> None:
        if (answer := answers.get(key(job))) is None:
            super().start(job)
            return
        message, seconds = pickle.loads(answer)
        copies.append(Event(job, replace(message, index=job) if isinstance(job, int) else message, seconds))
        if isinstance(job, int) and (job + 1) % STEP == 0:
            print(f"{job + 1} programs: {psutil.Process().memory_info().rss / 1e6:.1f} MB", flush=True)

    def events(self, seconds: float) -> Iterator[Event]:
        if copies:
            yield copies.pop()
            return
        for event in super().events(seconds):
            if isinstance(event.message, Judged | Investigated):
                answers[key(event.job)] = pickle.dumps((event.message, event.cpu_seconds))
            yield event


if __name__ == "__main__":
    sys.argv[1:1] = ["run", f"--programs={PROGRAMS}", "--workers=1", "--fast", "--blind"]
    with mock.patch.object(campaign_setup, "ThisMachine", Repeating):
        main.main()
