"""Faults planted in the real JAX are reported as the right kind, with repros that show them."""

import sys
from dataclasses import replace

import pytest

from support import faults
from support.build import program
from support.commands import run_script
from support.judging import case_of, judge
from transfuzz.anatomy import nesting
from transfuzz.constructs.devices import Pmap
from transfuzz.execution.runner import Runner
from transfuzz.oracle.verdict import Inconclusive, Kind, Passed
from transfuzz.program.executions import AS_WRITTEN, DISABLE_JIT, PYTHON_LOOPS
from transfuzz.program.flags import LEAK_CHECK
from transfuzz.program.names import Packing
from transfuzz.program.render import render
from transfuzz.refusals import Refusal
from transfuzz.triage.finding import Recurrence
from transfuzz.triage.investigate import investigate
from transfuzz.triage.repro import repro

VMAP_SIN = program(lambda b: b.vmap(b.sin, b.const(3)))
VMAP_SCAN = program(lambda b: b.vmap(lambda x: b.scan(b.cos, x), b.const(3)))
GRAD_SUM = program(lambda b: b.grad(b.sin, b.const(3)))
SCAN = program(lambda b: b.scan(b.cos, b.const(2)))


def marked(b, custom):
    mark = b.const()
    return b.grad(lambda x: custom(b.sin, x, mark=mark), b.const())


@pytest.fixture
def planted(tmp_path):
    """Makes a runner whose JAX has a fault."""
    return lambda fault, timeout=30: Runner(faults.plant(tmp_path, fault), timeout)


def investigated(source, runner):
    failure = judge(source, runner)
    *_, case = investigate(case_of(source, failure, runner.history(source.x64)), runner)
    return case


def assert_repro_shows_the_fault(case, runner, folder):
    script = folder / "repro.py"
    script.write_text(repro(case, "a patched JAX"))
    assert run_script(runner.target.python, script).returncode != 0
    healthy = run_script(sys.executable, script)
    assert healthy.returncode == 0, healthy.stderr


def test_a_wrong_batching_rule_is_a_wrong_value_that_a_loop_cures(planted, tmp_path):
    buried = program(
        lambda b: b.jit(lambda x: b.scan(lambda c: b.vmap(b.sin, b.tanh(c)), x, 3), b.const(3, 2))
    )
    with planted(faults.WRONG_BATCHING) as runner:
        case = investigated(buried, runner)
    assert (case.failure.kind, case.failure.signature) == (Kind.WRONG_VALUE, "wrong value")
    assert nesting(case.test.program) == "vmap"
    assert case.works_if == {
        "under disable_jit": "fails",
        "as Python loops": "works",
        "with a Python loop for vmap": "works",
        "in float64": "fails",
    }
    assert_repro_shows_the_fault(case, runner, tmp_path)


@pytest.mark.slow
def test_a_wrong_collective_of_shard_map_keeps_its_devices_in_the_repro(planted, tmp_path):
    def summed(b):
        return b.shard_map(lambda x: b.collective("psum", b.sin(x), axes=("two",)), b.const(2))

    fault = "wrap_call(lax, 'psum', lambda y: 2 * y if jax.sharding.get_abstract_mesh().axis_names else y)"
    with planted(fault) as runner:
        case = investigated(program(summed), runner)
    assert (case.failure.signature, nesting(case.test.program)) == ("wrong value", "shard_map")
    assert_repro_shows_the_fault(case, runner, tmp_path)


def test_a_fault_of_pmap_is_cured_by_its_loop(planted):
    source = program(lambda b: b.vmap(b.sin, b.const(2), cls=Pmap))
    with planted("wrap_call(jax, 'pmap', lambda f: lambda x: f(x)[::-1])") as runner:
        assert judge(source, runner).signature == "wrong value"


