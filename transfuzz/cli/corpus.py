"""`transfuzz corpus`."""

from dataclasses import replace
from pathlib import Path

import click

from transfuzz.cli import focus
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.corpus import store, survey
from transfuzz.corpus.distilling import distilled
from transfuzz.corpus.store import Corpus
from transfuzz.known.given_repro import Repro
from transfuzz.known.header import BUNDLED, files_among
from transfuzz.ops.table import CATALOGUE
from transfuzz.report.console import plain_console
from transfuzz.spelling import counted

_PIECE = 100  # programs or functions, after which the file is written


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--programs", type=click.IntRange(min=0), default=3000, show_default=True, help="How many to draw."
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option(
    "--functions/--no-functions", default=True, help="Also index JAX's functions, and the regression files."
)
@focus.option("--only", "Draw only programs with one of these areas, constructs or ops.")
@which_jax("The JAX whose lines count.  [default: the installed one]")
def corpus(
    file: Path, programs: int, seed: int, functions: bool, only: tuple[str, ...], choice: Choice
) -> int:
    """Build a corpus: the cheapest generated programs that reach the most lines of JAX.

    It adds to what FILE has. The bundled corpus is transfuzz/corpus/bundled.json.xz.
    """
    built, console = store.read([file] if file.exists() else []), plain_console(stderr=True)

    def save(more: Corpus) -> Corpus:
        whole = built + more
        store.write(file, found := replace(whole, entries=distilled(whole.entries), counted=None))
        parts = counted(len(found.entries), "program"), counted(len(found.functions), "function")
        console.print(f"{file}: {' and '.join(parts)} reach {counted(len(found.frequency), 'line')}")
        return found

    with survey.recording_runner(choice.target(choice.version())) as runner:
        survey.require_lines(runner)
        language = focus.language(only, (), runner.identify())
        for start in range(0, programs, _PIECE):
            drawn = (
                survey.entry(seed, i, language, runner) for i in range(start, min(start + _PIECE, programs))
            )
            built = save(Corpus(list(filter(None, drawn))))
        names = [name for name in CATALOGUE if functions and name not in built.functions]
        for start in range(0, len(names), _PIECE):
            piece = names[start : start + _PIECE]
            built = save(
                Corpus(functions={x: frozenset(survey.of_function(x, runner).values()) for x in piece})
            )
        identity, repros = runner.identify(), map(Repro.read, files_among([BUNDLED] * functions))
        mended = [x for x in repros if x.name not in built.scripts and not x.known.range_of(identity)]
        if mended:
            save(
                Corpus(scripts={x.name: frozenset(survey.of_script(x.body, runner).values()) for x in mended})
            )
    return 0
