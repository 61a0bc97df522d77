"""The step `check`: a library's own functions on the nightly, and what the night makes of that."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import msgspec

from night.github import Bulletin
from night.steps import Night
from transfuzz.errors import UserError
from transfuzz.files import write_text
from transfuzz.markdown import fenced
from transfuzz.results import records


class Checks(msgspec.Struct):
    format: int
    faults: dict[str, str | None]  # by command, the report if there is a fault; lacking if it could not run


def commands(text: str) -> list[str]:
    """Each line holds the arguments of one `transfuzz check`."""
    try:
        lines = [shlex.split(line, comments=True) for line in text.splitlines()]
    except ValueError as error:
        raise UserError(f"--check: {error}") from error
    return [shlex.join(words) for words in lines if words]


def check(night: Night, wanted: list[str]) -> int:
    done = Checks(records.FORMAT, {})
    for command in wanted:
        status, answer = night.on_jax("check", *shlex.split(command), f"--jax={night.plan.jax}")
        if status in (0, 1) and answer:
            done.faults[command] = (
                "\n\n".join(x["report"] for x in answer.get("matrix", [answer]) if x["faults"]) or None
            )
        write_text(_file(night), records.dumps(done))
    return 0 if done.faults.keys() >= set(wanted) else 2


def weigh(night: Night, wanted: list[str], bulletin: Bulletin) -> Iterator[str]:
    """Gives a section of the summary for each function at fault."""
    faults = records.load(_file(night), Checks).faults if _file(night).exists() else {}
    for command in dict.fromkeys([*wanted, *faults]):
        if command not in faults:
            bulletin.broken(f"check {command} could not run; the log says why")
        elif report := faults[command]:
            bulletin.add("error", f"check {command} found a fault", status=1)
            yield fenced(report, "text")


def _file(night: Night) -> Path:
    return night.out / "checks.json"