@pytest.mark.slow
def test_a_lost_write_is_a_wrong_value_and_the_shrinker_keeps_the_write(planted, tmp_path):
    def accumulate(b):
        return b.new_ref(lambda ref: b.scan(lambda x: b.add_to(ref, b.sin(x)), b.const()), b.const())

    with planted("jax.ref.addupdate = lambda *args: None") as runner:
        case = investigated(program(accumulate), runner)
    assert (case.failure.kind, nesting(case.test.program)) == (Kind.WRONG_VALUE, "new_ref")
    assert "addupdate" in render(case.test.program).text
    assert_repro_shows_the_fault(case, runner, tmp_path)


@pytest.mark.slow
def test_an_exception_that_a_wrong_shape_causes_is_reported_as_that(planted):
    source = program(lambda b: b.add(b.vmap(b.sin, b.const(2)), b.const(2)))
    with planted("wrap_call(jax, 'vmap', lambda f: lambda x: jax.numpy.tile(f(x), 2))") as runner:
        assert judge(source, runner).kind is Kind.EXCEPTION
        assert investigated(source, runner).failure.kind is Kind.WRONG_SHAPE


@pytest.mark.slow
def test_an_exception_that_the_leak_checker_hides_is_reported_as_itself(planted):
    source = replace(program(lambda b: b.jit(lambda x: b.grad(b.sin, x), b.const())), flags=(LEAK_CHECK,))
    with planted("wrap(ad.primitive_linearizations, lax.sin_p, fail)") as runner:
        assert "planted" not in judge(source, runner).signature
        case = investigated(source, runner)
    assert "planted" in case.failure.signature
    assert not case.test.program.flags


def test_a_refusal_that_the_leak_checker_hides_is_still_a_refusal(planted):
    flagged = replace(program(lambda b: b.jit(lambda x: b.grad(b.sin, x), b.const())), flags=(LEAK_CHECK,))
    source = replace(render(flagged), refusals=frozenset([Refusal("planted", ("ad.py",), "")]))
    with planted("wrap(ad.primitive_linearizations, lax.sin_p, fail)") as runner:
        assert "planted" not in runner.run(source, AS_WRITTEN).raised.message


def test_a_wrong_transpose_is_a_wrong_value_that_only_the_model_sees(planted):
    with planted(faults.WRONG_TRANSPOSE) as runner:
        failure = judge(GRAD_SUM, runner)
    assert (failure.kind, failure.signature) == (Kind.WRONG_VALUE, "wrong value, also as Python loops")


def test_a_dropped_custom_rule_is_a_wrong_value_if_the_rule_is_marked(planted):
    with planted(faults.DROPPED_RULES) as runner:
        assert judge(program(lambda b: marked(b, b.custom_jvp)), runner).kind is Kind.WRONG_VALUE
        assert judge(program(lambda b: marked(b, b.custom_vjp)), runner).kind is Kind.WRONG_VALUE
        unmarked = program(lambda b: b.grad(lambda x: b.custom_vjp(b.sin, x), b.const()))
        assert isinstance(judge(unmarked, runner), Passed)


def test_a_segfault_is_a_crash_and_the_next_program_runs(planted):
    with planted(faults.SEGFAULT) as runner:
        failure = judge(VMAP_SCAN, runner)
        assert (failure.kind, failure.signature) == (Kind.CRASH, "crash: SIGSEGV")
        assert "in string_at" in failure.detail
        assert judge(VMAP_SIN, runner) == Passed()


@pytest.mark.slow
@pytest.mark.parametrize("fault", [faults.HANG, faults.DEADLOCK], ids=["spinning", "idle"])
def test_a_hang_is_a_hang_and_the_next_program_runs(planted, fault):
    with planted(fault, timeout=2) as runner:
        failure = judge(VMAP_SCAN, runner)
        assert (failure.kind, failure.execution) == (Kind.HANG, AS_WRITTEN)
        runner.timeout = 30
        assert judge(VMAP_SIN, runner) == Passed()


