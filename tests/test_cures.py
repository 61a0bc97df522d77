"""A failure is a known bug only if that bug's cure makes it pass."""

import subprocess
import sys
from dataclasses import replace
from itertools import chain

import pytest
from packaging.version import Version

from support import faults
from support.build import program
from support.judging import case_of, judge
from transfuzz.constructs.checkpoint import Checkpoint
from transfuzz.corpus import store
from transfuzz.environments.catalog import Catalog
from transfuzz.environments.extras import Extras
from transfuzz.execution.runner import Runner
from transfuzz.execution.target import Target
from transfuzz.known.cures import KnownBugs, Naming
from transfuzz.known.header import load, load_all
from transfuzz.known.writing import with_header
from transfuzz.ops.apply import Apply
from transfuzz.ops.meanings.groups import OPS
from transfuzz.ops.table import CATALOGUE
from transfuzz.ops.variants import USUAL_DTYPES, Depth, Drawn, variants
from transfuzz.oracle.judge import attempt
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.verdict import Kind
from transfuzz.program import walk
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.render import Source
from transfuzz.program.types import Fill
from transfuzz.shrinking.rewrites import ORDINARY_POINT, REWRITES
from transfuzz.strategies.drawing import draw_program
from transfuzz.sweep import battery
from transfuzz.sweep.examine import examine_call
from transfuzz.triage.failure_filter import NO_FILTER
from transfuzz.triage.finding import Case, OnBase, Recurrence
from transfuzz.triage.investigate import investigate
from transfuzz.worker import patches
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


def test_a_regression_is_named_for_the_bug_whose_cure_mends_it_and_stays_new(screened):
    runner, _ = screened
    facts = {"on_base": OnBase.PASSES, "recurrence": Recurrence.RELIABLE, "shrunk": True}
    examine = Naming(NO_FILTER, BUGS, runner).examine
    old, new = (examine(replace(failing(write, runner), **facts)) for write in (at_zero, cubed))
    assert (old.same_as, old.is_new, new.same_as) == (AT_ZERO, True, None)


@pytest.mark.slow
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


def test_ops_are_taken_out_though_the_program_is_invalid_halfway():
    def scaled_twice(b):
        factor = b.const()
        return b.linear_transpose(lambda x: b.multiply(factor, b.multiply(factor, x)), b.const())

    bare = ProgramTest(program(scaled_twice)).without_ops(frozenset({"multiply"}))
    assert (bare.is_valid, list(walk.find(Apply, bare.program))) == (False, [])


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
def test_each_patch_makes_its_own_repro_pass():
    """On the release that the cures are written for, or if that has mended the bug, on the installed one."""
    outcomes = {}
    for python in (str(Catalog().environment(Version("0.12.2"), Extras()).interpreter), sys.executable):
        with Runner(Target(python), timeout=60) as runner:
            identity = runner.identify()
            patched = (bug for bug in BUGS if bug.patch and not bug.rewrites and bug.name not in outcomes)
            for bug in (bug for bug in patched if bug.range_of(identity) is bug.affected[-1]):
                if edits := runner.fitting(bug.patch, x64=False):
                    # Not in a worker, where it is too late for a repro to choose its number of devices.
                    patching = f"runpy.run_path({patches.__file__!r})['apply']({list(map(tuple, edits))})"
                    script = f"import runpy\n{patching}\nexec({bug.path.read_text()!r})"
                    outcomes[bug.name] = subprocess.run([python, "-c", script], check=False).returncode
    assert len(outcomes) >= 20
    assert [name for name, status in outcomes.items() if status] == []


def test_every_open_bug_has_a_cure_if_a_pattern_of_it_names_no_function():
    still_open = [bug for bug in BUGS if not all(x.ops for x in bug.patterns) and not bug.affected[-1].fixed]
    assert [bug.name for bug in still_open if not (bug.patch or bug.rewrites)] == []


