"""JAX's git history. The user's checkout is only ever read: no fetch, no work tree, no index."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from transfuzz.environments.cache import Cache, Environment
from transfuzz.environments.checkout import commit_in
from transfuzz.environments.git import Git, git
from transfuzz.errors import Unavailable, UserError

URL = "https://github.com/jax-ml/jax"
_STALLED = "-c", "http.lowSpeedLimit=1000", "-c", "http.lowSpeedTime=30"


@dataclass(frozen=True)
class Commit:
    hash: str
    title: str
    parent: str
    merged: str | None = None  # the tip of the branch, if this is a merge

    @property
    def url(self) -> str:
        return f"{URL}/commit/{self.hash}"


class Repository(Git):
    def __init__(self, path: Path, *, ours: bool = False) -> None:
        self._may_fetch, self._name = ours, path
        try:
            super().__init__(Path(Git(path).read("rev-parse", "--absolute-git-dir")))
        except Unavailable as error:
            raise UserError(f"cannot read the repository {path}: {error}") from error
        if not self.read("rev-list", "-1", "--all", "--", "jax/version.py"):
            raise UserError(f"{path} is no clone of JAX: it has never held jax/version.py")

    @classmethod
    def cloned(cls, cache: Cache) -> "Repository":
        cache.hold(cache.clone.name)
        with cache.locked(f"{cache.clone.name}.build"):
            if not cache.clone.exists():
                cache.hold(cache.downloads.name)
                draft = cache.downloads / cache.clone.name
                shutil.rmtree(draft, ignore_errors=True)
                try:
                    git(*_STALLED, "clone", "--quiet", "--bare", "--single-branch", f"{URL}.git", draft)
                except Unavailable as error:
                    raise Unavailable(f"cannot clone {URL}: {error}; give a clone with --repo") from error
                draft.rename(cache.clone)
        return cls(cache.clone, ours=True)

    def commit_of(self, environment: Environment) -> str:
        """By the hash in a checkout's version, by its tag, or else by the hash that its wheel names."""
        version = Version(environment.jax)
        if version.local:
            if found := self.find(commit_in(version) or ""):
                return found
            raise Unavailable(f"JAX {version} is no commit of {self._name}")
        names = [] if version.is_devrelease else [f"refs/tags/jax-v{version}"]
        source = (environment.package / "version.py").read_text(errors="replace")
        names += re.findall(r"""(?m)^_git_hash\b.*= *["']([0-9a-f]{7,})["']""", source)
        for name in names:
            if found := self.find(name):
                return found
        if not names:
            raise Unavailable(f"JAX {version} does not say which commit it was built from")
        if self._may_fetch:
            self._may_fetch = False
            self.read(*_STALLED, "fetch", "--quiet", "--tags", "origin", "+HEAD:refs/heads/newest")
            return self.commit_of(environment)
        raise Unavailable(
            f"{self._name} lacks the commit of JAX {version}; fetch it, with `git fetch --tags {URL}`"
        )

    def line(self, older: str, newer: str) -> list[str]:
        """The main line's commits that change the `jax` package, oldest first, after one that is before them.

        That need not be `older`: some releases were made on a branch.
        """
        commits = self.read(
            "rev-list", "--first-parent", "--reverse", newer, f"^{older}", "--", "jax"
        ).split()
        if not commits:
            return []
        if not (start := self.find(f"{commits[0]}^")):
            raise Unavailable(f"{self._name} is a shallow clone; deepen it, with `git fetch --unshallow`")
        return [start, *commits]

    def describe(self, commit: str) -> Commit:
        parents, title = self.read("show", "-s", "--format=%P%x00%s%x00", commit).split("\0")[:2]
        return Commit(commit, title, *parents.split()[:2])

    def xla_commit(self, commit: str) -> str | None:
        """The one that this commit's jaxlib is built with."""
        pattern = r'(XLA_COMMIT = "|strip_prefix = "xla-)[0-9a-f]{40}'
        try:
            found = self.read(
                "grep", "-hoE", pattern, commit, "--", "third_party/xla", "WORKSPACE", "MODULE.bazel"
            )
        except Unavailable:
            return None  # XLA was still part of TensorFlow
        return found[-40:]
