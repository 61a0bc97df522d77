"""A failure is a known bug only if that bug's cure makes it pass."""

import subprocess
import sys
from dataclasses import replace

import pytest

from support import faults
from support.build import program
from support.judging import case_of, judge
from transfuzz.anatomy import vocabulary
from transfuzz.constructs.checkpoint import Checkpoint
from transfuzz.execution.runner import Runner
from transfuzz.known.cures import KnownBugs
from transfuzz.known.header import load, load_all
from transfuzz.known.writing import with_header
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.verdict import Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.render import Source
from transfuzz.program.types import Fill
from transfuzz.shrinking.rewrites import REWRITES, rewritten
from transfuzz.strategies.drawing import draw_program
from transfuzz.triage.finding import Recurrence
from transfuzz.triage.investigate import investigate
from transfuzz.worker.patches import Edit

BUGS = load_all()
AT_ZERO = "12041_power_derivative_at_zero_with_float_exponent"
WRONG_SLOPE = "wrap(ad.primitive_jvps, lax.integer_pow_p, lambda pair: (pair[0], 2 * pair[1]))"


def at_zero(b):
    return b.grad(lambda x: b.whole_power(x, options=(0.0,)), b.const(6, fill=Fill.ZEROS))


def cubed(b):
    return b.grad(lambda x: b.whole_power(x, options=(3,)), b.const(6))


def failing(write, runner):
    source = program(write)
    return case_of(source, judge(source, runner))


@pytest.fixture(scope="module")
def screened(tmp_path_factory):
    """A runner whose JAX has a wrong slope of `x ** n` besides its known bugs, and those."""
    with Runner(faults.plant(tmp_path_factory.mktemp("slope"), WRONG_SLOPE), timeout=30) as runner:
        yield runner, KnownBugs(BUGS, runner, runner.identify())


def test_a_patch_tells_a_known_bug_from_one_that_only_resembles_it(screened):
    runner, known = screened
    old, new = (known.examine(failing(write, runner)) for write in (at_zero, cubed))
    assert (old.known, old.recurrence) == (AT_ZERO, Recurrence.RELIABLE)
    assert (new.known, new.resembles) == (None, AT_ZERO)


def test_a_program_with_a_known_bug_and_a_new_one_shrinks_to_the_new_one(screened):
    runner, known = screened
    *_, case = investigate(failing(lambda b: b.add(at_zero(b), cubed(b)), runner), runner, known)
    assert (case.known, case.resembles, case.shrunk) == (None, AT_ZERO, True)
    assert [node.options for node in case.test.program.body.statements[-1].body.statements][:1] == [(3,)]


def test_a_rewrite_is_a_cure_too(screened):
    runner, known = screened
    case = failing(
        lambda b: b.grad(lambda x: b.jit(lambda y: b.multiply(y, y), x, donates=True), b.const(2)), runner
    )
    assert known.examine(case).known == "grad_jit_donates_its_residual"


def test_a_failure_that_does_not_recur_without_the_cure_was_not_cured(screened):
    runner, known = screened
    sound = program(lambda b: b.grad(lambda x: b.whole_power(x, options=(2.0,)), b.const()))
    assert known.examine(replace(failing(at_zero, runner), test=ProgramTest(sound))).known is None


def test_a_pattern_without_a_cure_shows_only_a_likeness(screened):
    runner, _ = screened
    uncured = [replace(bug, patch=(), rewrites=()) for bug in BUGS]
    case = KnownBugs(uncured, runner, runner.identify()).examine(failing(at_zero, runner))
    assert (case.known, case.resembles) == (None, AT_ZERO)


def test_an_old_release_s_refusal_is_no_excuse_today(tmp_path):
    fault = """
        from jax._src.interpreters import partial_eval
        text = "def partial_eval_jaxpr_custom_rule_not_implemented(*args): raise NotImplementedError"
        exec(compile(text, partial_eval.__file__, "exec"))
        wrap_call(jax, "checkpoint", partial_eval_jaxpr_custom_rule_not_implemented)
    """
    source = program(lambda b: b.call(Checkpoint, b.sin, b.const(), policy="nothing_saveable"))
    with Runner(faults.plant(tmp_path, fault), timeout=30) as runner:
        failure = judge(source, runner)
    assert failure.kind is Kind.MISSING_RULE
    assert "partial_eval.py:partial_eval_jaxpr_custom_rule_not_implemented" in failure.signature


def test_an_edit_is_made_only_where_it_fits_and_is_taken_back(runner):
    script = Source("result = jax.jit(lambda x: lax.square(x))(3.0)", False, {})
    square = Edit("jax._src.lax.lax", "return   square_p.bind(x)", "y = add(x, x)\nreturn y")
    misfits = [
        square._replace(old="return"),
        square._replace(old="no such text"),
        square._replace(module="jax.gone"),
    ]
    assert runner.fitting([*misfits, square], x64=False) == (square,)
    results = [runner.run(script, AS_WRITTEN, patch=patch).leaves[""].values for patch in ([square], [])]
    assert results == [6, 9]


@pytest.mark.slow
def test_each_patch_makes_its_own_repro_pass(runner):
    identity, outcomes = runner.identify(), {}
    for bug in BUGS:
        edits = (
            bug.patch and bug.range_of(identity) is bug.affected[-1] and runner.fitting(bug.patch, x64=False)
        )
        if edits and not bug.rewrites:
            # Not in a worker, where it is too late for a repro to choose its number of devices.
            patching = f"from transfuzz.worker import patches\npatches.apply({list(map(tuple, edits))})\n"
            script = f"{patching}exec({bug.path.read_text()!r})"
            outcomes[bug.name] = subprocess.run([sys.executable, "-c", script], check=False).returncode
    assert len(outcomes) >= 20
    assert [name for name, status in outcomes.items() if status] == []


def test_every_open_bug_has_a_cure_if_a_pattern_of_it_names_no_function():
    still_open = [bug for bug in BUGS if not all(x.ops for x in bug.patterns) and not bug.affected[-1].fixed]
    assert [bug.name for bug in still_open if not (bug.patch or bug.rewrites)] == []


@pytest.mark.parametrize("name", REWRITES)
def test_a_rewrite_takes_no_op_and_no_construct_away(name):
    assert any(name in bug.rewrites for bug in BUGS)
    for index in range(5):
        assert vocabulary(rewritten(drawn := draw_program(0, index), name)) == vocabulary(drawn)


def test_measuring_a_file_again_keeps_its_cure(write):
    for bug in (bug for bug in BUGS if bug.patch or bug.rewrites):
        again = load(write(with_header(bug, "pass\n")))
        assert (again.patch, again.rewrites) == (bug.patch, bug.rewrites)