def changed_by(name):
    """Programs of the corpus, fresh ones of rare kinds, and calls."""
    programs = (entry.program for entry in store.bundled().entries)
    fresh = (draw_program(0, index) for index in range(3000))
    drawn = (Drawn(each, 0) for each in variants(frozenset(["jnp.linalg.eigh", "jnp.linalg.det"])))
    calls = (test for each in drawn for test in battery.tests(each, each.call))
    tests = chain(calls, map(ProgramTest, chain(programs, fresh)))
    return (test for test in tests if test.rewritten(name) != test)


@pytest.mark.slow
@pytest.mark.parametrize("name", REWRITES)
def test_a_rewrite_takes_no_op_and_no_construct_away(name):
    assert any(name in bug.rewrites for bug in BUGS)
    test = next(changed_by(name))
    assert test.rewritten(name).towers == test.towers
    assert {*test.rewritten(name).ops} >= {*test.ops}


def test_a_bug_that_any_ordinary_number_cures_names_its_points():
    patterns = (x for bug in BUGS if ORDINARY_POINT in bug.rewrites for x in bug.patterns if x.ops)
    assert [each for each in patterns if not each.points] == []


SECOND_MISTAKE = """
import inspect, pkgutil, jax.numpy as jnp
from jax._src.lax import windowed_reductions
# reduce_window knows lax.add and lax.max by identity, and would take a wrapped one down another path.
monoid = windowed_reductions._get_monoid_window_reducer
windowed_reductions._get_monoid_window_reducer = lambda op, xs: monoid(inspect.unwrap(op), xs)
def spoil(leaf):
    if callable(leaf):
        return lambda *args, **params: jax.tree.map(spoil, leaf(*args, **params))
    is_transformed = type(leaf).__name__ in ("BatchTracer", "JVPTracer", "LinearizeTracer")
    return leaf * 3 + 1 if is_transformed and jnp.issubdtype(leaf.dtype, jnp.number) else leaf
for name in {names}:
    owner, _, attribute = name.rpartition(".")
    module = pkgutil.resolve_name(owner) if owner.startswith("jax") else eval(owner)
    wrap_call(module, attribute, lambda result: jax.tree.map(spoil, result))
"""


@pytest.mark.slow
def test_a_second_mistake_in_the_function_of_any_open_bug_is_new(tmp_path):
    python = Catalog().environment(Version("0.12.2"), Extras()).interpreter
    patterns = [x for bug in BUGS if not bug.affected or not bug.affected[-1].fixed for x in bug.patterns]
    names = {name for x in patterns for name in x.ops}
    modelled = {name for x in patterns for op in x.traits & OPS.keys() for name in OPS[op].functions}
    names |= modelled & CATALOGUE.keys()
    names = sorted(name for name in names if ".at" not in name and not name.startswith(("Array", "sparse")))
    broken = faults.plant(tmp_path, SECOND_MISTAKE.format(names=names), python=str(python))
    hidden, shown = [], set()
    with Runner(broken, timeout=60) as runner, Runner(Target(str(python)), timeout=60) as sound:
        known = KnownBugs(BUGS, runner, runner.identify())
        usual = (x for x in variants(frozenset(names)) if x.depth is Depth.PAIRS or x.dtypes in USUAL_DTYPES)
        for variant in sorted(usual, key=lambda each: each.depth is not Depth.BRIEF):
            if variant.row.name not in shown:
                for test, failure in examine_call(Drawn(variant, 0), runner).failures:
                    if not known.examine(Case(test, failure, shrunk=True)).known:
                        shown.add(test.call.op)
                    elif attempt(test, test.expected(sound), AS_WRITTEN, sound) is None:
                        hidden.append((test.call.op, test.nesting))
    # The first raises before it can be spoilt, and the second gives no numbers.
    assert (hidden, {*names} - shown) == ([], {"lax.pbroadcast", "jax.ref.empty_ref"})


def test_measuring_a_file_again_keeps_its_cure(write):
    for bug in (bug for bug in BUGS if bug.patch or bug.rewrites):
        again = load(write(with_header(bug, "pass\n")))
        assert (again.patch, again.rewrites) == (bug.patch, bug.rewrites)
