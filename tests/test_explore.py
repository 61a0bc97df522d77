"""Guessed calls in any context, against a base."""

import json
import sys
from dataclasses import replace
from random import Random

import pytest

from support import faults
from support.commands import run_script, transfuzz
from transfuzz import codec
from transfuzz.execution.recording import Recording
from transfuzz.execution.runner import Runner
from transfuzz.explore import forms, layers
from transfuzz.explore.decisions import Decisions, Space
from transfuzz.explore.search import Aim, Explorer
from transfuzz.explore.subjects import BEYOND_THE_CATALOGUE, SUBJECTS
from transfuzz.language import Language
from transfuzz.oracle.scene import EXPLICIT
from transfuzz.oracle.verdict import Kind
from transfuzz.triage.finding import Case
from transfuzz.triage.repro import repro

ROWS = {row.name: row for row in reversed(SUBJECTS)}
FAULTS = """
import jax.numpy as jnp
def on_a_mesh(y):
    return "@x" in str(jax.typeof(y))
wrap_call(lax, "sin", lambda y: fail(y) if on_a_mesh(y) else y)
wrap_call(lax, "cos", lambda y: jax.sharding.reshard(y, jax.P()) if on_a_mesh(y) else y)
wrap_call(lax, "tan", lambda y: 2 * y if y.dtype == "bfloat16" else y)
"""


@pytest.fixture(scope="module")
def space(runner):
    return Space(
        Language(runner.identify().features), ["jax_enable_checks=True"], forms.parameters_on(runner)
    )


@pytest.fixture(scope="module")
def broken(tmp_path_factory, runner):
    with Runner(faults.plant(tmp_path_factory.mktemp("broken"), FAULTS), timeout=30) as change:
        change.base, change.recording = runner, Recording()
        yield change


def test_jax_accepts_the_plainest_layer_of_each_kind(space, runner):
    tests = {
        kind: space.test(Decisions(ROWS["jnp.negative"], layers=((kind, 0),))) for kind in layers.WEIGHTS
    }
    assert {kind: error for kind, test in tests.items() if (error := test.traced(runner).error)} == {}


def test_jax_accepts_some_form_of_each_further_subject(space, runner):
    def is_accepted(row):
        tries = (
            Decisions(row, seed, *context)
            for seed in range(30)
            for context in [((), ""), ((), "Auto"), ((("shard_map", seed),), EXPLICIT)]
        )
        return any(not space.test(each).traced(runner).error for each in tries)

    assert [row.name for row in BEYOND_THE_CATALOGUE if not is_accepted(row)] == []


def test_any_decisions_make_valid_python_that_can_be_stored(space):
    random = Random(0)
    for row in random.sample(SUBJECTS, 150):
        test = space.test(space.mutant(space.fresh(row, random), space.fresh(row, random), random))
        compile(test.source.text, "<call>", "exec")
        assert codec.from_json(json.loads(json.dumps(codec.to_json(test)))) == test


def test_a_parameter_gets_the_values_that_its_documentation_names(space):
    forms_of_it = {
        forms.varied("jnp.pad(x, 1)", "jnp.pad", ["x"], space.parameters, Random(seed)) for seed in range(200)
    }
    for part in ("mode='wrap'", "pad_width=1", "np.int32(1)", "x.pad("):
        assert any(part in each for each in forms_of_it), part


def test_a_flag_that_changed_code_reads_is_turned_over(runner):
    assert runner.look_up(flags=["enable_checks", "value", "jax_platforms"])["flags"] == [
        "jax_enable_checks=True"
    ]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("lax.cos", Kind.WRONG_SHARDING),
        pytest.param("lax.sin", Kind.EXCEPTION, marks=pytest.mark.slow),
        pytest.param("lax.tan", Kind.WRONG_VALUE, marks=pytest.mark.slow),
    ],
)
def test_what_differs_from_the_base_is_shrunk_to_a_repro_that_passes_there(
    broken, space, tmp_path, name, kind
):
    explorer = Explorer(broken, space.language, Aim(functions=[name]))
    explorer._next = lambda random: replace(
        space.fresh(ROWS[name], random), form=0, steps=0, flag="", layers=(("jit", 1),)
    )
    found = next(each for seed in range(60) if (each := explorer.round(Random(seed))).failures)
    [(test, failure)] = found.failures
    assert (failure.kind, test.context.layers) == (kind, ())
    (script := tmp_path / "repro.py").write_text(repro(Case(test, failure), "JAX"))
    assert run_script(broken.target.python, script).returncode == 1
    assert run_script(sys.executable, script).returncode == 0


@pytest.mark.slow
def test_no_guess_is_a_regression_against_the_same_jax(tmp_path):
    result = transfuzz("run", f"--against={sys.executable}", "--time=30s", "--json", cwd=tmp_path)
    assert (result.returncode, json.loads(result.stdout)["traced_calls"] > 100) == (0, True)
