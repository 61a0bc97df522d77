"""The argument of `bisect` and `history`: a script, a finding's folder, or after `--` a command."""

from dataclasses import dataclass
from pathlib import Path

import click
from packaging.version import Version

from transfuzz.environments.extras import Extras
from transfuzz.errors import UserError
from transfuzz.execution.scripts.runnable import Command, Runnable
from transfuzz.known.given_repro import Repro

_AFTER_DASHES = "transfuzz.command"


class TakesCommand(click.Command):
    """Click drops `--`, so this keeps what follows it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        dashes = args.index("--") if "--" in args else len(args)
        ctx.meta[_AFTER_DASHES] = tuple(args[dashes + 1 :])
        return super().parse_args(ctx, args[:dashes])


argument = click.argument(
    "script",
    required=False,
    type=click.Path(exists=True, path_type=Path),
    metavar="SCRIPT | FINDING | -- COMMAND...",
)


@dataclass(frozen=True)
class Given:
    runnable: Runnable
    extras: Extras
    words: tuple[str, ...]  # as they were typed
    fails_on: Version | None = None


def given(script: Path | None) -> Given:
    words: tuple[str, ...] = click.get_current_context().meta[_AFTER_DASHES]
    if script and words:
        raise UserError(
            f"give a script or a command, not both; for arguments: -- python {script} ARGUMENT..."
        )
    if len(words) == 1 and words[0].endswith(".py"):
        script = Path(words[0])
    if script:
        repro = Repro.read(script)
        return Given(repro.script, repro.extras, (str(script),), repro.fails_on)
    if not words:
        raise UserError("give a script, a finding's folder, or after -- a command")
    command = Command(words)
    extras = Extras(("pytest",) if command.is_pytest else ())
    if words[0].startswith("python") and len(words) > 1 and words[1].endswith(".py"):
        repro = Repro.read(Path(words[1]))
        if repro.tests:
            raise UserError(f"python would not run {repro.tests[0]}; give {words[1]} alone, or to pytest")
        extras += repro.extras
    return Given(command, extras, ("--", *words))
