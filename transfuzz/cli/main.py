"""The entry point, and the one place where errors become an exit status."""

import contextlib
import signal
import sys
import traceback
from pathlib import Path
from typing import NoReturn

import click

from transfuzz import __version__
from transfuzz.cli import settings
from transfuzz.cli.add import add
from transfuzz.cli.bisect import bisect
from transfuzz.cli.check import check
from transfuzz.cli.corpus import corpus
from transfuzz.cli.coverage import coverage
from transfuzz.cli.env import env
from transfuzz.cli.history import history
from transfuzz.cli.merge import merge
from transfuzz.cli.regress import regress
from transfuzz.cli.report import report
from transfuzz.cli.run import run
from transfuzz.cli.sweep import sweep
from transfuzz.errors import UserError
from transfuzz.printable import printable


@click.group(
    commands=[run, sweep, merge, report, regress, check, bisect, history, add, coverage, corpus, env],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="transfuzz")
@click.option("--no-settings", is_flag=True, help="Ignore [tool.transfuzz] in pyproject.toml.")
def transfuzz(no_settings: bool) -> None:
    """Find programs on which JAX's transformations do not compose.

    Exit status: 0 nothing new, 1 new findings, 2 the command could not do its job.
    """
    if not no_settings:
        click.get_current_context().default_map = settings.defaults(transfuzz.commands, Path.cwd())


def main() -> NoReturn:
    run_to_exit(transfuzz, "transfuzz")


def run_to_exit(command: click.Command, name: str) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled job cleans up as after Ctrl-C
    try:
        sys.exit(command(prog_name=name, standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        _fail(error.format_message())
    except click.Abort:
        _fail("interrupted")
    except (UserError, OSError) as error:
        _fail(str(error))
    except Exception:
        traceback.print_exc()  # Python would exit with 1, which means new findings
        _fail("this is a bug in transfuzz; please report it")


def _fail(message: str) -> NoReturn:
    with contextlib.suppress(OSError):  # the log may be on the disk that is full
        click.echo(f"transfuzz: error: {printable(' '.join(message.splitlines()))}", err=True)
    sys.exit(2)
