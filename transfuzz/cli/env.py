"""`transfuzz env`."""

import json
import shlex
from collections.abc import Iterable
from datetime import datetime

import click
from packaging.version import Version
from rich.filesize import decimal

from transfuzz.cli import options
from transfuzz.environments.cache import Cache, Environment
from transfuzz.environments.catalog import NIGHTLY, Catalog
from transfuzz.execution.target import DEVICES
from transfuzz.report.console import plain_console
from transfuzz.spelling import counted

_versions = click.argument("versions", nargs=-1, metavar="[VERSION]...")
_jax = click.option("--jax", multiple=True, metavar="VERSION|latest|nightly", help="The same as VERSION.")
_device = click.option("--device", type=click.Choice(DEVICES), help="Only those built for this device.")


@click.group()
def env() -> None:
    """Manage the cache of environments that --jax, bisect, history and add build."""


@env.command("list")
@_versions
@_jax
@_device
@options.as_json
def list_(versions: tuple[str, ...], jax: tuple[str, ...], device: str | None, as_json: bool) -> int:
    """Show the environments that are ready: all, or those of some versions."""
    cache, console = Cache(), plain_console(stderr=as_json)
    environments = _chosen(cache, versions + jax, device)
    rows = [("JAX", "jaxlib", "Python", "device", "last used", "interpreter", "with")]
    rows += [
        (
            e.jax,
            e.jaxlib,
            e.python,
            e.device,
            f"{e.last_used:%Y-%m-%d}",
            shlex.join(e.target().command),
            ", ".join(e.extras),
        )
        for e in environments
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows if environments else []:
        console.print("  ".join(map(str.ljust, row, widths)).rstrip())
    size = cache.size()
    console.print(
        f"{counted(len(environments), 'environment')}. The cache, {cache.root}, takes {decimal(size)}."
    )
    if as_json:
        result = {"cache": str(cache.root), "bytes": size, "environments": list(map(_row, environments))}
        click.echo(json.dumps(result, indent=2))
    return 0


@env.command()
@_versions
@_jax
@_device
@click.option(
    "--unused-for", callback=options.duration, metavar="DURATION", help="Only those not used in, say, 30d."
)
@options.as_json
def prune(
    versions: tuple[str, ...],
    jax: tuple[str, ...],
    device: str | None,
    unused_for: float | None,
    as_json: bool,
) -> int:
    """Remove the environments of some versions, or else the whole cache. What a command is using stays."""
    cache, console = Cache(), plain_console(stderr=as_json)
    chosen, before = _chosen(cache, versions + jax, device), cache.size()
    if unused_for:
        chosen = [each for each in chosen if (datetime.now() - each.last_used).total_seconds() > unused_for]
    removed = [environment.jax for environment in chosen if cache.remove(environment.key)]
    cache.remove_unfinished()
    if not (versions or jax or device or unused_for):
        cache.remove_folder(cache.clone)
    if removed or not (versions or jax or device):
        cache.remove_folder(cache.downloads)  # the environments that stay keep their own links to these files
    freed, busy = max(before - cache.size(), 0), len(chosen) - len(removed)
    console.print(f"Removed {counted(len(removed), 'environment')}, and freed {decimal(freed)}.")
    if busy:
        console.print(f"Kept {busy} that a command is using.")
    if as_json:
        click.echo(json.dumps({"removed": removed, "in_use": busy, "freed_bytes": freed}, indent=2))
    return 0


def _chosen(cache: Cache, names: Iterable[str], device: str | None) -> list[Environment]:
    """Here `nightly` means all of them."""
    environments = [each for each in cache.environments() if device in (None, each.device)]
    environments.sort(key=lambda each: Version(each.jax))
    words = {name.strip().lower() for name in names}
    if not words:
        return environments
    versions = set(map(Catalog().resolve, words - {NIGHTLY}))
    return [
        each
        for each in environments
        if Version(each.jax) in versions or (NIGHTLY in words and Version(each.jax).is_prerelease)
    ]


def _row(environment: Environment) -> dict[str, object]:
    return {
        "jax": environment.jax,
        "jaxlib": environment.jaxlib,
        "python": environment.python,
        "device": environment.device,
        "with": environment.extras,
        "interpreter": str(environment.interpreter),
        "package": str(environment.package),
        "last_used": environment.last_used.astimezone().isoformat(timespec="seconds"),
    }
