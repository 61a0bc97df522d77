"""The entry point, and the one place where errors become an exit status."""

import atexit
import contextlib
import gc
import signal
import sys
import traceback
from collections import UserDict
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

from transfuzz import __version__
from transfuzz.cli import settings
from transfuzz.errors import UserError
from transfuzz.printable import printable


class _Commands(UserDict[str, click.Command]):
    """Imports each when it is asked for, since importing them all takes over a second."""

    def __init__(self) -> None:
        names = "run sweep accept merge report regress check reduce bisect history add coverage corpus env"
        super().__init__({name: click.Command(name) for name in names.split()})

    def __getitem__(self, name: str) -> click.Command:
        module = import_module(f"transfuzz.cli.{super().__getitem__(name).name}")
        command: click.Command = getattr(module, name)
        return command


@click.group(
    commands=_Commands(),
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
    atexit.register(gc.freeze)  # or Python would go through all that was imported as it ends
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
