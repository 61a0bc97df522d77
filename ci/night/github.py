"""Speaks to GitHub Actions if it is there, and to a person if not."""

import os
from pathlib import Path

from transfuzz.markdown import code
from transfuzz.printable import printable


class Bulletin:
    """What the night comes to, for the log, the job's annotations and its summary."""

    def __init__(self) -> None:
        self.status, self.lines = 0, list[str]()

    def add(self, level: str, text: str, status: int = 0) -> None:
        self.status = max(self.status, status)
        self.lines.append(f"- **{level}:** {code(text)}")
        one_line = " ".join(printable(text).split())
        on_github = "GITHUB_ACTIONS" in os.environ
        print(
            f"::{level}::{one_line.replace('%', '%25')}" if on_github else f"{level}: {one_line}", flush=True
        )

    def broken(self, text: str) -> None:
        self.add("error", text, status=2)


def append_to(variable: str, text: str) -> None:
    """To the file that GitHub names there, if this is GitHub."""
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
