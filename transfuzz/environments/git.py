"""Reads a git repository. It may be the user's, so nothing here writes to it, not even to its index."""

import os
import subprocess
from pathlib import Path

from transfuzz.environments.index import without_passwords
from transfuzz.errors import Unavailable, UserError

# In a hook, these name the user's repository.
_INHERITED = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"


class Git:
    def __init__(self, path: Path) -> None:
        """git refuses to discover a repository of another owner, as a container's checkout is.

        So this names it. That trusts no more than running the JAX in it does.
        """
        self.path = path
        self._where = "-C", str(path), *["--git-dir=.git"] * (path / ".git").exists()

    def read(self, *arguments: str) -> str:
        return git(*self._where, *arguments).decode(errors="replace").strip()

    def find(self, ref: str) -> str | None:
        """The hash of the commit that `ref` names."""
        try:
            return self.read("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        except Unavailable:
            return None

    def holds(self, commit: str, ancestor: str) -> bool:
        return self.read("rev-list", "-1", ancestor, f"^{commit}", "--") == ""

    def export(self, commit: str, folder: Path) -> None:
        """Writes its `jax` package into `folder`."""
        archive = git(*self._where, "archive", "--format=tar", "--prefix=jax/", f"{commit}:jax")
        unpacked = subprocess.run(["tar", "-xf", "-", "-C", folder], input=archive, capture_output=True)
        if unpacked.returncode:
            raise UserError(f"cannot unpack a commit: {unpacked.stderr.decode(errors='replace')[:300]}")


def git(*arguments: str | Path) -> bytes:
    """Raises `Unavailable`, with git's complaint."""
    variables = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    try:
        result = subprocess.run(
            ["git", "--no-optional-locks", "-c", "log.showSignature=false", *map(str, arguments)],
            env=variables | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError as error:
        raise Unavailable(f"cannot run git: {error.strerror}") from error
    if result.returncode:
        complaint = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise Unavailable(without_passwords(complaint.removeprefix("fatal: ")))
    return result.stdout
