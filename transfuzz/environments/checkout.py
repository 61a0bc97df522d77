"""A checkout of JAX as a JAX to test: its work tree, or any of its commits.

Each gets a version that says what it is, and sorts among the releases:

    0.11.1.dev20260801+gcec06d116c                 a commit on the way to 0.11.1
    0.11.0.post0+ga1521744c6                       the commit of release 0.11.0, or a later one so numbered
    0.11.0.post0+ga1521744c6.edited3fa2c1d0        that, with uncommitted changes
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from packaging.version import Version

from transfuzz.environments.git import Git
from transfuzz.errors import Unavailable, UserError

_VERSION_FILE = "jax/version.py"


@dataclass(frozen=True)
class Tree:
    """One state of the `jax` package."""

    checkout: "Checkout"
    version: Version
    oldest_jaxlib: Version
    commit: str | None  # None if the checkout is a plain folder
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # if they are not just that commit's

    def write(self, folder: Path) -> None:
        """JAX would ask git for its version, and so take that of any repository around `folder`."""
        if self.commit and not self.files:
            self.checkout.git.export(self.commit, folder)
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        with (folder / _VERSION_FILE).open("a", encoding="utf-8") as file:
            file.write(f"\n__version__ = {str(self.version)!r}\n")


class Checkout:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.git = Git(self.path)

    @classmethod
    def at(cls, text: str) -> "Checkout | None":
        """The one in this folder, or whose `jax` package this folder is."""
        path = Path(text.strip()).expanduser()
        folders = [path, path.resolve().parent] if path.resolve().name == "jax" else [path]
        found = [folder for folder in folders if text.strip() and (folder / _VERSION_FILE).is_file()]
        return cls(found[0]) if found else None

    @cached_property
    def has_history(self) -> bool:
        """Or else it is a plain folder, perhaps inside another project's repository."""
        if not any((self.path / name).exists() for name in (".git", "objects")):
            return False
        try:
            self.git.read("rev-parse", "--git-dir")
        except Unavailable as error:
            raise UserError(f"cannot read the repository {self.path}: {error}") from error
        return True

    def work_tree(self) -> Tree:
        """As it is now. It is read whole, so that later edits do not reach a command that is running."""
        head = self.git.find("HEAD") if self.has_history else None
        if head and not self.git.read("status", "--porcelain", "--untracked-files=normal", "--", "jax"):
            return self._commit(head)
        paths = (path for path in sorted(self.path.glob("jax/**/*")) if "__pycache__" not in path.parts)
        files = {str(path.relative_to(self.path)): path.read_bytes() for path in paths if path.is_file()}
        return self._tree(files[_VERSION_FILE].decode(errors="replace"), head, files)

    def ref(self, text: str) -> Tree | None:
        """A branch, a tag or a hash. As for `git checkout`, `main...` is where HEAD left `main`."""
        ref = text.strip()
        if not self.has_history or not (commit := self.git.find(ref.removesuffix("..."))):
            return None
        if ref.endswith("..."):
            try:
                commit = self.git.read("merge-base", commit, "HEAD")
            except Unavailable as error:
                raise UserError(f"{ref[:-3]} and HEAD have no common history in {self.path}") from error
        return self._commit(commit)

    def _commit(self, commit: str) -> Tree:
        try:
            return self._tree(self.git.read("show", f"{commit}:{_VERSION_FILE}"), commit, {})
        except Unavailable as error:
            raise UserError(f"commit {commit[:10]} of {self.path} is no JAX: {error}") from error

    def _tree(self, version_file: str, commit: str | None, files: Mapping[str, bytes]) -> Tree:
        number = self._number(version_file, "_version|__version__")
        oldest_jaxlib = self._number(version_file, "_minimum_jaxlib_version")
        # A release raises the oldest jaxlib to its own number, mostly, and a shallow clone has no tags.
        is_released = number == oldest_jaxlib or f"_release_version: str = '{number}'" in version_file
        day, marks = "0", []
        if commit:
            tag = self.git.find(f"refs/tags/jax-v{number}")
            is_released = is_released or bool(tag and self.git.holds(commit, tag))
            day = self.git.read("show", "--no-patch", "--format=%cs", commit).replace("-", "")
            marks.append(f"g{commit[:10]}")
        if files:
            marks.append("edited" + hashlib.sha256(repr(files).encode()).hexdigest()[:8])
        version = Version(f"{number}.{'post0' if is_released else f'dev{day}'}+{'.'.join(marks)}")
        return Tree(self, version, oldest_jaxlib, commit, files)

    def _number(self, version_file: str, names: str) -> Version:
        if found := re.search(rf"""(?m)^(?:{names}) *= *["'](\d+(?:\.\d+)+)["']""", version_file):
            return Version(found[1])
        raise UserError(f"{self.path / _VERSION_FILE} does not set {names.partition('|')[0]} to a version")


def commit_in(version: Version) -> str | None:
    """The start of the hash of the commit that a tree is, or was edited from."""
    found = re.match(r"g([0-9a-f]+)", version.local or "")
    return found and found[1]
