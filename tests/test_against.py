"""`run --against`: only what passes on the base is a regression."""

import json
import sys
from dataclasses import replace

import pytest

from support import faults
from support.build import program
from support.campaigns import SEED
from support.commands import answer, assert_refused, run_script, transfuzz
from support.judging import case_of, judge
from support.results import JAX, SCAN, VMAP, found, raw, results, shrunk, summary
from transfuzz.execution.runner import Runner
from transfuzz.results.headline import headline
from transfuzz.triage.base import Base
from transfuzz.triage.finding import OnBase, Recurrence
from transfuzz.triage.investigate import investigate

# In the change and in the base, in this order.
FAULTS = """
IS_BASE = os.path.basename(os.path.dirname(__file__)) == "base"
def scale(name, *factors):
    wrap_call(jax.numpy, name, lambda y: y * factors[IS_BASE])
wrap_call(lax, "cumsum", lambda y: y if IS_BASE and y.size > 2 else 2 * y)
scale("cos", 2, 2)
scale("tanh", 2, 3)
scale("arcsinh", 3, 2)
wrap_call(jax.numpy, "exp", fail)
wrap_call(jax.numpy, "sinh", fail if not IS_BASE else lambda y: 1 / 0)
wrap_call(jax.numpy, "cosh", fail)
wrap_call(jax.numpy, "tan", lambda y: fail(y) if not IS_BASE else y + len(calls))
calls = []
wrap_call(jax.numpy, "arctan", lambda y: calls.append(1) or y)
if IS_BASE:
    del jax.numpy.cosh
"""


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """A runner of the change, and its base."""
    change, base = (
        faults.plant(tmp_path_factory.mktemp(name, numbered=False), FAULTS) for name in ("change", "base")
    )
    with Runner(change, timeout=30) as runner:
        other = runner.companion(base)
        other.identity = other.identify()
        runner.base = other
        yield runner, Base(runner)


def failing(write, runner):
    source = program(write)
    return case_of(source, judge(source, runner))


@pytest.mark.parametrize(
    ("op", "on_base", "detail"),
    [
        ("cos", OnBase.FAILS_ALIKE, ""),
        ("exp", OnBase.FAILS_ALIKE, ""),
        ("tanh", OnBase.FAILS_ALIKE, ""),
        ("sinh", OnBase.FAILS_OTHERWISE, "ZeroDivisionError: division by zero"),
        ("cosh", OnBase.CANNOT_RUN, "it lacks jax.numpy.cosh"),
    ],
)
def test_what_does_not_pass_on_the_base_is_no_regression(compared, op, on_base, detail):
    runner, base = compared
    case = base.examine(failing(lambda b: b.apply(op, b.const(2)), runner))
    assert (case.on_base, case.base_detail, case.is_new) == (on_base, detail, False)


def test_a_wrong_value_that_is_further_off_than_the_bases_is_a_regression(compared):
    runner, base = compared
    case = base.examine(failing(lambda b: b.apply("arcsinh", b.const(2)), runner))
    assert (case.on_base, case.base_detail, case.is_new) == (OnBase.DIFFERS, "another wrong value", True)


@pytest.mark.slow
def test_a_regression_does_not_shrink_to_a_fault_that_the_base_has_and_its_headline_names_the_op(compared):
    def write(b):
        return b.jit(lambda x: b.cumsum(b.sin(x), options=(0, False)), b.const(3))

    runner, base = compared
    *_, case = investigate(failing(write, runner), runner, base)
    assert (case.on_base, case.shrunk, case.ops) == (OnBase.PASSES, True, ("cumsum",))
    assert case.test.program.body.statements[0].type.size == 3
    assert headline(case).startswith("wrong-value in cumsum: result holds ")
    assert ", expected " in headline(case)


def test_a_base_that_fails_only_in_a_used_worker_hides_no_regression(compared):
    runner, base = compared
    base.examine(raw(program(lambda b: b.arctan(b.const()))))
    assert base.examine(failing(lambda b: b.tan(b.const()), runner)).on_base is OnBase.PASSES


