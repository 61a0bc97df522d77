"""The steps that gather a night's evidence. They meet in one folder, which a workflow passes on.

plan.json  shards/K/  regressions/  checks.json  results/  summary.md
"""

import json
import secrets
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from night.github import append_to
from transfuzz.environments.catalog import NIGHTLY, Catalog
from transfuzz.errors import UserError
from transfuzz.files import write_text
from transfuzz.results import records

CORPUS = "corpus"  # in the baseline's folder, beside the nights


class Plan(msgspec.Struct):
    format: int
    started: str
    jax: str
    device: str
    seed: int
    shards: int
    base: str | None = None  # the last release before it
    passed_over: str | None = None  # a newer nightly that lacks a jaxlib or a plugin for this machine


@dataclass
class Night:
    out: Path
    index_url: str | None
    packages: tuple[str, ...]

    @cached_property
    def plan(self) -> Plan:
        if not (self.out / "plan.json").exists():
            raise UserError(f"{self.out} has no plan.json: the step `plan` comes first")
        return records.load(self.out / "plan.json", Plan)

    def on_jax(self, *arguments: object, seconds: float | None = None) -> tuple[int, Any]:
        """Runs one of the commands that install a JAX."""
        index = [f"--index-url={self.index_url}"] if self.index_url else []
        packages = (f"--with={package}" for package in self.packages)
        return transfuzz(*arguments, f"--device={self.plan.device}", *index, *packages, seconds=seconds)


def transfuzz(*arguments: object, seconds: float | None = None) -> tuple[int, Any]:
    """Its exit status, and its JSON if it gave any."""
    command = [sys.executable, "-P", "-m", "transfuzz", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            output, _ = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.terminate()
            output, _ = process.communicate()
        except KeyboardInterrupt:
            process.terminate()
            process.communicate()  # it saves what it has
            raise
    return process.returncode, json.loads(output) if output.strip() else None


def plan(night: Night, device: str, seed: int | None, shards: int) -> None:
    if any(night.out.glob("*")):
        raise UserError(f"{night.out} is not empty, and an earlier night must not pass for this one")
    catalog, started = Catalog(night.index_url, device=device), f"{datetime.now(UTC):%Y%m%dT%H%M%S}"
    jax = catalog.resolve(NIGHTLY)
    if not (base := max((release for release in catalog.releases() if release < jax), default=None)):
        raise UserError(f"the package index has no release before JAX {jax}, to compare it with")
    seed = secrets.randbelow(10**9) if seed is None else seed
    newest = max(catalog.published_nightlies())
    tonight = Plan(
        records.FORMAT,
        started,
        str(jax),
        device,
        seed,
        shards,
        str(base),
        str(newest) if newest > jax else None,
    )
    write_text(night.out / "plan.json", records.dumps(tonight))
    append_to("GITHUB_OUTPUT", f"shards={json.dumps(list(range(1, shards + 1)))}\n")
    print(f"Tonight: JAX {jax} against {base} on the {device}, seed {seed}, in {shards} shard(s)", flush=True)


def regress(night: Night, own_files: tuple[Path, ...]) -> int:
    """A surprise or a gap is for `conclude` to weigh. The results count only once both runs have ended."""
    draft, whole = night.out / "regressions-so-far", night.out / "regressions"
    for folder in (draft, whole):
        shutil.rmtree(folder, ignore_errors=True)
    for paths in [(), own_files] if own_files else [()]:
        if night.on_jax("regress", *paths, f"--jax={night.plan.jax}", f"--out={draft}")[1] is None:
            return 2
    draft.rename(whole)
    return 0


def shard(night: Night, number: int, seconds: float, programs: int | None, baseline: Path | None) -> int:
    """On a CPU, its first quarter is `--no-fast`. Started again, it goes on. `conclude` weighs it."""
    which = f"--jax={night.plan.jax}", f"--seed={night.plan.seed}", f"--shard={number}/{night.plan.shards}"
    where = "--resume", f"--out={night.out / 'shards' / str(number)}"
    at_most = [f"--programs={programs}"] if programs else []
    against = [f"--against={night.plan.base}"] if night.plan.base else []
    corpus = [f"--corpus={baseline / CORPUS}"] if baseline else []
    parts = [("--no-fast", seconds / 4), ("--fast", seconds)]
    for mode, until in parts if night.plan.device == "cpu" else [("--no-fast", seconds)]:
        status, _ = night.on_jax(
            "run", *which, *against, *where, *corpus, *at_most, mode, f"--time={until:f}"
        )
        if status not in (0, 1):
            return 2
    return 0
