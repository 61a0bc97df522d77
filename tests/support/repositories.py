"""Git repositories of JAX."""

import shutil
import subprocess


class History:
    """A repository in which the real code of one release turns into that of the next."""

    def __init__(self, path, environment):
        self.path, self._environment = path, environment
        path.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(
            command, cwd=self.path, check=True, capture_output=True, text=True
        ).stdout.strip()

    def become(self, version):
        shutil.rmtree(self.path / "jax", ignore_errors=True)
        package = self._environment(version).package
        shutil.copytree(package, self.path / "jax", ignore=shutil.ignore_patterns("__pycache__"))

    def commit(self, title, file="jax/version.py", appending="\n"):
        with (self.path / file).open("a") as stream:
            stream.write(appending)
        self.git("add", "--all")
        self.git("commit", "--message", title)
        return self.git("rev-parse", "HEAD")

    def snapshot(self):
        return {file: file.stat().st_mtime_ns for file in self.path.rglob("*")}
