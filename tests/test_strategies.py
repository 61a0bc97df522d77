"""What the generator draws."""

import json
import re
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from scipy.stats import binomtest

from support.judging import opened, stored
from transfuzz import anatomy, model
from transfuzz.anatomy.traits import traits
from transfuzz.constructs import CONSTRUCTS
from transfuzz.language import AREAS, Language
from transfuzz.model.arrays import TooLarge
from transfuzz.program.render import render
from transfuzz.program.types import DType
from transfuzz.strategies import programs
from transfuzz.strategies.drawing import draw_program


@pytest.fixture(scope="module")
def drawn():
    core = Language(only=frozenset({"core"}))
    return [draw_program(1, index, core) for index in range(600)]


@pytest.fixture(scope="module")
def beyond():
    areas = Language(only=frozenset(AREAS) - {"core"})
    return [draw_program(0, index, areas) for index in range(450)]


@settings(max_examples=150)
@given(programs())
def test_a_program_is_valid_and_its_source_has_the_types_that_the_checker_gave_it(program):
    source = render(program)
    try:
        leaves = model.evaluate(source.meaning).leaves
    except TooLarge:
        return
    assert {path: (leaf.shape, leaf.dtype.kind == "c") for path, leaf in leaves.items()} == {
        path: (value.type.shape, value.type.dtype is DType.COMPLEX) for path, value in source.leaves.items()
    }


def test_a_program_depends_on_its_seed_and_index_alone(drawn):
    first = [draw_program(0, index) for index in range(4)]
    assert [draw_program(0, index) for index in (3, 1)] == [first[3], first[1]]
    assert draw_program(1, 3) != first[3]
    assert len(set(drawn)) == len(drawn)


def test_programs_survive_being_stored(drawn, beyond):
    assert all(opened(json.loads(json.dumps(stored(p)))) == p for p in drawn[:50] + beyond[:80])


def test_a_program_stored_in_format_1_still_opens():
    folder = Path(__file__).parent / "data"
    program = opened(json.loads((folder / "program-format-1.json").read_text()))
    assert len(anatomy.keywords(program)) == 10
    assert render(program).leaves


def test_the_common_constructs_are_nested_in_every_order(drawn):
    common = ["jit", "vmap", "grad", "jvp", "scan", "cond", "custom_jvp"]
    pairs = [({outer}, {inner}) for outer in common for inner in common if outer != inner]
    towers = [tower for program in drawn for tower in anatomy.towers(program)]
    assert [pair for pair in pairs if not anatomy.nests(towers, pair)] == []


def test_the_whole_language_comes_up(drawn, beyond):
    spellings = r"""
        value_and_grad jax.vjp odeint custom_vjp nondiff_argnums lambda.fn, saved\[0\] reverse=True
        in_axes=.None in_axes=.1 out_axes=.0,.None out_axes=1 \{"z": \bnp.array \dj jnp.greater
        has_aux static_argnums donate_argnums policy= lax.psum unroll= batch_size stop_gradient.lax.while
        symbolic_zeros optimize_remat int_tangent Partial np.float16 RandomState zeros..0, pure_callback
        reduced= unreduced= out_sharding= with_sharding_constraint AxisType.Auto pcast
        tiled= \.at\[ with_refs boxed io_callback ordered= checkify.check vjp_order
    """
    text = "".join(render(program).text for program in drawn + beyond)
    assert set().union(*map(anatomy.keywords, drawn + beyond)) == set(CONSTRUCTS)
    assert [spelling for spelling in spellings.split() if not re.search(spelling, text)] == []


def test_a_vmap_around_a_shard_map_may_name_its_axis():
    language = Language(only=frozenset({"shard_map"}))
    assert any("spmd_axis_name" in render(draw_program(0, index, language)).text for index in range(500))


def test_rules_and_dynamics_close_over_tracers(drawn):
    wanted = {f"{keyword} closes over batched" for keyword in ("custom_jvp", "custom_vjp", "odeint")}
    assert set().union(*map(traits, drawn)) >= {*wanted, "odeint closes over perturbed"}


@pytest.mark.slow
def test_few_programs_are_wasted(drawn):
    """A sample shows only a share that is clearly above its limit. The benchmark measures it."""
    measure = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "program_quality.py"))["measure"]
    core, size = Language(only=frozenset({"core"})), 1400
    counts = measure([*drawn, *(draw_program(1, index, core) for index in range(len(drawn), size))])
    for what, limit in (("inconclusive", 0.02), ("only zero or constant results", 0.1)):
        assert binomtest(counts[what], size, limit, alternative="greater").pvalue > 0.05, what
