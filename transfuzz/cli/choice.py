"""The options that say which JAX, and what is installed with it."""

import functools
import importlib.metadata
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click
from packaging.version import Version

from transfuzz.cli import options
from transfuzz.environments.catalog import LATEST, Catalog, UnknownJax
from transfuzz.environments.checkout import Checkout
from transfuzz.environments.extras import Extras, from_arguments
from transfuzz.errors import UserError
from transfuzz.execution.process import start_worker
from transfuzz.execution.target import Target
from transfuzz.report.console import plain_console
from transfuzz.versions import parse_version


@dataclass(frozen=True)
class Choice:
    jax: tuple[str, ...] = ()
    python: str | None = None
    packages: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    index_url: str | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.python is not None and not self.python.strip():
            raise UserError(
                "--python is empty; name an interpreter, or leave it out to test the installed JAX"
            )
        if self.jax and self.python:
            raise UserError("give --jax or --python, not both")

    @functools.cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.index_url, plain_console(stderr=True).print, self.device)

    @functools.cached_property
    def extras(self) -> Extras:
        return from_arguments(self.packages, self.files)

    @functools.cached_property
    def checkout(self) -> Checkout | None:
        """The one that `--jax` names, whose git refs other options then take."""
        return next(filter(None, map(Checkout.at, self.jax)), None)

    def versions(self) -> list[Version]:
        """Those that `--jax` names. Without it, the user's settings for uv and pip are not even read."""
        return list(dict.fromkeys(self.catalog.resolve(text) for text in self.jax))

    def version(self) -> Version | None:
        if len(versions := self.versions()) > 1:
            raise UserError("this command takes one --jax")
        return versions[0] if versions else None

    def base(self, text: str) -> Version | str:
        """What `--against` names: a version, a checkout or a git ref of ours, or else an interpreter."""
        interpreter, is_ours = _interpreter_in(text), self.checkout and self.checkout.ref(text)
        if text.strip() and not (is_ours or Checkout.at(text)) and shutil.which(interpreter):
            return interpreter
        try:
            return self.catalog.resolve(text, self.checkout)
        except UnknownJax as error:
            hint = "" if self.checkout else "; for a git ref, name its checkout with --jax"
            raise UserError(f"--against: {error}, nor an interpreter{hint}") from error

    def base_target(self, text: str, needed: Extras) -> Target:
        base = self.base(text)
        if isinstance(base, str):
            return Target(base, self.device)
        return self.catalog.environment(base, self.extras + needed).target()

    def python_version(self) -> Version | None:
        if not self.python:
            return None
        with start_worker(Target(self.python)) as worker:
            return parse_version(worker.identity.jax)

    def installed(self) -> Version:
        """Or else the latest release: a JAX that was built from source is in no index."""
        try:
            version = Version(importlib.metadata.version("jax"))
        except importlib.metadata.PackageNotFoundError:
            return self.catalog.resolve(LATEST)
        return self.catalog.resolve(LATEST if version.is_prerelease else str(version))

    def target(self, version: Version | None, needed: Extras | None = None) -> Target:
        """Without a version, an interpreter as it is, unless something has to be added to its JAX."""
        needed = needed or Extras()
        if version is None:
            if self.python and (self.packages or self.files):
                raise UserError("--with cannot add to the environment of --python; use --jax in its place")
            if self.python or (self.extras.come_with_jax and needed.are_installed):
                return Target(self.python or sys.executable, self.device)
        return self.catalog.environment(version or self.installed(), self.extras + needed).target()


def _interpreter(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    return None if text is None else _interpreter_in(text)


def _interpreter_in(text: str) -> str:
    """By its whole path, since repros run in other folders. A bare name is left to `PATH`."""
    path = Path(text).expanduser().absolute()
    if text and (path / "bin").is_dir():
        return str(path / "bin" / "python")
    return str(path) if os.sep in text else text


def _url(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text and not text.strip().startswith(("http://", "https://")):
        raise click.BadParameter("it must start with http:// or https://.")
    return text and text.strip()


# The settings that give way to an option on the command line, since the two cannot go together.
_RIVALS = {"jax": ("python",), "python": ("jax", "packages", "files")}
_PYTHON = click.option(
    "--python",
    callback=_interpreter,
    metavar="PATH",
    help="An interpreter, or environment, in place of --jax.",
)
_WITH = (
    click.option("--with", "packages", multiple=True, metavar="PACKAGE", help="Install this too."),
    click.option(
        "--with-requirements",
        "files",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Install these too. Its lines for JAX itself are ignored.",
    ),
)
_INDEX_URL = click.option(
    "--index-url",
    callback=_url,
    metavar="URL",
    help="The package index with nightlies.  [default: JAX's own]",
)


def which_jax(help: str, *, extras: bool = True) -> Callable[[Callable[..., int]], Callable[..., int]]:
    """Adds the options, and hands them to the command as `choice`."""

    def decorate(command: Callable[..., int]) -> Callable[..., int]:
        @functools.wraps(command)
        def with_choice(**arguments: Any) -> int:
            chosen = {
                each.name: arguments.pop(each.name) for each in fields(Choice) if each.name in arguments
            }
            for typed, rivals in _RIVALS.items():
                for name in rivals if options.was_typed(typed) else ():
                    if not options.was_typed(name):
                        chosen.pop(name, None)
            return command(choice=Choice(**chosen), **arguments)

        jax = click.option("--jax", multiple=True, metavar="VERSION|latest|nightly|CHECKOUT", help=help)
        for option in reversed([jax, _PYTHON, *(_WITH if extras else ()), _INDEX_URL, options.device]):
            option(with_choice)
        return with_choice

    return decorate
