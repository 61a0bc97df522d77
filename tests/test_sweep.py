"""The catalogue, and the sweep on real JAX with faults planted in single ops."""

import json
import sys

import pytest

from support import faults
from support.commands import answer, assert_refused, run_script, transfuzz
from support.judging import judge
from transfuzz import anatomy, codec
from transfuzz.execution.identify import identify
from transfuzz.execution.runner import Runner
from transfuzz.language import Language
from transfuzz.ops import names
from transfuzz.ops.left_out import LEFT_OUT
from transfuzz.ops.table import CATALOGUE, ROWS
from transfuzz.ops.variants import Depth, Drawn, variants
from transfuzz.oracle.verdict import Failure, Kind, Passed
from transfuzz.strategies.drawing import draw_program
from transfuzz.sweep.examine import examine_call
from transfuzz.sweep.table import COLUMNS, Status

# Each is in another op, so that one JAX can have them all.
FAULTS = """
import jax.numpy as jnp
def rule(primitive, slope):
    ad.primitive_jvps[primitive] = lambda xs, ts, **p: (primitive.bind(*xs, **p), ts[0] * slope(xs[0]))

rule(lax.expm1_p, lambda x: lax.expm1(x) + 1)
rule(lax.sinh_p, lambda x: 1.1 * lax.cosh(x))
rule(lax.erf_p, lambda x: 1.1283791670955126 * jnp.exp(x) * jnp.exp(-x * x - x))

def only_along_the_first_axis(axis, args, dims, rule=batching.fancy_primitive_batchers[lax.rev_p], **params):
    return rule(axis, args, [dims[0] and 0], **params)[0], dims[0]
batching.fancy_primitive_batchers[lax.rev_p] = only_along_the_first_axis

def refuses_bfloat16(xs, ts, rule=ad.primitive_jvps[lax.cbrt_p], **params):
    assert xs[0].dtype != jnp.bfloat16, "planted fault"
    return rule(xs, ts, **params)
ad.primitive_jvps[lax.cbrt_p] = refuses_bfloat16
wrap_call(jnp, "hypot", lambda result: result * 1.01)
"""


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    return faults.plant(tmp_path_factory.mktemp("broken"), FAULTS)


@pytest.fixture(scope="module")
def on_broken(broken):
    with Runner(broken, timeout=60) as runner:
        yield runner


def swept(name, runner, depth, dtype=None):
    chosen = (x for x in variants(frozenset([name])) if x.depth is depth and dtype in (None, x.dtypes[0]))
    return examine_call(Drawn(next(chosen), seed=0), runner)


@pytest.mark.parametrize(
    ("name", "depth", "dtype", "kind", "tower"),
    [
        ("lax.sinh", Depth.PAIRS, None, Kind.WRONG_VALUE, ("jvp",)),
        ("lax.rev", Depth.PAIRS, None, Kind.WRONG_VALUE, ("vmap",)),
        ("lax.expm1", Depth.POINTS, None, Kind.INACCURATE, ("jacfwd",)),
        ("lax.erf", Depth.POINTS, None, Kind.NOT_FINITE, ("jacfwd",)),
        ("lax.cbrt", Depth.BRIEF, "bfloat16", Kind.EXCEPTION, ("jvp",)),
        ("jnp.hypot", Depth.BRIEF, "float32", Kind.WRONG_VALUE, ()),
    ],
)
def test_a_fault_in_one_op_is_reported_once_at_its_simplest(on_broken, name, depth, dtype, kind, tower):
    (test, failure), *at_other_points = swept(name, on_broken, depth, dtype).failures
    assert (failure.kind, test.context.kinds) == (kind, tower)
    assert all(other.point != test.point for other, _ in at_other_points)
    assert codec.from_json(json.loads(json.dumps(codec.to_json(test)))) == test


@pytest.mark.parametrize("name", ["jnp.abs", "jnp.floor_divide", "jax.nn.relu"])
def test_a_convention_at_a_kink_or_a_jump_is_no_fault(runner, name):
    found = swept(name, runner, Depth.POINTS)
    assert (found.failures, found.cells) == ([], {"special points": Status.HELD})


def test_a_sound_op_holds_in_every_column(runner):
    cells, runner.identity = {}, identify(runner.target)
    for depth in (Depth.PAIRS, Depth.BRIEF, Depth.POINTS):
        cells |= swept("lax.mul", runner, depth).cells
    assert cells == dict.fromkeys(COLUMNS, Status.HELD)


