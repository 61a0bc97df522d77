"""What a campaign draws from: the features of its JAX, its focus and the flags."""

import json
import weakref
from dataclasses import replace

import numpy as np
import pytest

from support import faults
from support.build import program
from support.commands import assert_refused, run_script, transfuzz
from support.judging import case_of, judge
from transfuzz import anatomy
from transfuzz.anatomy.coverage import coverage
from transfuzz.constructs import CONSTRUCTS, collectives
from transfuzz.constructs.closure_convert import ClosureConvert
from transfuzz.constructs.scan import BATCH_SIZE
from transfuzz.constructs.shard_map import loop_blocks
from transfuzz.execution.identify import identify
from transfuzz.execution.runner import Runner
from transfuzz.language import Language, all_features
from transfuzz.oracle.expected import expect
from transfuzz.oracle.references import executions
from transfuzz.oracle.verdict import Failure, Passed
from transfuzz.program.executions import AS_WRITTEN, DISABLE_JIT, PYTHON_LOOPS
from transfuzz.program.flags import LEAK_CHECK
from transfuzz.program.render import render
from transfuzz.program.text.stand_ins import definitions
from transfuzz.strategies.drawing import draw_program
from transfuzz.triage.investigate import investigate
from transfuzz.triage.repro import repro

CHECKS = "jax_enable_checks=True"


def test_what_a_jax_lacks_is_found_by_asking_it(tmp_path):
    fault = """
        del jax.numpy.sinc
        lax.map = lambda f, xs: None
        jax.config.update("jax_enable_checks", True)
    """
    features = identify(faults.plant(tmp_path, fault)).features
    assert {"jax.numpy.sinc", BATCH_SIZE, CHECKS} <= all_features() - features
    of_the_core = {
        x for kind in CONSTRUCTS.values() if kind.area == "core" for x in kind.needs + kind.may_use
    }
    assert of_the_core - features == {BATCH_SIZE}


def test_what_it_lacks_is_not_drawn():
    def spelt(language, programs):
        return {
            word
            for text in (render(draw_program(0, index, language)).text for index in programs)
            for word in words
            if word in text
        }

    words = {"symbolic_zeros", "config.update", "custom_batching", "special.", "inline", "axis_name"}
    unseen = set(words)
    enough = next(index for index in range(1000) if not (unseen := unseen - spelt(Language(), [index])))
    assert not spelt(Language(features=frozenset()), range(max(enough, 120)))


@pytest.mark.parametrize("name", [*CONSTRUCTS, "sort", "pure_callback"])
def test_only_puts_its_name_in_every_program(name):
    language = Language(only=frozenset({name}))
    assert all(name in anatomy.vocabulary(draw_program(0, index, language)) for index in range(3))


def test_without_keeps_its_names_out():
    without = frozenset({"jit", "grad", "vmap", "slice", "asarray"})
    drawn = [draw_program(0, index, Language(without=without)) for index in range(60)]
    assert all(without.isdisjoint(anatomy.vocabulary(each)) for each in drawn)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--only", "scna"], "did you mean 'scan'"),
        (["--only", ","], "it needs the name"),
        (["--without", "as_float"], "unknown area, construct or op 'as_float'"),
        (["--only", "scan,cond", "--without", "lax.scan"], "scan is in both"),
    ],
)
def test_a_bad_focus_is_refused(tmp_path, args, cause):
    assert_refused(transfuzz("run", *args, cwd=tmp_path), cause)


@pytest.mark.slow
def test_a_focused_campaign_shows_its_coverage_and_keeps_its_focus(tmp_path):
    others = ",".join(sorted({*CONSTRUCTS} - {"vmap", "jit"}))
    run = "run", "--workers=1", "--out=out", "--json", "--resume"
    result = transfuzz(*run, "--only=vmap", f"--without={others}", "--programs=3", "--seed=0", cwd=tmp_path)
    summary = json.loads(result.stdout)
    assert {word for pair in summary["nested"] for word in pair.split(" > ")} == {"vmap", "jit"}
    assert any("batched" in kind for kind in summary["operands"])
    assert "Coverage: 2 constructs" in result.stderr
    assert "--only vmap --without " in result.stderr
    assert_refused(transfuzz(*run, "--only=jit", cwd=tmp_path), "another --only")


def test_coverage_tells_operands_from_closures():
    def write(b):
        return b.grad(
            lambda x: b.vmap(lambda y: b.scan(lambda c: b.multiply(c, y), x), b.const(2)), b.const()
        )

    covered = coverage(program(write))
    assert covered.nested == {"grad > vmap", "grad > scan", "vmap > scan"}
    assert covered.operands == {
        "vmap closes over perturbed",
        "scan takes perturbed",
        "scan closes over batched",
    }


@pytest.mark.slow
def test_a_finding_names_the_flag_that_it_needs_and_the_flag_does_not_outlast_its_program(tmp_path):
    fault = "wrap_call(jax, 'vmap', lambda out: fail(out) if jax.config.jax_enable_checks else out)"
    plain = program(lambda b: b.jit(lambda x: b.vmap(b.sin, x), b.const(2)))
    flagged = replace(plain, flags=(CHECKS,))
    with Runner(faults.plant(tmp_path, fault), 30) as runner:
        failure = judge(flagged, runner)
        assert isinstance(failure, Failure)
        assert judge(plain, runner) == Passed()
        *_, case = investigate(case_of(flagged, failure), runner)
    assert (anatomy.nesting(case.test.program), case.traits) == ("vmap", {CHECKS})
    assert case.works_if[f"without {CHECKS}"] == "works"
    (tmp_path / "repro.py").write_text(repro(case, "a patched JAX"))
    assert "planted fault" in run_script(runner.target.python, tmp_path / "repro.py").stderr


def test_a_reference_that_cannot_run_a_program_is_left_out():
    def branch(b):
        return lambda x: b.cond(b.greater(x), lambda: x, b.const)

    assert executions(program(lambda b: b.scan(b.sin, b.const(), length=0))) == [AS_WRITTEN, PYTHON_LOOPS]
    assert executions(program(lambda b: b.call(ClosureConvert, branch(b), b.const()))) == [
        AS_WRITTEN,
        DISABLE_JIT,
    ]
    assert len(executions(program(lambda b: b.jit(branch(b), b.const())))) == 3
    assert DISABLE_JIT not in executions(program(lambda b: b.vmap(b.pure_callback, b.const(0))))
    solved = program(lambda b: b.odeint(b.sin, b.const()))
    assert set(executions(solved)) - set(executions(replace(solved, flags=(LEAK_CHECK,)))) == {DISABLE_JIT}


def test_the_python_loops_keep_no_operand_of_a_collective_for_the_leak_checker_to_find():
    row = np.ones(2)
    kept = weakref.ref(row)
    totals = collectives.in_step(
        lambda i, row=row: collectives.loop_collective(np, "psum", row, "batch").tolist(), 2
    )
    del row
    assert (totals, kept()) == ([[2, 2], [2, 2]], None)


def test_a_stand_in_is_defined_after_the_one_that_is_its_default():
    defined = {}
    exec(definitions([collectives.in_step, loop_blocks]), defined)
    assert defined["loop_blocks"].__defaults__ == (defined["in_step"],)


@pytest.mark.parametrize("op", ["psum", "pmean", "all_gather"])
def test_a_collective_of_empty_rows_has_a_meaning(op):
    def write(b):
        return b.vmap(lambda x: b.collective(op, x), b.const(2, 0), named=True)

    [leaf] = expect(render(program(write))).leaves.values()
    assert leaf.values.shape == ((2, 2, 0) if op == "all_gather" else (2, 0))
