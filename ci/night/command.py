"""The command line of `ci/nightly`."""

from pathlib import Path
from typing import Any

import click

from night import checks
from night.conclusion import conclude
from night.steps import Night, plan, regress, shard
from transfuzz.cli import options
from transfuzz.errors import UserError


@click.command(context_settings={"auto_envvar_prefix": "NIGHTLY", "show_default": True})
@click.argument(
    "step", type=click.Choice(["all", "plan", "regress", "check", "shard", "conclude"]), default="all"
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="night", help="Where the steps meet."
)
@click.option("--index-url", metavar="URL", help="The package index with nightlies.  [default: JAX's own]")
@click.option("--with", "packages", multiple=True, envvar="NIGHTLY_WITH", help="Install this beside JAX.")
@options.device
@click.option("--seed", type=int, help="plan: the seed.  [default: a fresh one]")
@click.option("--shards", type=click.IntRange(min=1), default=1, help="plan: how many.")
@click.option(
    "--regressions",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="regress, conclude: files or folders to run besides those of transfuzz.",
)
@click.option(
    "--check", default="", metavar="LINES", help="check: the arguments of one `transfuzz check` on each line."
)
@click.option("--shard", "number", type=click.IntRange(min=1), envvar="NIGHTLY_SHARD", help="shard: which.")
@click.option(
    "--time",
    "seconds",
    default="30m",
    callback=options.duration,
    envvar="NIGHTLY_TIME",
    help="shard: for how long.",
)
@click.option(
    "--programs", type=click.IntRange(min=1), help="shard: how many at most, in all shards together."
)
@click.option(
    "--min-programs", type=click.IntRange(min=1), default=200, help="conclude: fewer verdicts fail."
)
@click.option(
    "--baseline",
    type=click.Path(file_okay=False, path_type=Path),
    help="shard, conclude: where earlier nights and their corpus are kept.",
)
@click.option(
    "--follow-up", default="1h", callback=options.duration, help="conclude: the time for all bisections."
)
@click.option(
    "--repo", type=click.Path(exists=True, file_okay=False, path_type=Path), help="conclude: a clone of JAX."
)
def nightly(step: str, out: Path, index_url: str | None, packages: tuple[str, ...], **given: Any) -> int:
    """Run the regression files and a sharded campaign on the JAX nightly, against the last release.

    Each option is also a variable, such as NIGHTLY_MIN_PROGRAMS. Exit status: 0 nothing new, 1 something
    new, 2 the night is incomplete.
    """
    night = Night(out, index_url, packages)
    budget = given["seconds"], given["programs"], given["baseline"]
    own = checks.commands(given["check"])
    if step == "check":
        return checks.check(night, own)
    if step == "regress":
        return regress(night, given["regressions"])
    if step == "shard":
        if given["number"] is None:
            raise UserError("the step `shard` needs --shard K")
        return shard(night, given["number"], *budget)
    if step in ("plan", "all"):
        plan(night, given["device"], given["seed"], given["shards"])
    if step == "plan":
        return 0
    if step == "all":  # a step that fails leaves a gap, which `conclude` finds
        regress(night, given["regressions"])
        checks.check(night, own)
        for number in range(1, night.plan.shards + 1):
            shard(night, number, *budget)
    return conclude(
        night,
        given["baseline"],
        given["min_programs"],
        given["follow_up"],
        given["repo"],
        own,
        given["regressions"],
    )
