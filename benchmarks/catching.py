"""What the benchmarks of broken JAXes share: a campaign that ends at its first catch, and their scores."""

import argparse
import json
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from transfuzz.cli.choice import Choice
from transfuzz.environments.git import Git
from transfuzz.execution.scripts.endings import Failed, Passed
from transfuzz.execution.scripts.runnable import Script
from transfuzz.execution.scripts.spawn import Watch
from transfuzz.execution.target import Target
from transfuzz.files import write_text

Row = dict[str, Any]


def arguments(doc: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, help="it goes on with what this folder has")
    parser.add_argument("--only", action="append", default=[], help="run those whose name starts so")
    parser.add_argument("--seconds", type=float, default=120, help="of CPU time, for each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("flags", nargs="*", help="after --, for `transfuzz run`")
    return parser


def _target(jax: Path | str) -> Target:
    choice = Choice((str(jax),))
    return choice.target(choice.version())


def first_catch(broken: Path, sound: Path | str, folder: Path, seconds: float, flags: Sequence[str]) -> Row:
    """A finding is a catch if it is new, was first seen in time, and its repro fails on `broken` alone."""
    targets, verdicts = (_target(broken), _target(sound)), {}

    def is_catch(finding: Row) -> bool:
        if finding["id"] not in verdicts:
            script = Script(folder / finding["repro"], standalone=True)
            verdicts[finding["id"]] = [type(script.run(each, Watch(120))) for each in targets] == [
                Failed,
                Passed,
            ]
        return verdicts[finding["id"]]

    def catches(summary: Row) -> list[Row]:
        new = (f for f in summary["findings"] if not f["known"] and f["first_seen_cpu_seconds"] <= seconds)
        return sorted(filter(is_catch, new), key=lambda finding: finding["first_seen_cpu_seconds"])

    def is_over(summary: Row) -> bool:
        in_time = (f for f in summary["pending"] if int(f["file"].partition("-")[0]) < reached)
        return bool(catches(summary)) or (summary["cpu_seconds"] >= seconds and not any(in_time))

    command = [sys.executable, "-m", "transfuzz", "--no-settings", "run", f"--jax={broken}", "--workers=1"]
    command += [
        "--resume",
        f"--out={folder}",
        *([] if any("--programs" in f for f in flags) else ["--time=1d"]),
    ]
    reached = 0  # programs, by the end of the time
    with subprocess.Popen(
        [*command, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as run:
        while run.poll() is None:
            time.sleep(1)
            if summary := _summary(folder):
                reached = summary["programs"] if summary["cpu_seconds"] < seconds or not reached else reached
                if is_over(summary):
                    run.send_signal(signal.SIGINT)
                    break
        log = run.communicate()[1]
    if run.returncode not in (0, 1) and not (_summary(folder) or {}).get("programs"):
        sys.exit(f"the campaign in {folder} broke:\n{log}")
    summary = _summary(folder)
    row = {"programs": summary["programs"], "status": run.returncode, "jaxlib": summary["jaxlib"]}
    row["traced_calls"], row["cpu_seconds"] = summary["traced_calls"], summary["cpu_seconds"]
    row["filed_as_known"] = [f["known"] for f in summary["findings"] if f["known"] and is_catch(f)]
    row["incomparable"] = sum(finding["count"] for finding in summary["incomparable"])
    for finding in catches(summary)[:1]:
        row |= {"seconds": finding["first_seen_cpu_seconds"], "index": finding["first_seen_program"]}
        row |= {"headline": finding["headline"], "suspects": finding["suspects"]}
    row["changed_lines"] = summary["changed_lines"]
    return row


def between(repo: Path, broken: str, sound: str, folder: Path, seconds: float, flags: Sequence[str]) -> Row:
    """Of one commit against another."""
    trees = {folder / "broken": broken, folder / "sound": sound}
    for tree, commit in trees.items():
        tree.mkdir(parents=True, exist_ok=True)
        Git(repo).export(commit, tree)
    change, base = trees
    row = first_catch(change, base, folder / "results", seconds, [f"--against={base}", *flags])
    for tree in trees:
        shutil.rmtree(tree)
    return row


def _summary(folder: Path) -> Any:
    file = folder / "summary.json"
    return json.loads(file.read_text()) if file.exists() else None


def remembered(file: Path, measure: Callable[[], Row]) -> Row:
    if not file.exists():
        write_text(file, json.dumps(measure()))
    return json.loads(file.read_text())


def cell(row: Row) -> str:
    return f"{row['seconds']:.0f}" if "seconds" in row else "missed"


def score(rows: Iterable[Row]) -> str:
    rows = list(rows)
    times = [row["seconds"] for row in rows if "seconds" in row]
    median = f", after {statistics.median(times):.0f} CPU seconds at the median" if times else ""
    return f"{len(times)} of {len(rows)} caught{median}"
