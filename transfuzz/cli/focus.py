"""`--only` and `--without`."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from transfuzz.errors import UserError
from transfuzz.execution.target import Identity
from transfuzz.language import Language, all_names
from transfuzz.ops import names
from transfuzz.ops.meanings.groups import OPS
from transfuzz.ops.table import CATALOGUE
from transfuzz.spelling import unknown

_EXPLICIT_SHARDING = re.compile(r"(?i)explicit[ _-]sharding")  # as JAX's docs call that area


def argument() -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.argument("names", nargs=-1, callback=_names)


def option(flag: str, help: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(flag, multiple=True, callback=_names, metavar="NAMES", help=help)


def _names(context: click.Context, parameter: click.Parameter, texts: Sequence[str]) -> tuple[str, ...]:
    """Separated by commas or spaces, and with or without their module."""
    spelt = (_EXPLICIT_SHARDING.sub("sharding", text) for text in texts)
    words = [word for text in spelt for word in text.replace(",", " ").split()]
    if texts and not words:
        raise click.BadParameter("it needs the name of an area, a construct or an op.")
    return tuple(sorted(set(map(_of_catalogue if context.command.name == "sweep" else _of_language, words))))


def _of_language(word: str) -> str:
    """`jnp.flip` is an op that the model knows, and `jax.random.split` is not its `split`."""
    name, functions = word.rpartition(".")[2].lower(), names.named(word)
    is_modelled = any(op.name == name for each in functions for op in CATALOGUE[each].meanings)
    if name in all_names() and (is_modelled or name not in OPS or "." not in word or not functions):
        return name
    if not functions:
        raise click.BadParameter(unknown("area, construct or op", name, all_names()))
    return names.spelt(word)


def _of_catalogue(word: str) -> str:
    if not names.named(word):
        whole = "." in word
        known = {name if whole else name.rpartition(".")[2] for name in CATALOGUE}
        raise click.BadParameter(unknown("function or primitive", names.spelt(word), known))
    return names.spelt(word)


def _expanded(words: Sequence[str]) -> frozenset[str]:
    return frozenset().union(*({word} if word in all_names() else names.named(word) for word in words))


def swept(only: Sequence[str], without: Sequence[str]) -> frozenset[str]:
    chosen = frozenset().union(*map(names.named, only)) if only else frozenset(CATALOGUE)
    if not (chosen := chosen.difference(*map(names.named, without))):
        raise UserError("--without leaves no function to sweep")
    return chosen


def language(only: Sequence[str], without: Sequence[str], identity: Identity) -> Language:
    if both := sorted({*only} & {*without}):
        raise UserError(f"{', '.join(both)} is in both --only and --without")
    if "core" in without:
        raise UserError("--without core: every area is nested with the core; name the areas with --only")
    chosen = Language(identity.features, _expanded(only), _expanded(without))
    if lacking := [word for word in only if not any(map(chosen.has, _expanded([word])))]:
        raise UserError(f"--only {','.join(lacking)}: {identity} lacks it")
    return chosen
