"""The controller's memory over 20,000 programs, in the time of 250.

python benchmarks/controller_memory.py --out DIR [any other option of `transfuzz run`]

The campaign is real, and so is its triage. But each program after the first 250 gets a copy of the answer to
one of those, so no failure is of a new kind. `test_triage.py` shows what happens when they keep coming.
"""

import pickle
import sys
from collections.abc import Iterator
from dataclasses import replace
from unittest import mock

import psutil

from transfuzz.campaign.lanes import Event, Job
from transfuzz.campaign.local import ThisMachine
from transfuzz.campaign.messages import Judged
from transfuzz.cli import main, sitting

REAL, PROGRAMS, STEP = 250, 20_000, 2_000
answers: list[bytes] = []
copies: list[Event] = []


class Repeating(ThisMachine):
    @property
    def has_room(self) -> bool:
        return super().has_room and not copies

    @property
    def is_idle(self) -> bool:
        return super().is_idle and not copies

    def start(self, job: Job) -> None:
        if not isinstance(job, int) or len(answers) < REAL:
            super().start(job)
            return
        _, judged, seconds = pickle.loads(answers[job % REAL])
        copies.append(Event(job, replace(judged, index=job), seconds))
        if (job + 1) % STEP == 0:
            print(f"{job + 1} programs: {psutil.Process().memory_info().rss / 1e6:.1f} MB", flush=True)

    def events(self, seconds: float) -> Iterator[Event]:
        if copies:
            yield copies.pop()
            return
        for event in super().events(seconds):
            if isinstance(event.message, Judged):
                answers.append(pickle.dumps(event))
            yield event


if __name__ == "__main__":
    sys.argv[1:1] = ["run", f"--programs={PROGRAMS}", "--workers=1", "--fast"]
    with mock.patch.object(sitting, "ThisMachine", Repeating):
        main.main()
