"""`transfuzz coverage`."""

import json
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import click

from transfuzz.cli import options
from transfuzz.cli.choice import Choice, which_jax
from transfuzz.corpus import store, survey
from transfuzz.corpus.schedule import as_program
from transfuzz.corpus.store import Corpus
from transfuzz.execution.runner import Runner
from transfuzz.explore import forms
from transfuzz.language import Language
from transfuzz.ops.left_out import BACK_ENDS, LEFT_OUT, MODULES, NO_ARRAY_FUNCTION
from transfuzz.ops.table import CATALOGUE
from transfuzz.report.console import plain_console


@click.command()
@click.option(
    "--measure", is_flag=True, help="Run the corpus and the catalogue, instead of trusting their index."
)
@which_jax("The JAX to look into.  [default: the installed one]")
@options.as_json
def coverage(measure: bool, choice: Choice, as_json: bool) -> int:
    """List the public functions, parameters and registered rules of a JAX that nothing here reaches.

    Exit status 1 means that a public function has neither a row in the catalogue nor a reason to lack one.
    """
    with survey.recording_runner(choice.target(choice.version())) as runner:
        identity, inventory = runner.identify(), runner.look_up(inventory=MODULES)
        places = _measured(store.bundled(), runner) if measure else set(store.bundled().frequency)
        parameters = forms.parameters_on(runner)
        unset = {name: forms.never_set(function.rows, parameters) for name, function in CATALOGUE.items()}
    entered = {place.partition("#")[0] for place in places}
    public = [name for name in inventory["functions"] if LEFT_OUT.get(name) != NO_ARRAY_FUNCTION]
    rules = [rule for rule in inventory["rules"] if not any(part in rule["file"] for part in BACK_ENDS)]
    missed = [
        x for x in rules if places.isdisjoint(x["places"]) and (measure or x["function"] not in entered)
    ]
    unknown = [name for name in public if name not in CATALOGUE and name not in LEFT_OUT]
    found = {
        "format": 1,
        "jax": identity.jax,
        "functions": {"total": len(public), "reached": sum(name in CATALOGUE for name in public)},
        "rules": {"total": len(rules), "reached": len(rules) - len(missed)},
        "unreached_functions": unknown,
        "unset_parameters": {name: left for name, left in unset.items() if left},
        "left_out": {name: LEFT_OUT[name] for name in inventory["functions"] if name in LEFT_OUT},
        "unreached_rules": [
            {key: x[key] for key in ("file", "line", "name", "kind", "primitive")} for x in missed
        ],
    }
    plain_console(stderr=as_json).print("\n".join(_lines(found)))
    if as_json:
        click.echo(json.dumps(found, indent=2))
    return int(bool(unknown))


def _measured(corpus: Corpus, runner: Runner) -> set[str]:
    survey.require_lines(runner)
    language = Language(runner.identify().features)
    programs = (as_program(entry, language, 0, index)[0] for index, entry in enumerate(corpus.entries))
    reached = [survey.of_program(program, runner) or {} for program in programs]
    reached += [survey.of_function(name, runner) for name in CATALOGUE]
    return {place for each in reached for place in each.values()}


def _lines(found: dict[str, Any]) -> Iterable[str]:
    yield "Rules that nothing reaches:"
    for file, rules in groupby(found["unreached_rules"], lambda rule: rule["file"]):
        yield f"  {file}: " + ", ".join(
            "{name}:{line} ({kind} of {primitive})".format(**rule) for rule in rules
        )
    unset = (f"{name}({', '.join(left)})" for name, left in found["unset_parameters"].items())
    yield f"Parameters that no row sets and no guess gives a value: {', '.join(unset) or 'none'}"
    for reason in dict.fromkeys(found["left_out"].values()):
        yield f"Left out, since {reason}: " + ", ".join(
            x for x, own in found["left_out"].items() if own == reason
        )
    yield f"Public functions that nothing reaches: {', '.join(found['unreached_functions']) or 'none'}"
    for key, what in (("functions", "public array functions"), ("rules", "rule functions")):
        total, reached = found[key]["total"], found[key]["reached"]
        yield f"JAX {found['jax']}: {reached} of {total} {what} are reached ({reached / max(total, 1):.0%})."
