"""Bisects JAX's commits on a released jaxlib, so that nothing has to be built."""

from dataclasses import dataclass
from functools import partial

from packaging.version import Version

from transfuzz.bisection.bench import Bench
from transfuzz.bisection.blame import Blame, outside_jax
from transfuzz.bisection.release_search import WIDEST, Ends, Judge, verdict
from transfuzz.bisection.repository import Commit, Repository
from transfuzz.bisection.search import Boundary, Verdict, boundary
from transfuzz.bisection.source_tree import jax_source
from transfuzz.environments.cache import Environment
from transfuzz.errors import Unavailable
from transfuzz.execution.pool import in_parallel
from transfuzz.execution.scripts.endings import Ending, Failed, Skipped, alike
from transfuzz.execution.smoke_check import smoke_test

_PATIENCE = 16  # commits tried amid broken ones


class Inconclusive(Exception):
    """The commits were tried, and no single one can be named."""


@dataclass(frozen=True)
class Culprit:
    commit: Commit
    jaxlib: str
    ending: Ending
    parent_ending: Ending
    within: Commit | None  # for a merge, the commit on its branch


def find_culprit(bench: Bench, repository: Repository, ends: Ends, is_bad: Judge) -> Culprit | Blame:
    """Searches on one jaxlib at a time, or the commit that asks for a newer one would get its blame.

    Nearly all commits run on the older. Those at the end that do not are left to the newer.
    """
    older, newer = bench.environment(ends.older), bench.environment(ends.newer)
    line = repository.line(repository.commit_of(older), repository.commit_of(newer))
    if not line:
        raise Inconclusive(f"no commit of the main line changes JAX between {ends.older} and {ends.newer}")
    bench.say(f"Bisecting {len(line) - 1} commits ...")
    reached = []
    for environment, start, points in ((older, ends.older, line), (newer, ends.newer, line[::-1])):
        runner = _Runner(bench, repository, ends, is_bad, environment)
        found = runner.search(points, start)
        if found.differs is None:
            reached.append(line.index(found.same) if found.same != points[0] else None)
            continue
        before, after = sorted([found.same, found.differs], key=line.index)
        if found.between:
            raise Inconclusive(f"it is one of the commits {before[:10]}..{after[:10]}, which cannot be run")
        return runner.confirm(repository.describe(after))
    on_older, on_newer = reached
    if on_older is not None and on_newer is not None and on_newer <= on_older:
        evidence = f"commit {line[on_older][:10]} behaves like each end among that end's packages"
        return outside_jax(bench, ends, evidence)
    before, after = line[on_older or 0], line[-1 if on_newer is None else on_newer]
    raise Inconclusive(f"the commits {before[:10]}..{after[:10]} run on the jaxlib of neither end")


@dataclass(frozen=True)
class _Runner:
    bench: Bench
    repository: Repository
    ends: Ends
    is_bad: Judge
    environment: Environment

    def search(self, commits: list[str], start: Version) -> Boundary[str]:
        """The first of `commits` is taken to behave like `start`."""

        def probe(batch: list[str]) -> list[Verdict]:
            return [verdict(ending, partial(self._is_like, start)) for ending in self._endings(batch)]

        return boundary(commits, probe, width=min(self.bench.workers, WIDEST), patience=_PATIENCE)

    def confirm(self, commit: Commit) -> Culprit:
        """Runs it once more, and its real parent, which the search skips unless that changes JAX too."""
        before, after = self._endings([commit.parent, commit.hash])
        if not (self._is_like(self.ends.older, before) and self._is_like(self.ends.newer, after)):
            raise Inconclusive(
                f"the search ended at {commit.hash[:10]}, but that and its parent do not differ as the "
                "ends do; the script is flaky (see --repeat), or the change is on a release's branch"
            )
        return Culprit(commit, self.environment.jaxlib, after, before, self._within(commit))

    def _within(self, merge: Commit) -> Commit | None:
        branch = self.repository.line(merge.parent, merge.merged) if merge.merged else []
        if len(branch) <= 2:  # where it forked, and its only commit
            return self.repository.describe(branch[1]) if branch else None
        found = self.search(branch, self.ends.older)
        if (
            found.differs
            and not found.between
            and self._is_like(self.ends.older, *self._endings([found.same]))
        ):
            return self.repository.describe(found.differs)
        return None

    def _is_like(self, end: Version, ending: Ending) -> bool:
        return not isinstance(ending, Skipped) and self.is_bad(ending) == self.is_bad(self.bench.tried[end])

    def _endings(self, commits: list[str]) -> list[Ending]:
        labels = [f"{commit[:10]} on jaxlib {self.environment.jaxlib}" for commit in commits]
        return list(map(self.bench.note, labels, in_parallel(self._run, commits, self.bench.workers)))

    def _run(self, commit: str) -> Ending:
        with jax_source(partial(self.repository.export, commit)) as source:
            target = self.environment.target(source=source)
            ending = self.bench.trial.run(target)
            expected = any(alike(ending, self.bench.tried[end]) for end in (self.ends.good, self.ends.bad))
            if expected or not isinstance(ending, Failed):
                return ending
            try:
                smoke_test(target)
            except Unavailable as error:
                return Skipped(str(error))
        if self.environment.jaxlib != self.bench.environment(self.ends.older).jaxlib:
            return Skipped(f"it may be too old for this jaxlib: {ending}")
        return ending
