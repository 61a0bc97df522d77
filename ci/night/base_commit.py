"""Finds the commit that a job's checkout is to be compared with, from the two hashes of GitHub's event."""

import contextlib
import re

from transfuzz.environments.checkout import Checkout
from transfuzz.environments.git import Git
from transfuzz.errors import Unavailable, UserError

_DEPTHS = 1, 64, 1024, 16384  # commits, to which a shallow checkout is deepened in turn


def base_of(checkout: Checkout, base: str | None, head: str | None) -> str:
    """`base` is the tip of the target branch at the time of the event, and `head` the pull request's."""
    if not checkout.has_history:
        raise UserError(
            f"{checkout.path} has no .git, so it has no base commit. actions/checkout leaves that out if the "
            "job has no git: install git before it, or name a release of JAX with `against`"
        )
    if not (base and base.strip("0")):
        raise UserError("there is no pull request to take a base from; give --against")
    git = checkout.git
    here = git.read("rev-parse", "HEAD")
    parents = re.findall(r"(?m)^parent (\w+)$", git.read("cat-file", "commit", here).partition("\n\n")[0])
    if parents[1:] == [head]:  # GitHub's merge, into the branch as it is now
        if not git.find(parents[0]):
            _fetch(git, 1, parents[0])
        return str(parents[0])
    if head and head != here and not (git.find(head) and git.holds(here, head)):
        raise UserError(
            f"the checkout lacks the pull request's commit {head[:10]}, so it would test nothing. "
            "`pull_request_target` checks out the target branch; use `on: pull_request`"
        )
    if (fork := _merge_base(git, base, here)) == here:
        raise UserError(f"the base, {base[:10]}, already has the checkout's commit, so nothing has changed")
    return fork


def _merge_base(git: Git, base: str, here: str) -> str:
    for depth in (0, *_DEPTHS):
        if depth:
            _fetch(git, depth, base, here)
        with contextlib.suppress(Unavailable):
            return git.read("merge-base", "--end-of-options", base, here)
    raise UserError(f"the checkout has no history in common with the base, {base[:10]}; give --against")


def _fetch(git: Git, depth: int, *commits: str) -> None:
    """A depth would cut the history of a whole clone."""
    is_shallow = git.read("rev-parse", "--is-shallow-repository") == "true"
    try:
        git.read(
            "fetch", "--quiet", *[f"--depth={depth}"] * is_shallow, "--end-of-options", "origin", *commits
        )
    except Unavailable as error:
        raise UserError(
            f"cannot fetch the base, {commits[0]}: {error}; check out with fetch-depth: 0"
        ) from error
