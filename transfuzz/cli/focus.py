"""`--only` and `--without`."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from transfuzz.errors import UserError
from transfuzz.execution.target import Identity
from transfuzz.language import Language, all_names
from transfuzz.spelling import unknown

_EXPLICIT_SHARDING = re.compile(r"(?i)explicit[ _-]sharding")  # as JAX's docs call that area


def option(flag: str, help: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(flag, multiple=True, callback=_names, metavar="NAMES", help=help)


def _names(context: click.Context, parameter: click.Parameter, texts: Sequence[str]) -> tuple[str, ...]:
    """Separated by commas or spaces, and with or without their module."""
    spelt = (_EXPLICIT_SHARDING.sub("sharding", text) for text in texts)
    words = [word for text in spelt for word in text.replace(",", " ").split()]
    if texts and not words:
        raise click.BadParameter("it needs the name of an area, a construct or an op.")
    names = {word.rpartition(".")[2].lower() for word in words}
    for name in sorted(names - all_names()):
        raise click.BadParameter(unknown("area, construct or op", name, all_names()))
    return tuple(sorted(names))


def language(only: Sequence[str], without: Sequence[str], identity: Identity) -> Language:
    if both := sorted({*only} & {*without}):
        raise UserError(f"{', '.join(both)} is in both --only and --without")
    if "core" in without:
        raise UserError("--without core: every area is nested with the core; name the areas with --only")
    chosen = Language(identity.features, frozenset(only), frozenset(without))
    if lacking := [name for name in only if not chosen.has(name)]:
        raise UserError(f"--only {','.join(lacking)}: {identity} lacks it")
    return chosen