@pytest.mark.slow
def test_a_slow_program_is_not_confirmed_as_a_hang(planted):
    with planted("wrap_call(lax, 'scan', lambda out: time.sleep(1) or out)", timeout=0.001) as runner:
        failure = judge(SCAN, runner)
        assert failure.kind is Kind.HANG
        assert list(investigate(case_of(SCAN, failure), runner)) == []


def test_a_failure_whose_repro_passes_is_not_confirmed(planted):
    with planted(f"if 'JAX_NUM_CPU_DEVICES' in os.environ: {faults.ANY_VMAP_FAILS}") as runner:
        assert investigated(VMAP_SIN, runner).recurrence is Recurrence.UNCONFIRMED


@pytest.mark.slow
def test_python_loops_out_of_time_are_inconclusive(planted):
    with planted("wrap_call(jax.numpy, 'stack', spin)", timeout=3) as runner:
        assert judge(VMAP_SIN, runner) == Inconclusive("Python loops out of time")


def test_an_internal_assertion_is_an_exception_named_by_its_frame(planted):
    with planted(faults.ASSERTION) as runner:
        failure = judge(VMAP_SCAN, runner)
    assert failure.kind is Kind.EXCEPTION
    assert failure.signature == "AssertionError: planted fault number [batching.py:process_primitive]"


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ("list(out)", Kind.WRONG_TREE),
        ("((out[0][0][None],), None)", Kind.WRONG_SHAPE),
        ("((out[0][0].astype('complex64'),), None)", Kind.WRONG_DTYPE),
        ("((jax.device_get(out[0][0]),), None)", Kind.WRONG_TYPE),
    ],
)
def test_right_numbers_in_the_wrong_form_are_reported(planted, tmp_path, change, kind):
    packed = program(lambda b: b.scan(b.cos, b.const(2), takes=Packing.TUPLE))
    with planted(f"wrap_call(lax, 'scan', lambda out: {change})") as runner:
        failure = judge(packed, runner)
    assert failure.kind is kind
    assert_repro_shows_the_fault(case_of(packed, failure), runner, tmp_path)


@pytest.mark.parametrize(
    ("fault", "execution"),
    [
        ("wrap_call(jax.numpy, 'sin', lambda out: -out if jax.config.jax_disable_jit else out)", DISABLE_JIT),
        ("wrap_call(jax.numpy, 'stack', lambda out: -out)", PYTHON_LOOPS),
    ],
    ids=["disable_jit", "loops"],
)
def test_a_fault_in_a_reference_alone_is_a_finding_too(planted, tmp_path, fault, execution):
    with planted(fault) as runner:
        failure = judge(VMAP_SIN, runner)
    assert (failure.kind, failure.execution) == (Kind.WRONG_VALUE, execution)
    assert_repro_shows_the_fault(case_of(VMAP_SIN, failure), runner, tmp_path)


@pytest.mark.slow
def test_a_fault_that_needs_an_earlier_program_is_stateful(planted, tmp_path):
    fault = """
        seen = []
        wrap_call(lax, "scan", lambda out: seen.append(1) or out)
        wrap_call(jax, "vmap", lambda out: fail(out) if seen else out)
    """
    with planted(fault) as runner:
        assert judge(SCAN, runner) == Passed()
        case = investigated(VMAP_SIN, runner)
    assert case.recurrence is Recurrence.STATEFUL
    assert len(case.history) == 1
    assert_repro_shows_the_fault(case, runner, tmp_path)


def test_a_fault_that_comes_and_goes_is_flaky(planted):
    fault = """
        log = pathlib.Path(__file__).with_name("starts")
        log.write_text((log.read_text() if log.exists() else "") + "x")
        if len(log.read_text()) % 2:
            wrap_call(jax, "vmap", fail)
    """
    with planted(fault) as runner:
        assert investigated(VMAP_SIN, runner).recurrence is Recurrence.FLAKY
