"""The CPU time of the same programs in the plain pipeline, `run`, `run --fast` and the floor.

python benchmarks/speed.py --out DIR [--jax latest] [--programs 500] [--seed 0] [--only PIPELINE]...

The plain pipeline is one process that runs each program as written, under `disable_jit` and as Python loops,
with JAX's defaults. The floor traces each once. Neither is charged for drawing, and neither judges anything.
Started again with the same DIR, it measures what is left.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from transfuzz.cli.choice import Choice
from transfuzz.constructs.jit import under_jit
from transfuzz.execution.identify import identify
from transfuzz.language import Language
from transfuzz.oracle.references import executions
from transfuzz.program.executions import TRACED, with_imports
from transfuzz.program.render import render
from transfuzz.program.syntax import Program
from transfuzz.strategies.drawing import draw_program

SAMPLE_SECONDS = 0.5
REPLAY = Path(__file__).with_name("replay.py")
RUN = [sys.executable, "-m", "transfuzz", "run"]
STARTS = 9

Figures = dict[str, float]


def plain(program: Program) -> list[str]:
    return [execution.of(render(program)) for execution in executions(program)]


def floor(program: Program) -> list[str]:
    return [TRACED.of(render(staged))] if (staged := under_jit(program)) else []


def cpu_of_children() -> float:
    return sum(os.times()[2:4])


def in_one_process(scripts: Callable[[Program], list[str]], given: argparse.Namespace, _: Path) -> Figures:
    """If it dies, as it does once it has too many executables, another goes on."""
    choice = Choice((given.jax,), None)
    target = choice.target(choice.version())
    language = Language(identify(target).features)
    programs = [draw_program(given.seed, index, language) for index in range(given.programs)]
    left = [(with_imports(text), program.x64) for program in programs for text in scripts(program)]
    before, processes = cpu_of_children(), 0
    while left:
        command = [target.python, REPLAY]
        ended = subprocess.run(command, input=json.dumps(left), capture_output=True, text=True)
        started = ended.stdout.splitlines().count("started")
        assert started, ended.stderr
        left, processes = left[started:], processes + 1
    return {"cpu_seconds": cpu_of_children() - before, "processes": processes}


def campaign(flags: list[str], given: argparse.Namespace, folder: Path) -> Figures:
    folder = folder.with_name(f"{folder.name}-{time.time():.0f}")  # a resumed one would be charged less
    which = f"--jax={given.jax}", f"--seed={given.seed}", f"--programs={given.programs}", f"--out={folder}"
    before, start = cpu_of_children(), time.monotonic()
    controller = psutil.Popen([*RUN, *which, *flags])
    own: dict[int, float] = {}  # the CPU time of the controller and of each lane, without their children
    largest = 0
    while controller.poll() is None:
        with contextlib.suppress(psutil.Error):
            for process in [controller, *controller.children(recursive=True)]:
                if process == controller or "transfuzz.campaign.lane" in process.cmdline():
                    own[process.pid] = sum(process.cpu_times()[:2])
                largest = max(largest, process.memory_info().rss)
        time.sleep(SAMPLE_SECONDS)
    summary = json.loads((folder / "summary.json").read_text())
    return {
        "cpu_seconds": cpu_of_children() - before,
        "seconds": time.monotonic() - start,
        "in_triage": summary["triage_cpu_seconds"],
        "in_the_controller": own.pop(controller.pid),
        "in_the_lanes": sum(own.values()),
        "shortened_programs": summary["shortened"],
        "largest_process_mb": largest / 1e6,
    }


def first_program(given: argparse.Namespace, folder: Path) -> Figures:
    """From the start of the command to its end, for one program each of several seeds."""
    times = []
    for seed in range(given.seed, given.seed + STARTS):
        which = f"--jax={given.jax}", f"--seed={seed}", f"--out={folder}-{time.time():.0f}"
        start = time.monotonic()
        subprocess.run([*RUN, *which, "--programs=1"], stdout=subprocess.DEVNULL)
        times.append(time.monotonic() - start)
    return {"median_seconds": statistics.median(times), "most_seconds": max(times)}


PIPELINES = {
    "plain": partial(in_one_process, plain),
    "run": partial(campaign, ["--workers=1", "--blind", "--no-fast"]),
    "fast": partial(campaign, ["--workers=1", "--blind", "--fast"]),
    "fast-on-two": partial(campaign, ["--workers=2", "--blind", "--fast"]),
    "floor": partial(in_one_process, floor),
    "first-program": first_program,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--jax", default="latest")
    parser.add_argument("--programs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", choices=PIPELINES)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    for name in given.only or PIPELINES:
        if not (file := given.out / f"{name}.json").exists():
            file.write_text(json.dumps(PIPELINES[name](given, given.out / name)))
        print(
            name, *(f"{key}={value:.1f}" for key, value in json.loads(file.read_text()).items()), flush=True
        )


if __name__ == "__main__":
    main()
