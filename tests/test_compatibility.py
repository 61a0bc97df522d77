"""What the release at commit 5b0bcfb offered and stored, as it wrote that down itself, still holds."""

import importlib
import inspect
import json
from pathlib import Path

import click
import pytest

from support import mistakes
from support.commands import answer, transfuzz
from support.judging import opened, stored
from support.results import summary
from transfuzz.calls.enumeration import Signature
from transfuzz.checking import plan
from transfuzz.checking.declarations import TRANSFORMATIONS, Options
from transfuzz.cli import settings
from transfuzz.cli.main import transfuzz as group
from transfuzz.known.header import load
from transfuzz.language import all_names
from transfuzz.program.render import render
from transfuzz.program.traits import all_traits

DATA = Path(__file__).with_name("data")
RELEASED = json.loads((DATA / "interface-5b0bcfb.json").read_text())


@pytest.mark.parametrize("words", RELEASED["flags"])
def test_each_command_has_its_flags(words):
    command = group
    for word in words.split():
        command = command.commands[word]
    options = [each for each in command.params if isinstance(each, click.Option)]
    assert {flag for each in options for flag in each.opts + each.secondary_opts} >= {
        *RELEASED["flags"][words]
    }


def test_the_python_names_take_their_parameters_in_the_same_order():
    for module, names in RELEASED["python"].items():
        assert {*importlib.import_module(module).__all__} >= {*names}
    for dotted, parameters in RELEASED["parameters"].items():
        module, _, name = dotted.rpartition(".")
        now = list(inspect.signature(getattr(importlib.import_module(module), name)).parameters)
        assert now[: len(parameters)] == parameters


def test_check_has_its_names_and_its_keys(tmp_path):
    signature = Signature(["x", "y"], ["x", "y"], {"x": 1, "y": 2})
    assert {*map(str, plan.steps(signature, Options(state=("x",))))} >= {*RELEASED["check_names"]}
    skips = [f"--skip={kind}" for kind in TRANSFORMATIONS]
    found = answer(transfuzz("check", f"{mistakes.__file__}:small", *skips, "--json", cwd=tmp_path))
    assert (found["format"], found.keys() >= {*RELEASED["check_keys"]}) == (1, True)
    assert found["checks"][0].keys() >= {*RELEASED["check_result_keys"]}


def test_results_keep_their_keys(tmp_path):
    old = summary(DATA / "results-5b0bcfb")
    new = answer(transfuzz("merge", DATA / "results-5b0bcfb", "--json", cwd=tmp_path))
    assert (new["format"], new.keys() >= old.keys()) == (1, True)
    for shelf in ("findings", "runs"):
        assert new[shelf][0].keys() >= old[shelf][0].keys()


def test_stored_programs_with_every_kind_of_node_open_and_have_the_same_text():
    for each in RELEASED["programs"]:
        program = opened(each["stored"])
        text = render(program).text.replace("jax.devices()[:2]", "jax.devices()")  # it has more now
        assert (text, opened(stored(program))) == (each["text"], program)


def test_headers_and_the_words_that_patterns_and_settings_use_are_still_known(write):
    assert all(load(write(header + "pass")).affected for header in RELEASED["headers"])
    assert all_traits() >= {*RELEASED["traits"]}
    assert all_names() >= {*RELEASED["focus_names"]}
    table = "[tool.transfuzz]\nformat = 1\nonly = ['scan']\n[tool.transfuzz.check]\nbudget = '1m'"
    found = settings.defaults(group.commands, write(table, "pyproject.toml").parent)
    assert (found["run"]["only"], found["check"]["budget"]) == (["scan"], "1m")
