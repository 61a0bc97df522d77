"""A campaign that is maltreated throughout, against undisturbed shards over the same programs.

    python benchmarks/endurance.py --out DIR --minutes 60 -- --jax 0.2.25 --ignore-known --seed 1

What follows `--` goes to each `transfuzz run`. Started again with the same DIR, it goes on.
"""

import argparse
import contextlib
import json
import random
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil

from transfuzz.anatomy import fingerprint
from transfuzz.cli.choice import Choice
from transfuzz.execution.identify import identify
from transfuzz.language import Language
from transfuzz.results.reading import read
from transfuzz.strategies.drawing import draw_program

TRANSFUZZ = [sys.executable, "-m", "transfuzz"]
STARTS, SHARDS = 4, 2
SAMPLE_SECONDS = 2
KILL_CHANCE = 0.15  # at each sample


def summary(folder: Path) -> dict[str, Any]:
    file = folder / "summary.json"
    return json.loads(file.read_text()) if file.exists() else {"seconds": 0, "findings": []}


def role(process: psutil.Process) -> str:
    return "lane" if "transfuzz.campaign.lane" in process.cmdline() else "worker"


def maltreat(folder: Path, seconds: float, options: list[str], log: Path) -> None:
    def note(**facts: object) -> None:
        with log.open("a") as file:
            print(json.dumps(facts), file=file)

    while (start := summary(folder)["seconds"]) < seconds:
        restarts = int((start + 10) / seconds * STARTS)
        until = (restarts + 1) * seconds / STARTS if restarts < STARTS - 1 else float("inf")
        command = [*TRANSFUZZ, "run", "--resume", f"--out={folder}", f"--time={seconds}", *options]
        controller, clock = psutil.Popen(command), time.monotonic() - start
        while controller.poll() is None and time.monotonic() - clock < until:
            time.sleep(SAMPLE_SECONDS)
            with contextlib.suppress(psutil.Error):
                children, now = controller.children(recursive=True), time.monotonic() - clock
                for name, process in [("controller", controller), *((role(each), each) for each in children)]:
                    note(at=now, restarts=restarts, role=name, rss=process.memory_info().rss)
                if children and random.random() < KILL_CHANCE:
                    name = role(victim := random.choice(children))
                    victim.kill()
                    note(at=now, killed=name)
        if controller.poll() is None:
            children = controller.children(recursive=True)
            controller.kill()
            _, left = psutil.wait_procs(children, timeout=3)
            survivors = sum(each.status() != psutil.STATUS_ZOMBIE for each in left)
            counts = {each["id"]: each["count"] for each in summary(folder)["findings"]}
            note(killed="controller", survivors=survivors, counts=counts)
        assert controller.wait() != 2, "the campaign broke down"


def transfuzz(*arguments: object) -> None:
    assert subprocess.run([*TRANSFUZZ, *map(str, arguments)]).returncode in (0, 1)


def memory(notes: list[dict[str, Any]]) -> dict[str, list[int]]:
    """In MB, the median for each eighth of the campaign, and then the peak."""
    end, result = max(note.get("at", 0) for note in notes), {}
    for name in ("controller", "lane", "worker"):
        own = [note for note in notes if note.get("role") == name]
        eighths = [[note["rss"] for note in own if int(note["at"] / (end + 1) * 8) == i] for i in range(8)]
        result[name] = [
            round(size / 1e6) for size in (*map(statistics.median, eighths), max(map(max, eighths)))
        ]
    return result


def compare(one: Path, other: Path) -> dict[str, Any]:
    ours, theirs = read(one).findings, read(other).findings
    return {
        "findings": [len(ours), len(theirs)],
        "failing_programs": [sum(each.count for each in side) for side in (ours, theirs)],
        "same_id": len({each.id for each in ours} & {each.id for each in theirs}),
        "same_id_and_count": len({(e.id, e.count) for e in ours} & {(e.id, e.count) for e in theirs}),
        "without_a_duplicate_on_the_other_side": [
            [each.id for each in side if not any(each.case.duplicates(o.case) for o in opposite)]
            for side, opposite in ((ours, theirs), (theirs, ours))
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("options", nargs="*")
    arguments = parser.parse_args()
    out, options = arguments.out, arguments.options
    battered, merged, log = out / "battered", out / "merged", out / "log.jsonl"
    out.mkdir(parents=True, exist_ok=True)

    maltreat(battered, arguments.minutes * 60, options, log)
    [run] = summary(battered)["runs"]
    same = [*options, f"--seed={run['seed']}", f"--programs={run['started']}", "--resume"]
    transfuzz("run", *same, "--out", battered)  # sees what was under way to its end
    for number in range(1, SHARDS + 1):
        transfuzz("run", *same, "--out", out / "shards" / str(number), f"--shard={number}/{SHARDS}")
    if not merged.exists():
        transfuzz("merge", out / "shards", "--out", merged)

    notes, final = [json.loads(line) for line in log.read_text().splitlines()], summary(battered)
    counts = {each["id"]: each["count"] for each in final["findings"]}
    choice = Choice(tuple(final["options"]["jax"]), final["options"]["python"])
    language = Language(identify(choice.target(choice.version())).features)
    drawn = sum(fingerprint(draw_program(run["seed"], i, language)) for i in range(run["started"])) % 2**64
    result = {
        "programs": final["programs"],
        "each_judged_once": {final["programs_fingerprint"], summary(merged)["programs_fingerprint"]}
        == {f"{drawn:016x}"},
        "inconclusive": [final["inconclusive_reasons"], summary(merged)["inconclusive_reasons"]],
        "killed": Counter(note["killed"] for note in notes if "killed" in note),
        "outlived_their_controller": sum(note.get("survivors", 0) for note in notes),
        "lost_over_a_kill": [
            name
            for note in notes
            for name, count in note.get("counts", {}).items()
            if counts.get(name, 0) < count
        ],
        "memory": memory(notes),
        "against_merged_shards": compare(battered, merged),
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
