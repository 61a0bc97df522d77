"""`--fast` looks at a program without compiling it, and leaves every finding to the real executions."""

import pytest

from support import faults
from support.build import program
from support.campaigns import SEED, fingerprint_of
from support.commands import transfuzz
from support.judging import examine
from support.results import summary
from transfuzz.anatomy import nesting
from transfuzz.execution.runner import Runner
from transfuzz.oracle.examine import Examiner
from transfuzz.oracle.verdict import Kind, Passed
from transfuzz.program.executions import AS_WRITTEN

VMAP_SCAN = program(lambda b: b.vmap(lambda x: b.scan(b.sin, x, 3), b.const(3)))
VMAP_SIN = program(lambda b: b.vmap(b.sin, b.const(3)))
RUNNING_SUMS = program(
    lambda b: b.vmap(
        lambda row: b.jit(lambda x: b.cumsum(b.cumsum(x, options=(0, False)), options=(0, False)), row),
        b.const(2, 3),
    )
)

WHEN_STAGED = """
wrap_call(lax, "scan", lambda out: out if jax._src.core.trace_state_clean() else fail(out))
"""
# Reading a constant compiles a conversion, which is not the program.
COMPILER_FAILS = """
from jax._src import compiler
original = compiler.compile_or_get_cached
def refuse(backend, module, *rest, **options):
    return fail(None) if "{op}" in str(module) else original(backend, module, *rest, **options)
compiler.compile_or_get_cached = refuse
"""
INTERPRETER_DIES = """
from jaxlib.mlir.dialects import stablehlo
stablehlo.eval_module = lambda *args: os.abort()
"""


@pytest.fixture
def examined(tmp_path):
    def examined(subject, fault, fast=True):
        with Runner(faults.plant(tmp_path, fault), 30) as runner:
            return examine(subject, runner, fast=fast)

    return examined


def test_what_looks_right_is_never_compiled(examined):
    fault = COMPILER_FAILS.format(op="stablehlo.sine")
    assert examined(VMAP_SCAN, fault) == (VMAP_SCAN, Passed(shortened=True))
    assert examined(VMAP_SCAN, fault, fast=False)[1].kind is Kind.EXCEPTION


def test_tiny_programs_and_array_ops_under_a_jit_are_compiled_all_the_same(examined):
    assert examined(VMAP_SIN, COMPILER_FAILS.format(op="stablehlo.sine"))[1].kind is Kind.EXCEPTION
    assert examined(RUNNING_SUMS, COMPILER_FAILS.format(op="reduce_window"))[1].kind is Kind.EXCEPTION


def test_a_wrong_value_is_seen_by_the_interpreter_and_reported_by_a_real_execution(examined):
    _, failure = examined(VMAP_SCAN, faults.WRONG_BATCHING)
    assert (failure.kind, failure.execution) == (Kind.WRONG_VALUE, AS_WRITTEN)


def test_a_fault_of_the_interpreter_is_no_finding(examined):
    assert examined(VMAP_SCAN, INTERPRETER_DIES) == (VMAP_SCAN, Passed())


def test_a_fault_that_needs_a_jit_around_the_program_is_found_in_full_mode_too(examined):
    judged, failure = examined(program(lambda b: b.scan(b.sin, b.const())), WHEN_STAGED, fast=False)
    assert (nesting(judged), failure.kind) == ("jit > scan", Kind.EXCEPTION)


def test_a_fast_run_says_how_many_programs_it_spared(tmp_path):
    run = "run", f"--seed={SEED}", "--blind", "--programs=3", "--workers=1", "--out=out"
    result = transfuzz(*run, "--fast", cwd=tmp_path)
    assert result.returncode != 2, result.stderr
    saved = summary(tmp_path / "out")
    assert saved["programs_fingerprint"] == fingerprint_of(SEED, 3)
    assert saved["shortened"]
    assert f"{saved['shortened']} programs got one execution" in result.stdout
    assert "--programs 3 --fast" in result.stdout


def test_a_program_that_has_passed_can_fail_on_other_inputs(tmp_path):
    wrong_but_for_the_first_numbers = """
first, original = [], jax.vmap
def vmap(f):
    return lambda x: original(f)(x) + float(first.append(x.tolist()) or x.tolist() != first[0])
jax.vmap = lambda f, **options: vmap(f) if jax._src.core.trace_state_clean() else original(f, **options)
"""
    with Runner(faults.plant(tmp_path, wrong_but_for_the_first_numbers), 30) as runner:
        assert isinstance(examine(VMAP_SIN, runner, fast=False)[1], Passed)
        other, failure = Examiner(runner, fast=None).examine(VMAP_SIN, is_thorough=True)
    assert failure.kind is Kind.WRONG_VALUE
    assert other.program != VMAP_SIN


@pytest.mark.slow
def test_without_an_interpreter_a_default_run_only_traces_most_programs_and_says_so(tmp_path):
    without = "from jaxlib.mlir.dialects import stablehlo\ndel stablehlo.eval_module"
    python = faults.plant(tmp_path, without).python
    options = f"--python={python}", f"--seed={SEED}", "--blind", "--only=core", "--programs=64", "--workers=1"
    transfuzz("run", *options, "--shard=1/8", "--out=out", cwd=tmp_path)
    found = summary(tmp_path / "out")
    assert 0 < found["inconclusive_reasons"]["only traced"] <= found["programs"] - 2
