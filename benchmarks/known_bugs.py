"""How many reported bugs the fuzzer finds again unaided, and how soon.

python benchmarks/known_bugs.py --out DIR [--only RELEASE]... [--no-fuzzing]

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
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from packaging.version import Version

from transfuzz.bisection.bench import Bench, Trial
from transfuzz.cli.choice import Choice
from transfuzz.known.header import load_all
from transfuzz.known.regression import Regression
from transfuzz.results import reading, records
from transfuzz.results.recording import folder_of
from transfuzz.scripts.endings import Failed, Skipped
from transfuzz.scripts.subject import Script
from transfuzz.targets.target import Identity

PLAN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
CHOICE = Choice((), None)


@dataclass(frozen=True)
class Match:
    release: str
    seed: int
    seconds: float  # of CPU time, up to its first sighting
    repro: Path


def campaigns(out: Path) -> Iterator[tuple[str, int, int, Path]]:
    for release, budgets in PLAN["campaigns"].items():
        yield from (
            (release, seed, minutes, out / f"{release}-{seed}") for seed, minutes in enumerate(budgets)
        )


def fuzz(release: str, seed: int, minutes: int, folder: Path) -> None:
    options = f"--jax={release}", f"--seed={seed}", f"--time={minutes}m", f"--out={folder}"
    command = sys.executable, "-m", "transfuzz", "run", "--ignore-known", "--workers=1", "--resume", *options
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


def matches(bug: Regression, out: Path) -> list[Match]:
    """Those that fit its patterns, soonest first."""
    found = []
    for release, seed, _, folder in campaigns(out):
        if reading.holds_campaign(folder) and bug.range_of((stored := read(folder)).identity):
            found += [
                Match(release, seed, each.first.cpu_seconds, folder / folder_of(each) / records.REPRO)
                for each in stored.findings
                if each.case.shrunk and any(pattern.matches(each.case) for pattern in bug.patterns)
            ]
    return sorted(found, key=lambda match: match.seconds)


read = cache(reading.read)


def row(bug: Regression, out: Path) -> tuple[bool, str]:
    """With a time for each seed of the release on which it is found soonest."""
    candidates, memo = matches(bug, out), out / "endings.json"
    best = next((match for match in candidates if is_same(bug, match.repro, memo)), None)
    if best is None:
        return False, f"| | missed{', though a finding with another range fits' if candidates else ''} | |"
    times = []
    for seed in range(len(PLAN["campaigns"][best.release])):
        own = (each for each in candidates if (each.release, each.seed) == (best.release, seed))
        times.append(
            next((f"{each.seconds:.0f}" for each in own if is_same(bug, each.repro, memo)), "missed")
        )
    return True, f"| {best.release} | {', '.join(times)} | {lines(best.repro)} |"


def lines(script: Path) -> int:
    return len(script.read_text().splitlines())


def report(out: Path) -> None:
    regressions, totals = load_all(), []
    print("| scope | bug | JAX | CPU seconds | lines |\n|---|---|---|---|---|")
    for scope, prefixes in PLAN["bugs"].items():
        found = 0
        for prefix in prefixes:
            [bug] = [each for each in regressions if each.name.startswith(prefix)]
            is_found, cells = row(bug, out)
            found += is_found
            print(f"| {scope} | `{bug.name}` {cells}", flush=True)
        totals.append(f"{scope}: {found} of {len(prefixes)}")
    print("", *totals, sep="\n")
    lengths = []
    for _, _, _, folder in campaigns(out):
        if reading.holds_campaign(folder):
            tally, shrunk = read(folder).tally, [each for each in read(folder).findings if each.case.shrunk]
            lengths += [lines(folder / folder_of(each) / records.REPRO) for each in shrunk]
            costs = f"{tally.cpu_seconds:.0f} CPU s, {tally.triage_cpu_seconds:.0f} in triage"
            print(f"{folder.name}: {tally.programs} programs, {len(shrunk)} shrunk findings, {costs}")
    print(f"median of {len(lengths)} repros: {statistics.median(lengths or [0]):g} lines")


def main(out: Path, only: list[str], no_fuzzing: bool) -> None:
    for release, *rest in campaigns(out):
        if not no_fuzzing and (release in only or not only):
            fuzz(release, *rest)
    if not only:
        report(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", action="append", default=[], help="fuzz this release, and report nothing")
    parser.add_argument("--no-fuzzing", action="store_true", help="report on what DIR has")
    main(**vars(parser.parse_args()))