def test_a_failure_that_never_recurs_is_no_regression(compared, monkeypatch):
    monkeypatch.setattr("transfuzz.triage.base._FLAKY_TRIALS", 1)
    case = compared[1].examine(replace(raw(VMAP), recurrence=Recurrence.FLAKY))
    assert case.on_base is OnBase.UNCLEAR


def test_a_refusal_that_both_have_by_design_is_tried_on_the_base(compared):
    def write(b):
        return b.shard_map(lambda x: b.new_ref(lambda ref: x, x), b.const(2), check_vma=False)

    runner, base = compared
    assert base.examine(failing(write, runner)).on_base is OnBase.REFUSES_ALIKE


def test_only_a_regression_gives_exit_status_1(tmp_path):
    faults.plant(tmp_path, faults.ANY_VMAP_FAILS)
    broken = "./python"  # repros run in another folder
    run = "run", f"--python={broken}", f"--seed={SEED}", "--blind", "--programs=2", "--workers=1", "--json"
    same = answer(transfuzz(*run, f"--against={broken}", "--out=same", cwd=tmp_path))
    assert (same["findings"], same["preexisting"], same["against"]["jax"]) == ([], 2, same["jax"])

    result = transfuzz(*run, f"--against={sys.executable}", "--out=new", cwd=tmp_path)
    [finding] = json.loads(result.stdout)["findings"]
    assert (result.returncode, finding["known"], finding["on_base"], finding["count"]) == (
        1,
        None,
        "passes",
        2,
    )
    assert "REGRESSION exception in vmap" in result.stderr
    assert run_script(sys.executable, tmp_path / "new" / finding["repro"]).returncode == 0


@pytest.mark.parametrize(
    ("against", "cause"),
    [
        ("main", "for a git ref, name its checkout with --jax"),
        ("", "is not a JAX version"),
        ("false", "can import JAX"),
    ],
)
def test_a_base_that_is_none_is_refused(tmp_path, against, cause):
    assert_refused(transfuzz("run", f"--against={against}", cwd=tmp_path), cause)
    assert list(tmp_path.iterdir()) == []


BASE = replace(JAX, jax="0.5.3", jaxlib="0.5.3")


def test_what_cannot_be_compared_is_kept_apart_through_a_merge_and_a_report(tmp_path):
    apart = replace(raw(SCAN), on_base=OnBase.CANNOT_RUN, base_detail="it lacks <b>")
    for number in (1, 2):
        results(tmp_path / f"s/{number}", apart, shard=f"{number}/2", base=BASE)
    merged = answer(transfuzz("merge", "s", "--out=all", "--json", cwd=tmp_path))
    assert (merged["findings"], found(tmp_path / "all", "incomparable")) == ([], {"scan": 2})
    assert merged["against"] == {"jax": "0.5.3", "jaxlib": "0.5.3"}
    assert (tmp_path / "all" / merged["incomparable"][0]["repro"]).exists()
    answer(transfuzz("report", "all", "--json", cwd=tmp_path))
    page = (tmp_path / "all/report.html").read_text()
    assert "No regression" in page
    assert "cannot run: it lacks &lt;b&gt;" in page


def test_a_failure_that_passes_on_the_base_and_was_never_confirmed_is_not_green(tmp_path):
    results(tmp_path / "out", replace(raw(VMAP), on_base=OnBase.PASSES), base=BASE)
    result = transfuzz("merge", "out", "--out=all", cwd=tmp_path)
    assert (result.returncode, "No regression" in result.stdout) == (2, False)
    assert len(summary(tmp_path / "all")["unconfirmed"]) == 1


def test_results_with_different_bases_are_not_merged(tmp_path):
    results(tmp_path / "a", shrunk(VMAP), shard="1/2", base=BASE), results(tmp_path / "b", shard="2/2")
    assert_refused(transfuzz("merge", "a", "b", cwd=tmp_path), "only results with one base")
