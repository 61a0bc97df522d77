"""Weighs a night's evidence, follows up what is new, and publishes the result."""

import contextlib
import re
import shlex
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from packaging.version import Version

from night import checks
from night.github import Bulletin, append_to
from night.steps import CORPUS, Night, Plan, transfuzz
from transfuzz.corpus.folder import gather
from transfuzz.corpus.store import SUFFIX
from transfuzz.environments.catalog import LATEST
from transfuzz.files import write_text
from transfuzz.known.header import BUNDLED, files_among
from transfuzz.known.replay import Status
from transfuzz.markdown import code
from transfuzz.results import matrix, records

NIGHTS_REMEMBERED = 30
STALE_DAYS = 7

Origin = Callable[[Path], str]


def conclude(
    night: Night,
    baseline: Path | None,
    min_programs: int,
    follow_up: float,
    repo: Path | None,
    own: list[str],
    own_files: Sequence[Path],
) -> int:
    results, bulletin = night.out / "results", Bulletin()
    tonight = f"{night.plan.started}-{night.plan.seed}"
    earlier = [x for x in sorted(baseline.glob("*/")) if x.name not in (tonight, CORPUS)] if baseline else []
    shutil.rmtree(results, ignore_errors=True)
    summary = _merge(night, results, earlier, bulletin)
    for complaint in _doubts(night.plan, summary, min_programs):
        bulletin.broken(complaint)
    origin = partial(_origin, night, time.monotonic() + follow_up, repo)
    _weigh_regressions(night, results, own_files, origin, bulletin)
    faults = list(checks.weigh(night, own, bulletin))
    if summary:
        _weigh_findings(results, summary, origin, bulletin)
    if results.exists() and transfuzz("report", results)[0] != 0:
        bulletin.broken("the report could not be written whole; the log says why")
    _publish(night, results, bulletin, faults)
    if baseline and summary:
        shutil.copytree(
            results, baseline / tonight, dirs_exist_ok=True, ignore=shutil.ignore_patterns("report.*")
        )
        _carry_corpus(results, baseline / CORPUS)
        for old in earlier[:-NIGHTS_REMEMBERED]:
            if (old / "junit.xml").exists() and re.fullmatch(r"\d{8}T\d{6}-\S+", old.name):
                shutil.rmtree(old)
    return bulletin.status


def _carry_corpus(results: Path, corpus: Path) -> None:
    """Shards may have run on other machines. A run replays all of a corpus, so only the newest stay."""
    gather([results], [corpus])
    for old in sorted(corpus.glob(f"*{SUFFIX}"), key=lambda file: file.stat().st_mtime)[:-NIGHTS_REMEMBERED]:
        old.unlink()


def _merge(night: Night, results: Path, earlier: list[Path], bulletin: Bulletin) -> Any:
    """Whatever shards there are. `_doubts` misses the others."""
    if not (shards := [file.parent for file in sorted(night.out.glob(f"shards/*/{records.SUMMARY}"))]):
        return None
    baselines = (f"--baseline={each}" for each in earlier)
    status, summary = transfuzz("merge", *shards, *baselines, "--partial", f"--out={results}")
    if status not in (0, 1):
        bulletin.broken("the shards could not be merged whole; the log says why")
    return summary


def _doubts(plan: Plan, summary: Any, min_programs: int) -> Iterator[str]:
    """The ways in which a night could be green and mean nothing."""
    runs = {run["shard"]: run for run in summary["runs"] if run["seed"] == plan.seed} if summary else {}
    for name in (f"{number}/{plan.shards}" for number in range(1, plan.shards + 1)):
        if name not in runs or not runs[name]["finished"]:
            yield f"shard {name} {'did not finish' if name in runs else 'is missing'}"
    if not summary:
        return
    if not all(Version(summary[name]).is_devrelease for name in ("jax", "jaxlib")):
        yield f"what was imported is no nightly: JAX {summary['jax']} with jaxlib {summary['jaxlib']}"
    elif (summary["jax"], summary["jaxlib"], summary["device"]) != (plan.jax, plan.jax, plan.device):
        ran = f"JAX {summary['jax']} with jaxlib {summary['jaxlib']} on the {summary['device']}"
        yield f"the shards ran {ran}, which was not the plan"
    if plan.base and (summary["against"] or {}).get("jax") != plan.base:
        yield f"the shards did not run against JAX {plan.base}"
    if (judged := summary["programs"] - summary["inconclusive"]) < min_programs:
        yield f"too few programs were judged: {judged}, of {min_programs} required"


