"""How many reported bugs the fuzzer finds again unaided, and how soon.

python benchmarks/known_bugs.py --out DIR [--only MODE-RELEASE-SEED]... [--no-fuzzing]

It runs the campaigns of `known_bugs.toml` with `--ignore-known`, on one worker, and goes on with those
that DIR already has. A shrunk finding is a bug only if it fits a pattern of the bug's regression file,
which names the cause, and its repro fails and passes as that file does at each end of the bug's ranges.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.version import Version

from transfuzz.bisection.bench import Bench, Trial
from transfuzz.cli.choice import Choice
from transfuzz.execution.scripts.endings import Failed, Skipped
from transfuzz.execution.scripts.runnable import Script
from transfuzz.execution.target import Identity
from transfuzz.known.header import load_all
from transfuzz.known.regression import Regression
from transfuzz.results import reading, records
from transfuzz.results.recording import folder_of

PLAN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
CHOICE = Choice((), None)


@dataclass(frozen=True)
class Campaign:
    mode: str
    release: str
    seed: int
    minutes: float

    def __str__(self) -> str:
        return f"{self.mode}-{self.release}-{self.seed}"


@dataclass(frozen=True)
class Match:
    campaign: Campaign
    seconds: float  # of CPU time, up to its first sighting
    repro: Path


MODES = {"default": [], "fast": ["--fast", "--blind"], "full": ["--no-fast", "--blind"]}
CAMPAIGNS = [
    Campaign(mode, release, int(seed), minutes)
    for mode in MODES
    for release, budgets in PLAN[mode].items()
    for seed, minutes in budgets.items()
]


def fuzz(campaign: Campaign, folder: Path) -> None:
    command = [sys.executable, "-m", "transfuzz", "run", "--ignore-known", "--workers=1", "--resume"]
    command += [*MODES[campaign.mode], f"--jax={campaign.release}", f"--seed={campaign.seed}"]
    command += [f"--time={campaign.minutes}m", f"--out={folder}"]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode > 1:
        sys.exit(f"the campaign in {folder} broke")


@cache
def releases() -> list[Version]:
    return CHOICE.catalog.releases(yanked=True)


def ends(bug: Regression) -> list[Version]:
    """The first and the last release of each stretch that fails, and their neighbours that do not."""
    measured = [v for v in releases() if bug.measured["cpu"].holds(v)]
    fails = [bug.range_of(Identity(str(version), "", "cpu")) is not None for version in measured]
    changes = [i for i in range(len(measured) - 1) if fails[i] != fails[i + 1]]
    outer = [i for i in (0, len(measured) - 1) if fails[i]]
    return [measured[i] for i in sorted({*changes, *(i + 1 for i in changes), *outer})]


def fails_on(script: Path, version: Version, memo: Path) -> bool | None:
    """None if it cannot run there."""
    known = json.loads(memo.read_text()) if memo.exists() else {}
    if (key := f"{version} {script.read_text()}") not in known:
        [ending] = Bench(CHOICE.catalog, Trial(Script(script), 120), CHOICE.extras, 1).endings([version])
        known[key] = None if isinstance(ending, Skipped) else isinstance(ending, Failed)
        memo.write_text(json.dumps(known))
    return known[key]


def is_same(bug: Regression, repro: Path, memo: Path) -> bool:
    def agree(version: Version) -> bool:
        return {fails_on(repro, version, memo), fails_on(bug.path, version, memo)} != {True, False}

    return all(map(agree, ends(bug)))


read = cache(reading.read)


def stored(out: Path) -> Iterator[tuple[Campaign, Path]]:
    return ((each, out / str(each)) for each in CAMPAIGNS if reading.holds_campaign(out / str(each)))


def matches(bug: Regression, out: Path) -> list[Match]:
    """Those that fit its patterns, soonest first."""
    found = [
        Match(campaign, each.first.cpu_seconds, folder / folder_of(each) / records.REPRO)
        for campaign, folder in stored(out)
        if bug.range_of(read(folder).identity)
        for each in read(folder).findings
        if each.case.shrunk and any(pattern.matches(each.case) for pattern in bug.patterns)
    ]
    return sorted(found, key=lambda match: match.seconds)


def soonest(bug: Regression, out: Path, wanted: Callable[[Campaign], bool]) -> Match | None:
    candidates = (match for match in matches(bug, out) if wanted(match.campaign))
    return next((match for match in candidates if is_same(bug, match.repro, out / "endings.json")), None)


def cell(bug: Regression, out: Path, best: Match | None) -> str:
    """With a time for each seed of the release on which it is found soonest."""
    if best is None:
        return "missed"
    mode, release = best.campaign.mode, best.campaign.release
    found = [
        soonest(bug, out, each.__eq__) for each in CAMPAIGNS if (each.mode, each.release) == (mode, release)
    ]
    return ", ".join(f"{each.seconds:.0f}" if each else "missed" for each in found) + f" on {release}"


def speedup(bug: Regression, out: Path) -> float | None:
    """How many times sooner `--fast` reaches it, on the seeds on which both modes do."""
    seconds = {each: match.seconds for each in CAMPAIGNS if (match := soonest(bug, out, each.__eq__))}
    ratios = [
        seconds[full] / seconds[fast]
        for full in seconds
        for fast in seconds
        if (full.mode, fast.mode, full.release, full.seed) == ("full", "fast", fast.release, fast.seed)
    ]
    return statistics.median(ratios) if ratios else None


def lines(script: Path) -> int:
    return len(script.read_text().splitlines())


def report(out: Path) -> None:
    regressions, totals, speedups = load_all(), Counter(), []
    print("| scope | bug |", *(f"CPU seconds, {mode} |" for mode in MODES))
    print("|---" * (2 + len(MODES)) + "|")
    for scope, prefixes in PLAN["bugs"].items():
        for prefix in prefixes:
            [bug] = [each for each in regressions if each.name.startswith(prefix)]
            best = {mode: soonest(bug, out, lambda each, mode=mode: each.mode == mode) for mode in MODES}
            totals.update(f"{scope}, {mode}" for mode in MODES if best[mode])
            totals[f"{scope}, either, of {len(prefixes)}"] += any(best.values())
            if scope == "transformation" and (ratio := speedup(bug, out)):
                speedups.append(ratio)
            cells = " | ".join(cell(bug, out, match) for match in best.values())
            print(f"| {scope} | `{bug.name}` | {cells} |", flush=True)
    print("", *(f"{what}: {count}" for what, count in sorted(totals.items())), sep="\n")
    print(
        f"--fast is {statistics.median(speedups or [0]):.1f} times sooner, the median of {len(speedups)} bugs"
    )
    lengths, shrinking = [], []
    for campaign, folder in stored(out):
        tally, shrunk = read(folder).tally, [each for each in read(folder).findings if each.case.shrunk]
        lengths += [lines(folder / folder_of(each) / records.REPRO) for each in shrunk]
        shrinking.append(tally.triage_cpu_seconds / max(len(shrunk), 1))
        costs = f"{tally.cpu_seconds:.0f} CPU s, {tally.triage_cpu_seconds:.0f} in triage"
        print(f"{campaign}: {tally.programs} programs, {len(shrunk)} shrunk findings, {costs}")
    print(f"median of {len(lengths)} repros: {statistics.median(lengths or [0]):g} lines")
    print(f"triage for each shrunk finding: {statistics.median(shrinking or [0]):.0f} CPU s at the median")


def main(out: Path, only: list[str], no_fuzzing: bool) -> None:
    for campaign in CAMPAIGNS:
        if not no_fuzzing and (str(campaign) in only or not only):
            fuzz(campaign, out / str(campaign))
    if not only:
        report(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", action="append", default=[], help="run this one, and report nothing")
    parser.add_argument("--no-fuzzing", action="store_true", help="report on what DIR has")
    main(**vars(parser.parse_args()))