def test_a_dtype_that_the_plain_call_refuses_is_no_fault(runner):
    found = swept("lax.sin", runner, Depth.BRIEF, "uint8")
    assert (found.failures, found.cells) == ([], {"plain": Status.REFUSED})


@pytest.mark.slow
def test_only_what_passes_on_the_base_is_a_regression_and_its_repro_stands_alone(broken, tmp_path):
    sweep = "sweep", "rev", "--programs=1", "--workers=1", f"--python={broken.python}", "--json"
    result = transfuzz(*sweep, f"--against={sys.executable}", "--out=out", cwd=tmp_path)
    summary = json.loads(result.stdout)
    [finding] = summary["findings"]
    assert (result.returncode, finding["nesting"], finding["ops"]) == (1, "vmap", ["lax.rev"])
    assert (summary["table"]["lax.rev"]["vmap"], summary["table"]["lax.rev"]["grad"]) == ("failed", "held")
    assert run_script(broken.python, tmp_path / "out" / finding["repro"]).returncode == 1
    assert run_script(sys.executable, tmp_path / "out" / finding["repro"]).returncode == 0
    assert transfuzz("report", "out", cwd=tmp_path).returncode == 0
    assert "| `lax.rev` | . |  | X |" in (tmp_path / "out/report.md").read_text()
    assert '<td class="failed" title="vmap">' in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_shards_of_a_sweep_merge_to_its_whole_table(tmp_path):
    whole = answer(transfuzz("sweep", "jnp.flip", "--json", "--out=whole", cwd=tmp_path))
    for k in (1, 2):
        answer(transfuzz("sweep", "jnp.flip", f"--shard={k}/2", f"--out=s/{k}", "--json", cwd=tmp_path))
    merged = answer(transfuzz("merge", "s", "--json", cwd=tmp_path))
    keys = "table", "programs", "calls", "programs_fingerprint"
    assert [merged[key] for key in keys] == [whole[key] for key in keys]


@pytest.mark.parametrize(
    ("word", "found"),
    [
        ("jnp.flip", {"jnp.flip"}),
        ("jax.numpy.flip", {"jnp.flip"}),
        ("rev", {"lax.rev"}),
        ("scatter-add", {"lax.scatter_add"}),
        ("reduce_window_max_p", {"lax.reduce_window"}),
        ("cumsum", {"jnp.cumsum", "lax.cumsum"}),
        ("stats.laplace", {f"jax.scipy.stats.laplace.{each}" for each in ("pdf", "logpdf", "cdf")}),
    ],
)
def test_a_function_goes_by_its_public_name_its_module_or_its_primitive(word, found):
    assert names.named(word) == found


def test_an_unknown_name_is_refused(tmp_path):
    assert_refused(transfuzz("sweep", "jnp.filp", cwd=tmp_path), "did you mean 'jnp.flip'")


def test_the_tables_beside_the_catalogue_name_only_what_it_has():
    assert {*names.PRIMITIVES.values()} <= CATALOGUE.keys()
    assert CATALOGUE.keys().isdisjoint(LEFT_OUT)


def test_every_row_has_operands_in_each_of_its_forms():
    for row in ROWS:
        for turn in range(max(map(len, row.choices), default=1)):
            assert row.form([each[turn % len(each)] for each in row.choices]).shapes, row


@pytest.mark.slow
def test_a_function_of_the_catalogue_is_judged_inside_generated_programs(runner, on_broken):
    language = Language(
        runner.identify().features, frozenset(["lax.sinh"]), frozenset(["sharding", "shard_map"])
    )
    programs = (draw_program(0, index, language) for index in range(50))
    program = next(each for each in programs if anatomy.nesting(each) in ("grad", "vjp"))
    assert isinstance(judge(program, runner), Passed)
    verdict = judge(program, on_broken)
    assert isinstance(verdict, Failure)
    assert verdict.kind is Kind.WRONG_VALUE


@pytest.mark.slow
def test_a_new_public_function_is_noticed(tmp_path):
    target = faults.plant(tmp_path, "jax.nn.brand_new = lambda x: x")
    result = transfuzz("coverage", f"--python={target.python}", "--json", cwd=tmp_path)
    found = json.loads(result.stdout)
    assert (result.returncode, "jax.nn.brand_new" in found["unreached_functions"]) == (1, True)
    assert 0.9 < found["functions"]["reached"] / found["functions"]["total"] < 1
    assert 0 < len(found["unreached_rules"]) < found["rules"]["reached"]
