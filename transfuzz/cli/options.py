"""Options that several commands share."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from transfuzz.errors import UserError
from transfuzz.execution import gpus
from transfuzz.execution.scripts.runnable import Runnable, Script
from transfuzz.execution.scripts.spawn import TIMEOUT
from transfuzz.execution.target import DEVICES
from transfuzz.files import ACCEPTED
from transfuzz.spelling import seconds_in

Command = TypeVar("Command", bound=Callable[..., int])


def duration(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        return seconds_in(text)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from error


def size(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([mg])(?:i?b?)", text.strip().lower())
    if not match or float(match[1]) == 0:
        raise click.BadParameter(f"{text!r} is not a size above zero, such as 800M or 4G.")
    return math.ceil(float(match[1]) * (2**20 if match[2] == "m" else 2**30))


def timeout(default: str, help: str) -> Callable[[Command], Command]:
    return click.option(
        "--timeout", default=default, callback=duration, metavar="DURATION", show_default=True, help=help
    )


def how_many_workers(help: str) -> Callable[[Command], Command]:
    return click.option("--workers", type=click.IntRange(min=1), metavar="N", help=help)


def all_workers(device: str) -> int:
    """One per core, as far as the GPUs have memory for them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, gpus.room() or cores) if device == "gpu" else cores


def was_typed(name: str) -> bool:
    """Or else the parameter has its default, which may be a setting."""
    return click.get_current_context().get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE


def is_default(name: str) -> bool:
    """Neither typed nor a setting."""
    return click.get_current_context().get_parameter_source(name) is click.core.ParameterSource.DEFAULT


def check_device(found: str, wanted: str | None) -> None:
    if wanted not in (None, found):
        raise UserError(f"these results are from a {found}, not a {wanted}")


def workers_for(runnable: Runnable, device: str) -> int:
    """A command may write files, or use all cores by itself."""
    return all_workers(device) if isinstance(runnable, Script) else 1


def _some_text(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise click.BadParameter("it is empty, so every failure would match.")
    return text


script_timeout = timeout(f"{TIMEOUT}s", "The CPU time after which a script counts as hanging.")
match = click.option(
    "--match", callback=_some_text, metavar="TEXT", help="Count only failures whose output has this text."
)
repeat = click.option(
    "--repeat",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="For a flaky script: one failure in N runs is a failure.",
)
oldest = click.option(
    "--from", "oldest", metavar="VERSION", help="The first version to try.  [default: the oldest]"
)
newest = click.option("--to", "newest", metavar="VERSION", help="The last version to try.  [default: latest]")
script_workers = how_many_workers("How many versions run at once.  [default: one per core; 1 for a command]")
device = click.option(
    "--device", type=click.Choice(DEVICES), default="cpu", show_default=True, help="Where JAX runs."
)
results_device = click.option(
    "--device", type=click.Choice(DEVICES), help="Refuse results that are from another device."
)
out = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new or empty folder for the results.  [default: one under transfuzz-results/]",
)
baseline = click.option(
    "--baseline",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Earlier results, or a folder of them. What they found is not new.",
)
accepted = click.option(
    "--accepted",
    "accepted_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help=f"The findings that are intended.  [default: the nearest {ACCEPTED}]",
)
min_programs = click.option(
    "--min-programs",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Fail unless this many programs got a verdict.",
)
workers = how_many_workers("How many programs run at once.  [default: one per core]")
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and the rest to standard error."
)


def corpus(help: str) -> Callable[[Command], Command]:
    return click.option("--corpus", type=click.Path(path_type=Path), metavar="DIR", help=help)
