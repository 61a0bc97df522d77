"""Options that several commands share."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from transfuzz.targets.target import DEVICES

Command = TypeVar("Command", bound=Callable[..., int])

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}


def duration(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([smh]?)", text.strip().lower())
    if not match or float(match[1]) == 0:
        raise click.BadParameter(f"{text!r} is not a duration above zero, such as 90, 90s, 10m or 2h.")
    return float(match[1]) * _UNITS[match[2]]


def timeout(default: str, help: str) -> Callable[[Command], Command]:
    return click.option(
        "--timeout", default=default, callback=duration, metavar="DURATION", show_default=True, help=help
    )


def _interpreter(context: click.Context, parameter: click.Parameter, text: str) -> str:
    path = Path(text).expanduser()
    return str(path / "bin" / "python") if (path / "bin").is_dir() else str(path) if text[:1] == "~" else text


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


python = click.option(
    "--python",
    default=sys.executable,
    callback=_interpreter,
    metavar="PATH",
    help="The interpreter, or environment, whose JAX is tested.  [default: this one]",
)
device = click.option(
    "--device", type=click.Choice(DEVICES), default="cpu", show_default=True, help="Where JAX runs."
)
workers = click.option(
    "--workers",
    type=click.IntRange(min=1),
    default=_cores,
    metavar="N",
    help="How many programs run at once.  [default: one per core]",
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and the rest to standard error."
)
