"""A bisection's result: a block to paste into an issue, and JSON. `docs/bisection.md` defines the keys."""

from collections.abc import Iterator
from typing import Any

from packaging.version import Version

from transfuzz.bisection.inquiry import Inquiry
from transfuzz.bisection.repository import URL
from transfuzz.bisection.version_spans import Stretch, ran, skipped, stretches
from transfuzz.execution.scripts.endings import Ending, Failed
from transfuzz.markdown import code, fenced
from transfuzz.report.history_table import skipped_lines, skipped_rows, stretch_row

_PARTIES = {
    "jaxlib": "jaxlib (which holds XLA), not a JAX commit",
    "libraries": "another package, not a JAX commit",
    "jaxlib or libraries": "jaxlib (which holds XLA) or another package, not a JAX commit",
}


def block(inquiry: Inquiry, command: str) -> str:
    title = "the fix" if inquiry.question.find_fix else "the regression"
    facts = "\n".join(f"- {line}" if line[0] != " " else line for line in _facts(inquiry))
    return f"### Bisected {title}\n\n{facts}\n\nTo repeat it:\n\n{fenced(command, 'sh')}"


def summary(inquiry: Inquiry, command: str) -> dict[str, Any]:
    ends, culprit, blame = inquiry.ends, inquiry.culprit, inquiry.blame
    keys = ("last_bad", "first_fixed") if inquiry.question.find_fix else ("last_good", "first_bad")
    return {
        **dict.fromkeys(["last_good", "first_bad", "last_bad", "first_fixed"]),
        **dict(zip(keys, map(str, (ends.older, ends.newer)), strict=True)),
        "releases": [str(inquiry.releases.older), str(inquiry.releases.newer)],
        "between": [str(version) for version in ends.between],
        "failure": str(inquiry.bench.tried[ends.bad]),
        "failures": [stretch_row(stretch) for stretch in _failures(inquiry)],
        "skipped": skipped_rows(inquiry.bench.tried),
        "blame": blame and blame.party,
        "suspects": blame.suspects if blame else {},
        "commit": culprit and culprit.commit.hash,
        "commit_title": culprit and culprit.commit.title,
        "commit_url": culprit and culprit.commit.url,
        "parent": culprit and culprit.commit.parent,
        "within_merge": culprit and culprit.within and culprit.within.hash,
        "uncommitted": inquiry.is_uncommitted,
        "notes": inquiry.notes,
        "command": command,
    }


def _facts(inquiry: Inquiry) -> Iterator[str]:
    ends, releases, tried = inquiry.ends, inquiry.releases, inquiry.bench.tried
    labels = ("Last bad", "First fixed") if inquiry.question.find_fix else ("Last good", "First bad")
    for label, version in zip(labels, (ends.older, ends.newer), strict=True):
        yield f"{label}: {_installed(inquiry, version)}: {_told(tried[version], inquiry)}"
    if ends != releases:
        yield f"These lie within {releases.older} to {releases.newer}."
    if ends.between:
        yield f"Between them, and not runnable: {', '.join(map(str, ends.between))}"
    yield from _cause(inquiry)
    if len(failures := _failures(inquiry)) > 1:
        yield "The failure changes; among the releases tried:"
        yield from (f"  - {stretch}: {code(str(stretch.ending))}" for stretch in failures)
    if skipped(tried):
        yield "Skipped:"
        yield from (f"  - {versions}: {code(reason)}" for versions, reason in skipped_lines(tried))


def _cause(inquiry: Inquiry) -> Iterator[str]:
    if culprit := inquiry.culprit:
        commit = culprit.commit
        yield f"Commit: {code(commit.title)}, {commit.url}"
        yield f"  - on jaxlib {culprit.jaxlib}, it {_told(culprit.ending, inquiry)}"
        yield f"  - its parent, {commit.parent[:10]}, {_told(culprit.parent_ending, inquiry)}"
        if culprit.within:
            yield f"  - within that merge: {code(culprit.within.title)}, {culprit.within.url}"
        return
    blame, ends = inquiry.blame, inquiry.releases
    if inquiry.is_uncommitted:
        yield "To blame: the uncommitted changes"
        return
    if blame and blame.suspects:
        yield f"To blame: {_PARTIES[blame.party]}"
        yield from (f"  - {name} went from {old} to {new}" for name, (old, new) in blame.suspects.items())
        yield f"  - {blame.evidence}"
        if inquiry.xla_commits:
            yield "XLA's changes: https://github.com/openxla/xla/compare/{}...{}".format(*inquiry.xla_commits)
        return
    if blame:
        yield f"To blame: JAX's own code; {blame.evidence}"
    if not any(end.is_prerelease or end.local for end in (ends.older, ends.newer)):
        yield f"JAX's changes: {URL}/compare/jax-v{ends.older}...jax-v{ends.newer}"


def _failures(inquiry: Inquiry) -> list[Stretch]:
    """From the boundary to the bad end."""
    older, newer = sorted([inquiry.ends.bad, inquiry.question.bad])
    inside = {version: end for version, end in ran(inquiry.bench.tried).items() if older <= version <= newer}
    return stretches(inside)


def _installed(inquiry: Inquiry, version: Version) -> str:
    environment = inquiry.bench.environment(version)
    device = ", on a GPU" if environment.device == "gpu" else ""
    return f"JAX {version} (jaxlib {environment.jaxlib}, Python {environment.python}{device})"


def _told(ending: Ending, inquiry: Inquiry) -> str:
    if not isinstance(ending, Failed):
        return str(ending)
    return f"fails {'with' if inquiry.is_bad(ending) else 'in another way,'} {code(str(ending))}"
