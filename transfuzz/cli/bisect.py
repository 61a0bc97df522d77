"""`transfuzz bisect`."""

import json
import shlex
from pathlib import Path

import click

from transfuzz.bisection.bench import Bench, Trial
from transfuzz.bisection.inquiry import Inquiry, Stage
from transfuzz.bisection.release_search import Question
from transfuzz.bisection.repository import Repository
from transfuzz.cli import options, script_argument
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.environments.checkout import Checkout
from transfuzz.environments.index import without_passwords
from transfuzz.errors import UserError
from transfuzz.execution.scripts.endings import Failed
from transfuzz.execution.scripts.runnable import Script
from transfuzz.execution.target import Identity
from transfuzz.known.recognition import Recognised, recognise_script
from transfuzz.report import bisection
from transfuzz.report.console import plain_console
from transfuzz.results import notes, records

# The options that the command which repeats a bisection leaves out, or gives its own values.
_NOT_REPEATED = "good", "bad", "jax", "python", "workers", "as_json"


@click.command(cls=script_argument.TakesCommand)
@script_argument.argument
@click.option("--good", metavar="VERSION|REF", help="One on which it passes.  [default: searched for]")
@click.option(
    "--bad",
    metavar="VERSION|REF",
    help="One on which it fails.  [default: the one that the file names, or the installed]",
)
@click.option("--find-fix", is_flag=True, help="Search forward from the bad end, for the fix.")
@click.option("--same-failure", is_flag=True, help="Count only the bad end's failure as bad.")
@options.match
@options.repeat
@options.script_timeout
@click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="PATH",
    help="A clone of JAX, which is only read.  [default: the checkout, or one made in the cache]",
)
@click.option(
    "--stop-at",
    type=click.Choice([stage.value for stage in Stage]),
    default=Stage.COMMIT.value,
    show_default=True,
    help="How far to narrow it down.",
)
@which_jax("The same as --bad. With a checkout, --good and --bad take its git refs.")
@options.script_workers
@options.as_json
def bisect(
    script: Path | None,
    good: str | None,
    bad: str | None,
    find_fix: bool,
    same_failure: bool,
    match: str | None,
    repeat: int,
    timeout: float,
    repo: Path | None,
    stop_at: str,
    choice: Choice,
    workers: int | None,
    as_json: bool,
) -> int:
    """Find the release, the nightly and the commit at which something stopped passing."""
    given, catalog = script_argument.given(script), choice.catalog
    if bad is not None and (choice.jax or choice.python) and not choice.checkout:
        raise UserError("--jax and --python name the bad end too; give one of the three")
    checkout = choice.checkout or next(filter(None, (Checkout.at(end or "") for end in (bad, good))), None)
    repo = repo or (checkout.path if checkout and checkout.has_history else None)
    repository = Repository(repo) if repo else None
    refs_of = checkout or (Checkout(repo) if repo else None)
    bad_end = choice.version() or choice.python_version() if bad is None else catalog.resolve(bad, refs_of)
    good_end = None if good is None else catalog.resolve(good, refs_of)
    question = Question(bad_end or given.fails_on or choice.installed(), good_end, find_fix, same_failure)
    catalog.check([question.bad, *filter(None, [question.good])])

    trial = Trial(given.runnable, timeout, repeat, match)
    bench = Bench(
        catalog,
        trial,
        choice.extras + given.extras,
        workers or options.workers_for(given.runnable, choice.device),
    )
    inquiry = Inquiry.among_releases(bench, question)
    try:
        inquiry.notes += map(str, filter(None, [_known_bug(inquiry, choice.device)]))
        inquiry.deepen(Stage(stop_at), repository)
    finally:
        command = _command(inquiry, given, checkout)
        console = plain_console(stderr=as_json)
        console.print("\n".join([*inquiry.notes, "", bisection.block(inquiry, command)]))
        result = bisection.summary(inquiry, command)
        if as_json:
            click.echo(json.dumps(result, indent=2))
        notes.keep(given.runnable, records.BISECTION, choice.device, result)
    return 0


def _known_bug(inquiry: Inquiry, device: str) -> Recognised | None:
    """It is sought on the bad end that was given, which is the likeliest to fit a cure."""
    bench, bad = inquiry.bench, inquiry.question.bad
    script, ending = bench.trial.runnable, bench.tried.get(bad)
    if not isinstance(script, Script) or script.standalone or not isinstance(ending, Failed):
        return None
    return recognise_script(script, ending, Identity(str(bad), "", device), bench.environment(bad).target())


def _command(inquiry: Inquiry, given: script_argument.Given, checkout: Checkout | None) -> str:
    """Between releases or commits, since nightlies expire."""
    context, spell = click.get_current_context(), inquiry.bench.catalog.spell
    flags = ["--jax", str(checkout.path)] if checkout else []
    flags += ["--good", spell(inquiry.releases.good), "--bad", spell(inquiry.releases.bad)]
    for option in context.command.params:
        name = str(option.name)
        given_as = context.get_parameter_source(name)
        if (
            isinstance(option, click.Option)
            and given_as is not click.core.ParameterSource.DEFAULT
            and name not in _NOT_REPEATED
        ):
            for value in context.params[name] if option.multiple else [context.params[name]]:
                text = f"{value:f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
                flags += [option.opts[0]] * bool(value) if option.is_flag else [option.opts[0], text]
    words = [*flags, *given.words] if given.words[0] == "--" else [*given.words, *flags]
    return shlex.join(["transfuzz", "bisect", *map(without_passwords, words)])
