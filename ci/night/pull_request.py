"""`ci/pull-request`: a campaign on a checkout of JAX against its base, and a summary of a few lines."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from night.base_commit import base_of
from night.github import Bulletin, append_to
from night.steps import transfuzz
from transfuzz.cli import options
from transfuzz.environments.checkout import Checkout
from transfuzz.errors import UserError
from transfuzz.files import ACCEPTED, read_text, write_text
from transfuzz.markdown import code, fenced
from transfuzz.report.changed_lines import Tested
from transfuzz.report.words import UNTESTED
from transfuzz.results.records import ChangedLines
from transfuzz.spelling import counted

_SHOWN = 3  # regressions, with their repros; the artifact has all
_LONGEST_REPRO = 3000


@click.command(context_settings={"auto_envvar_prefix": "PULL_REQUEST", "show_default": True})
@click.option("--jax", default=".", metavar="CHECKOUT", help="The checkout, with the change.")
@click.option("--against", metavar="BASE", help="As for `transfuzz run`.  [default: from the two hashes]")
@click.option("--base-sha", metavar="HASH", help="The commit that the pull request is based on.")
@click.option("--head-sha", metavar="HASH", help="Its own last commit.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="night", help="For the results."
)
@click.option("--time", default="5m", metavar="DURATION", help="How long to fuzz.")
@click.option("--programs", type=click.IntRange(min=1), help="How many programs, at most.")
@click.option("--min-programs", type=click.IntRange(min=1), default=20, help="Fewer verdicts fail.")
@click.option("--seed", type=int, help="[default: a fresh one]")
@options.device
def pull_request(
    jax: str, against: str | None, base_sha: str | None, head_sha: str | None, out: Path, **given: Any
) -> int:
    """Fuzz a checkout of JAX, and report only what passes on the commit that it is merged into.

    Each option is also a variable, such as PULL_REQUEST_TIME. Exit status: 0 no regression, 1 a regression,
    2 it could not tell.
    """
    if (checkout := Checkout.at(jax)) is None:
        raise UserError(f"{jax} is no checkout of JAX: it has no jax/version.py; check JAX out first")
    results, against = out / "results", against or base_of(checkout, base_sha, head_sha)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value is not None]
    flags += [f"--accepted={file}" for file in checkout.path.glob(ACCEPTED)]
    status, summary = transfuzz("run", f"--jax={jax}", f"--against={against}", f"--out={results}", *flags)
    bulletin = Bulletin()
    if status not in (0, 1) or not summary:
        bulletin.broken("the campaign is incomplete; the log says why")
    if summary and transfuzz("report", results)[0] != 0:
        bulletin.broken("the report could not be written whole; the log says why")
    trouble = list(bulletin.lines)
    for finding in summary["findings"] if summary else []:
        bulletin.add("error", f"regression: {finding['headline']} ({finding['signature']})", status=1)
    verdict = (
        "incomplete"
        if trouble
        else counted(len(summary["findings"]), "regression")
        if status
        else UNTESTED.lower()
        if summary["untested"]
        else "no regression"
    )
    details = _details(summary, results, against) if summary else ()
    text = "\n\n".join([f"## transfuzz: {verdict}", *trouble, *details]) + "\n"
    write_text(out / "summary.md", text)
    append_to("GITHUB_STEP_SUMMARY", text)
    print(f"{verdict.capitalize()}; see {out / 'summary.md'}")
    return bulletin.status


def _details(summary: Any, results: Path, against: str) -> Iterator[str]:
    def programs(shelf: str) -> int:
        return sum(finding["count"] for finding in summary[shelf])

    for finding in summary["findings"][:_SHOWN]:
        count = counted(finding["count"], "program")
        yield f"**{code(finding['headline'])}**, in {count}: {code(finding['signature'])}"
        if finding["same_as"]:
            yield f"It is the same as the known bug {code(finding['same_as'])}."
        if finding["suspects"]:
            yield f"Suspects: {', '.join(map(code, finding['suspects']))}"
        if len(script := read_text(results / finding["repro"])) <= _LONGEST_REPRO:
            yield f"<details><summary>repro.py</summary>\n\n{fenced(script, 'python')}\n\n</details>"
    if (more := len(summary["findings"]) - _SHOWN) > 0:
        yield f"The artifact has {more} more."
    if summary["findings"]:
        command = f"transfuzz accept results/findings/{summary['findings'][0]['id']} --why TEXT"
        yield f"If one is intended, unpack the artifact, run {code(command)}, and commit {code(ACCEPTED)}."
    yield from (f"**Caveat:** {code(caveat)}" for caveat in summary["caveats"])
    others = {
        "are accepted": sum(summary["accepted"].values()),
        "fail alike on the base": summary["preexisting"],
        "fail here, and cannot be compared with the base": programs("incomparable"),
        "pass only on the base, and were not shrunk": programs("unconfirmed") + summary["unexamined"],
    }
    judged = counted(summary["programs"] - summary["inconclusive"], "program")
    yield (
        f"{judged} judged on JAX {code(summary['jax'])}, against {code(summary['against']['jax'])}."
        + "".join(f" {count} {what}." for what, count in others.items() if count)
    )
    lines = msgspec.convert(summary["changed_lines"], ChangedLines)
    yield from Tested.of(lines.whether_each_ran, are_recorded=lines.reached is not None).as_markdown()
    same = f"--seed {summary['seed']} --programs {summary['runs'][0]['started']}"
    yield f"For the same programs: {code(f'transfuzz run --jax . --against {shlex.quote(against)} {same}')}"
