"""`transfuzz merge`."""

from pathlib import Path

import click

from transfuzz.cli import options, outcome
from transfuzz.corpus.folder import IN_RESULTS, gather
from transfuzz.errors import UserError
from transfuzz.report.console import plain_console
from transfuzz.report.terminal import Advice, print_summary
from transfuzz.results import matrix, merging, reading, records
from transfuzz.results.folder import ResultsFolder


@click.command()
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="DIR..."
)
@options.out
@options.baseline
@options.min_programs
@options.corpus("Add to this corpus what the campaigns added to theirs.")
@click.option("--partial", "is_partial", is_flag=True, help="Accept that shards are missing or unfinished.")
@options.results_device
@options.as_json
def merge(
    paths: tuple[Path, ...],
    out: Path | None,
    baseline: tuple[Path, ...],
    min_programs: int,
    corpus: Path | None,
    is_partial: bool,
    device: str | None,
    as_json: bool,
) -> int:
    """Join the results of shards, or of several seeds, as if one run had made them.

    Each DIR is a results folder, or a folder of them.
    """
    out = out or outcome.new_folder("merged")
    outcome.check_vacant(out, "choose another --out")
    parts = [reading.read(folder) for path in paths for folder in _folders(path)]
    identity = merging.identity_of(parts)
    options.check_device(identity.device, device)
    state = merging.merge(parts, outcome.ledger(baseline, out))
    account = state.ledger.closing_account()
    columns, damage = matrix.read(part.path for part in parts)
    with ResultsFolder(out) as folder:
        for part in parts:
            folder.set_aside(part.path, (each.path for each in part.damage))
        summary = folder.save(state, account)
        gather((part.path for part in parts), [out / IN_RESULTS, *filter(None, [corpus])])
        if columns:
            matrix.save(out, columns)
    gaps = [] if is_partial else merging.absent(state.shares) + merging.unfinished(state.shares)
    damage += [each for part in parts for each in part.damage]
    is_whole = not (gaps or damage) and state.tally.conclusive >= min_programs and not account.is_undecided
    advice = Advice(bisect=["--device", "gpu"] if identity.device == "gpu" else [])
    print_summary(plain_console(stderr=as_json), state, account, out, advice, is_whole=is_whole)
    if as_json:
        click.echo(records.dumps(summary), nl=False)
    outcome.fail_if_damaged(damage)
    if gaps:
        raise UserError(f"{'; '.join(gaps)}; the rest was merged, and --partial accepts that")
    return outcome.exit_status(state, account, min_programs)


def _folders(path: Path) -> list[Path]:
    if folders := reading.folders_in(path):
        return folders
    raise UserError(f"{path} holds no results: there is no {path / records.SUMMARY}")
