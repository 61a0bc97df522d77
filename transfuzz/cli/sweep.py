"""`transfuzz sweep`."""

from typing import Any

import click

from transfuzz.cli import focus
from transfuzz.cli.campaign_command import carry_out, shared_options, time_option


@click.command()
@focus.argument()
@time_option("at the end of the catalogue")
@click.option("--seed", type=int, metavar="N", help="Decides the operands and options.  [default: 0]")
@click.option(
    "--fast/--no-fast",
    default=True,
    help="Really run only the trials that look wrong, or all.  [default: fast]",
)
@focus.option("--only", "The same as NAMES.")
@focus.option("--without", "Leave these out.")
@shared_options
def sweep(names: tuple[str, ...], only: tuple[str, ...], **given: Any) -> int:
    """Put JAX's public functions under each transformation and each pair, in all dtypes and at all scales.

    NAMES are functions, modules or primitives, such as jnp.flip, jnp.linalg or rev. The default is all.
    """
    return carry_out(sweep=True, only=tuple(sorted({*names, *only})), ops=(), **given)