def _weigh_regressions(
    night: Night, results: Path, own_files: Sequence[Path], origin: Origin, bulletin: Bulletin
) -> None:
    columns, damage = matrix.read([night.out / "regressions"])
    columns = [each for each in columns if (each.jax, each.device) == (night.plan.jax, night.plan.device)]
    rows = [row for column in columns for row in column.regressions]
    files = {file.stem: file for file in files_among([BUNDLED, *own_files])}
    own = {file.stem for file in files_among(own_files)}
    judged = {row.name for row in rows if row.status.is_verdict}
    if not judged:
        bulletin.broken(str(damage[0]) if damage else "no regression file was judged on this nightly")
    elif own and not own & judged:
        bulletin.broken("none of your own regression files was judged on this nightly")
    for row in rows:
        if row.status.is_alarm:
            since = (
                f"; {origin(files[row.name])}" if row.status is Status.REGRESSED and row.name in files else ""
            )
            bulletin.add("error", f"{row.name} {row.status}: {row.message}{since}", status=1)
        elif row.status is Status.FIXED:
            bulletin.add("notice", f"{row.name} is fixed upstream; update its range once that is released")
        elif row.status is Status.BROKEN:
            bulletin.broken(f"{row.name} is broken: {row.message}")
        elif row.status is Status.SKIPPED:
            bulletin.add("warning", f"{row.name} was skipped: {row.message}")
    if columns:
        matrix.save(results, columns)


def _weigh_findings(results: Path, summary: Any, origin: Origin, bulletin: Bulletin) -> None:
    for caveat in summary["caveats"]:
        bulletin.add("notice", caveat)
    for finding in summary["findings"] + summary["unconfirmed"]:
        if finding["known"] or finding["in_baseline"]:
            continue
        what = f"{finding['id']}, {finding['headline']} ({finding['signature']})"
        if finding["recurrence"] == "unconfirmed":
            bulletin.add("warning", f"its repro was not run, or did not fail: {what}")
        else:
            bulletin.add(
                "error", f"new finding {what}: {origin((results / finding['repro']).parent)}", status=1
            )


def _origin(night: Night, deadline: float, repo: Path | None, repro: Path) -> str:
    """Tries a finding or a regression file on the last release, and bisects it if it passes there."""

    def within_time(*arguments: object) -> Any:
        seconds = deadline - time.monotonic()
        return night.on_jax(*arguments, seconds=seconds)[1] if seconds > 0 else None

    nightly = night.plan.jax
    tried = within_time("history", repro, f"--jax={night.plan.base or LATEST}", f"--jax={nightly}")
    if not tried or tried["skipped"]:
        return "it could not be tried on the last release"
    if nightly not in tried["affected"]:
        return "its repro passed when it was tried again"
    if not tried["passed"]:
        return f"the last release, {next(each for each in tried['affected'] if each != nightly)}, has it too"
    [release] = tried["passed"]
    if Version(release) > Version(nightly):
        return f"it is fixed in {release}, which is newer than this nightly"
    found = within_time(
        "bisect", repro, f"--good={release}", f"--bad={nightly}", *([f"--repo={repo}"] if repo else [])
    )
    if not found:
        return f"a regression since {release}, which could not be bisected"
    commit = f", by {found['commit_url']}" if found["commit"] else ""
    return f"a regression between {found['last_good']} and {found['first_bad']}{commit}"


def _publish(night: Night, results: Path, bulletin: Bulletin, faults: list[str]) -> None:
    plan, report = night.plan, results / "report.md"
    with contextlib.suppress(ValueError):  # its number is no date
        built = datetime.strptime(f"{Version(plan.jax).dev}+0000", "%Y%m%d%z")
        if (age := (datetime.now(UTC) - built).days) > STALE_DAYS:
            bulletin.add("warning", f"the newest nightly in the index is {age} days old")
    if plan.passed_over:
        parts = "jaxlib or CUDA plugin" if plan.device == "gpu" else "jaxlib"
        bulletin.add("warning", f"JAX {plan.passed_over} is newer, and has no {parts} for this machine")
    verdict = ["nothing new", "something new", "the night is incomplete"][bulletin.status]
    against = ["--against", plan.base] if plan.base else []
    again = shlex.join(
        ["transfuzz", "run", "--jax", plan.jax, *against, "--device", plan.device, "--seed", str(plan.seed)]
    )
    sections = [
        f"# JAX {plan.jax} on the {plan.device.upper()}: {verdict}",
        "\n".join(bulletin.lines),
        *faults,
        f"For the same programs: {code(again)}",
        report.read_text(encoding="utf-8") if report.exists() else "",
    ]
    text = "\n\n".join(filter(None, sections)) + "\n"
    write_text(night.out / "summary.md", text)
    append_to("GITHUB_STEP_SUMMARY", text)
    print(f"{verdict.capitalize()}; see {night.out / 'summary.md'}")
