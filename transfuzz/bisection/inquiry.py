"""A whole bisection: releases, nightlies, who is to blame, commits."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from packaging.version import Version

from transfuzz.bisection import release_search
from transfuzz.bisection.bench import Bench
from transfuzz.bisection.blame import Blame, cross_check
from transfuzz.bisection.commits import Culprit, Inconclusive, find_culprit
from transfuzz.bisection.release_search import Ends, Judge, Question
from transfuzz.bisection.repository import Repository
from transfuzz.environments.checkout import commit_in
from transfuzz.errors import Unavailable
from transfuzz.execution.scripts.endings import Skipped

_FIRST_NIGHTLY = Version("0.6.1.dev0")  # in JAX's own index


class Stage(StrEnum):
    RELEASE = "release"
    NIGHTLY = "nightly"
    COMMIT = "commit"


@dataclass
class Inquiry:
    """It has an answer from the start, which `deepen` refines. So an interruption loses nothing."""

    bench: Bench
    question: Question
    is_bad: Judge
    releases: Ends
    ends: Ends  # the closest that are known, which may be nightlies
    blame: Blame | None = None
    culprit: Culprit | None = None
    is_uncommitted: bool = False  # a work tree's changes make the difference
    xla_commits: tuple[str, str] | None = None  # those of the older and the newer end
    notes: list[str] = field(default_factory=list)

    @classmethod
    def among_releases(cls, bench: Bench, question: Question) -> "Inquiry":
        is_bad = release_search.check_ends(bench, question)
        ends = release_search.among_releases(bench, question, is_bad)
        return cls(bench, question, is_bad, releases=ends, ends=ends)

    def deepen(self, stop_at: Stage, repository: Repository | None) -> None:
        """What the user has not named, JAX's nightly index or a clone, may be out of reach."""
        release_search.trace_failure(self.bench, self.question, self.releases)
        if stop_at is Stage.COMMIT and self._blames_the_work_tree():
            return
        if stop_at is not Stage.RELEASE and not (self.ends.older.local or self.ends.newer.local):
            self._among_nightlies()
        self.blame = cross_check(self.bench, self.ends)
        if stop_at is Stage.COMMIT:
            try:
                self._among_commits(repository)
            except Inconclusive as error:
                self.notes.append(f"No commit was found: {error}.")
            except Unavailable as error:
                if repository:
                    raise
                self.notes.append(f"Commits were not tried: {error}.")

    def _blames_the_work_tree(self) -> bool:
        """If the newer end has uncommitted changes, tries it without them, and narrows the ends by that."""
        catalog, ends = self.bench.catalog, self.ends
        tree = catalog.trees.get(ends.newer)
        if not (tree and tree.files and tree.commit):
            return False
        head = catalog.resolve(tree.commit, tree.checkout)
        [ending] = self.bench.endings([head])
        if isinstance(ending, Skipped):
            return False
        self.ends = self.releases = replace(ends, **{"bad" if self.is_bad(ending) else "good": head})  # type: ignore[arg-type]
        if self.ends.older == head:
            self.is_uncommitted = True
            self.blame = Blame({}, f"the work tree differs from its commit, {commit_in(head)}")
        return self.is_uncommitted

    def _among_nightlies(self) -> None:
        catalog = self.bench.catalog
        if not catalog.nightly_index_is_chosen and self.ends.newer < _FIRST_NIGHTLY:
            return
        try:
            nightlies = [each for each in catalog.nightlies() if self.ends.older < each < self.ends.newer]
        except Unavailable as error:
            self.notes.append(f"Nightlies were not tried: {error}.")
            return
        if nightlies:
            self.ends = release_search.among(
                self.bench, [*nightlies, *self.ends.between], self.ends, self.is_bad
            )
        else:
            self.notes.append(f"The index has no nightlies between {self.ends.older} and {self.ends.newer}.")

    def _among_commits(self, repository: Repository | None) -> None:
        if not (self.blame and self.blame.is_final):
            repository = repository or self._clone()
            try:
                found = find_culprit(self.bench, repository, self.ends, self.is_bad)
            except Unavailable:  # such as a nightly whose commit is not known
                if self.ends == self.releases:
                    raise
                found = find_culprit(self.bench, repository, self.releases, self.is_bad)
            if isinstance(found, Culprit):
                self.culprit, self.blame = (
                    found,
                    Blame({}, f"a commit and its parent differ on jaxlib {found.jaxlib}"),
                )
                return
            self.blame = found
        if "jaxlib" in self.blame.suspects:
            self._find_xla_commits(repository)

    def _find_xla_commits(self, repository: Repository | None) -> None:
        try:
            repository = repository or self._clone()
            older, newer = (
                repository.xla_commit(repository.commit_of(self.bench.environment(version)))
                for version in (self.ends.older, self.ends.newer)
            )
        except Unavailable as error:
            self.notes.append(f"XLA's commits were not looked up: {error}.")
        else:
            self.xla_commits = (older, newer) if older and newer and older != newer else None

    def _clone(self) -> Repository:
        cache = self.bench.catalog.cache
        if not cache.clone.exists():
            self.bench.say(f"Cloning JAX into {cache.clone} ...")
        return Repository.cloned(cache)
