"""What the generator draws."""

import json
import re
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings

from transfuzz import model
from transfuzz.campaign.drawing import draw_program
from transfuzz.model.arrays import Untame
from transfuzz.program import anatomy, codec
from transfuzz.program.render import render
from transfuzz.strategies import programs


@pytest.fixture(scope="module")
def drawn():
    return [draw_program(0, index) for index in range(600)]


@settings(max_examples=150)
@given(programs())
def test_a_program_is_valid_and_its_source_has_the_types_that_the_checker_gave_it(program):
    source = render(program)
    try:
        leaves = model.evaluate(source.text).leaves
    except Untame:
        return
    assert {path: (leaf.shape, leaf.dtype.name) for path, leaf in leaves.items()} == {
        path: (value.type.shape, value.type.dtype.numpy_name(x64=True))
        for path, value in source.leaves.items()
    }


def test_a_program_depends_on_its_seed_and_index_alone(drawn):
    assert [draw_program(0, index) for index in (17, 3)] == [drawn[17], drawn[3]]
    assert draw_program(1, 3) != drawn[3]
    assert len(set(drawn)) == len(drawn)


def test_programs_survive_being_stored(drawn):
    assert all(codec.from_json(json.loads(json.dumps(codec.to_json(p)))) == p for p in drawn[:100])


def test_a_program_stored_in_format_1_still_opens():
    folder = Path(__file__).parent / "data"
    program = codec.from_json(json.loads((folder / "program-format-1.json").read_text()))
    assert anatomy.keywords(program) == anatomy.KEYWORDS
    assert render(program).leaves


def test_the_common_constructs_are_nested_in_every_order(drawn):
    common = ["jit", "vmap", "grad", "jvp", "scan", "cond", "custom_jvp"]
    pairs = [({outer}, {inner}) for outer in common for inner in common if outer != inner]
    towers = [tower for program in drawn for tower in anatomy.towers(program)]
    assert [pair for pair in pairs if not anatomy.nests(towers, pair)] == []


def test_the_whole_language_comes_up(drawn):
    spellings = r"""
        value_and_grad jax.vjp odeint custom_vjp nondiff_argnums lambda.fn, saved\[0\] reverse=True
        in_axes=.None in_axes=.1 out_axes=.0,.None out_axes=1 \{"z": \bnp.array \dj jnp.greater
    """
    text = "".join(render(program).text for program in drawn)
    assert [spelling for spelling in spellings.split() if not re.search(spelling, text)] == []


def test_rules_and_dynamics_close_over_tracers(drawn):
    assert set().union(*map(anatomy.traits, drawn)) >= anatomy.TRAITS - {"odeint closes over traced bool"}


def test_few_programs_are_wasted():
    measure = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "program_quality.py"))["measure"]
    counts = measure(seed=1, programs=200)
    assert counts["inconclusive"] < 0.02 * 200
    assert counts["only zero or constant results"] < 0.1 * 200
