"""What the releases at commits 5b0bcfb and 93403bf offered and stored still holds."""

import importlib
import inspect
import json
import lzma
import re
from dataclasses import replace
from pathlib import Path

import click
import jax
import numpy as np
import pytest

from support import mistakes
from support.commands import answer, transfuzz
from support.judging import opened, stored
from support.results import summary
from transfuzz import codec
from transfuzz.anatomy.traits import all_traits
from transfuzz.calls.enumeration import Signature
from transfuzz.checking import plan
from transfuzz.checking.declarations import TRANSFORMATIONS, Options
from transfuzz.cli import settings
from transfuzz.cli.main import transfuzz as group
from transfuzz.corpus import store
from transfuzz.known.header import load
from transfuzz.language import Language, all_names
from transfuzz.oracle.judge import judge
from transfuzz.oracle.verdict import Failure
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.render import render
from transfuzz.program.text.writer import Writer
from transfuzz.strategies import kinds
from transfuzz.strategies.drawing import draw_recorded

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


@pytest.mark.parametrize("folder", ["results-5b0bcfb", "results-93403bf"])
def test_results_keep_their_keys(folder, tmp_path):
    old = summary(DATA / folder)
    new = json.loads(transfuzz("merge", DATA / folder, "--json", cwd=tmp_path).stdout)
    assert (new["format"], new.keys() >= old.keys()) == (1, True)
    for shelf in ("findings", "runs"):
        assert new[shelf][0].keys() >= old[shelf][0].keys()


def test_stored_programs_with_every_kind_of_node_open_and_have_the_same_text():
    for each in RELEASED["programs"]:
        program = opened(each["stored"])
        text = render(program).text.replace("jax.devices()[:2]", "jax.devices()")  # it has more now
        assert opened(stored(program)) == program
        assert text == each["text"] or "shard_map" in text


def test_a_shard_map_of_format_1_gives_what_it_gave(runner):
    [*olds] = (each for each in RELEASED["programs"] if "shard_map" in each["text"])
    assert olds
    for each in olds:
        source = render(opened(each["stored"]))
        then = replace(source, text=each["text"].replace("jax.devices()", "jax.devices()[:2]"))
        old, new = (runner.run(x, AS_WRITTEN).leaves for x in (then, source))
        assert old.keys() == new.keys()
        for path in old:
            np.testing.assert_allclose(new[path].values, old[path].values, rtol=1e-5)


def test_a_corpus_of_format_1_opens_with_its_programs_and_its_choices(monkeypatch):
    """A stored choice among weighted options means the same option only under the same weights."""
    then = {"tower": 34, "even_tower": 11, "shallow": 33, "array_ops": 12, "large_arrays": 4, "functions": 6}
    monkeypatch.setattr(kinds, "_KINDS", {getattr(kinds, f"_{name}"): x for name, x in then.items()})
    entries = store.read([DATA / "corpus-93403bf.json.xz"]).entries
    texts = json.loads(lzma.decompress((DATA / "texts-93403bf.json.xz").read_bytes()))
    # The helpers for hijax, where a box is opened and the order of helpers are no part of a program.
    monkeypatch.setattr(Writer, "unboxes_at_once", lambda *_: False)
    helper = re.compile(r"^def (box_type|as_primitive).*?^(?=\S)", re.DOTALL | re.MULTILINE)

    def parts(text):
        return sorted(helper.sub("", text).split("\n\n"))

    assert [parts(render(each.program).text) for each in entries] == [parts(text) for text in texts]
    again = [draw_recorded(0, 0, Language(each.features), each.choices)[0] for each in entries]
    assert sum(a == b.program for a, b in zip(again, entries, strict=True)) >= 15  # that release redrew 18


def test_the_findings_of_a_released_sweep_still_fail(runner):
    folder = DATA / "results-93403bf"
    for file in folder.glob("findings/*/program.json"):
        test = codec.from_json(json.loads(file.read_text()))
        assert test.ops in (("jnp.sinc",), ("jnp.vander",))
        assert isinstance(judge(test, runner), Failure) or jax.__version__ != summary(folder)["jax"]


def test_headers_and_the_words_that_patterns_and_settings_use_are_still_known(write):
    assert all(load(write(header + "pass")).affected for header in RELEASED["headers"])
    assert all_traits() >= {*RELEASED["traits"]}
    assert all_names() >= {*RELEASED["focus_names"]}
    table = "[tool.transfuzz]\nformat = 1\nonly = ['scan']\n[tool.transfuzz.check]\nbudget = '1m'"
    found = settings.defaults(group.commands, write(table, "pyproject.toml").parent)
    assert (found["run"]["only"], found["check"]["budget"]) == (["scan"], "1m")
