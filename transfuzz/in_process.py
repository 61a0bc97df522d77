"""Checks a function in the process that has it, for `transfuzz.check` and the pytest marker."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from transfuzz.checking import driver
from transfuzz.checking.declarations import Options
from transfuzz.checking.plan import PROGRAMS
from transfuzz.checking.results import NOT_APPLICABLE, Report, Result
from transfuzz.checking.session import Session, checking
from transfuzz.files import ACCEPTED, nearest


def new_report(function: str) -> Report:
    """With what the project has accepted, unless this environment has only been lent the plugin."""
    if nearest(ACCEPTED):
        with suppress(ImportError, SyntaxError):
            from transfuzz import accepted

            return Report(function, accepted=accepted.read().reasons)
    return Report(function)


def run_checks(session: Session, options: Options, report: Report) -> None:
    driver.run_checks(session, options, report, partial(programs, session, options))


def programs(session: Session, options: Options) -> Iterator[Result]:
    try:
        from transfuzz.campaign import own_process
    except (ImportError, SyntaxError) as error:  # this environment has only been lent the plugin
        yield Result(NOT_APPLICABLE, f"They need transfuzz to be installed here: {error}", PROGRAMS)
        return
    with checking():
        yield from own_process.results(*session.case, options)
