"""Ops that have no model: `run --op`, and the oracle that judges them."""

import json
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from support import faults, mistakes
from support.build import program
from support.commands import assert_refused, run_script, transfuzz
from support.judging import judge, opened, stored
from transfuzz.campaign.own_process import calling
from transfuzz.checking.declarations import Options
from transfuzz.ops.invoke import Invoke, InvokeOperand, InvokeOutput
from transfuzz.oracle.verdict import Inconclusive, Kind, Passed
from transfuzz.program.types import Fill


def verdict(case, write, **options):
    """`write` gets the builder, and the op as a function of its first float."""

    def with_op(b):
        def op(x, scales=False):
            outputs = tuple(InvokeOutput(slot, b.name()) for slot in range(len(callee.gives)))
            return b.emit(Invoke(callee, (InvokeOperand(0, x, scales),), outputs))

        return write(b, op)

    with calling(*case(), Options.of(**options)) as (runner, callee):
        written = program(with_op)
        assert opened(json.loads(json.dumps(stored(written), allow_nan=False))) == written
        return judge(written, runner)


def wide(b):
    return b.const(3, fill=Fill.WIDE)


def test_finite_differences_show_a_wrong_rule_and_the_repro_expects_the_true_derivative():
    failure = verdict(
        mistakes.huber_wrong_below_minus_one, lambda b, op: b.grad(op, b.negative(b.square(wide(b))))
    )
    assert failure.kind is Kind.WRONG_VALUE
    assert "[-1.0, -1.0, -1.0]" in failure.assertions


@pytest.mark.slow
def test_one_reference_serves_the_sweep_check_and_op(tmp_path):
    """With its finite differences doubled, each of the three finds fault with a right derivative."""
    doubled = """
        import importlib.machinery as machinery
        def get_code(loader, name, original=machinery.SourceFileLoader.get_code):
            if not name.endswith("reference.derivative"):
                return original(loader, name)
            source = loader.get_source(name).replace("outputs = [numbers(", "outputs = [2 * numbers(")
            return compile(source, loader.path, "exec")
        machinery.SourceFileLoader.get_code = get_code
    """
    python = f"--python={faults.plant(tmp_path, doubled).python}"
    (tmp_path / "mine.py").write_text(
        "import jax.numpy as jnp\ndef case():\n    return jnp.sinh, (jnp.ones(2),)"
    )
    commands = (
        "sweep lax.sinh --programs=1",
        "check mine.py:case",
        "run --op=mine.py:case --only=grad --programs=6 --seed=0",
    )
    assert [transfuzz(*each.split(), python, cwd=tmp_path).returncode for each in commands] == [1, 1, 1]


def test_a_rule_that_raises_is_a_failure_and_no_excuse():
    def case():
        f = jax.custom_jvp(lambda x: jnp.sin(x))
        f.defjvp(lambda xs, ts: 1 / 0)
        return f, (mistakes.X,)

    assert verdict(case, lambda b, op: b.grad(op, b.const(3))).signature.startswith("ZeroDivisionError")


def test_python_loops_show_a_wrong_batching_rule():
    def nested(b, op):
        return b.vmap(lambda x: b.vmap(op, x), b.const(2, 2, 3))

    def case():
        f = jax.custom_batching.custom_vmap(jnp.sin)
        f.def_vmap(lambda size, batched, x: (jnp.sin(x)[::-1], True))
        return f, (mistakes.X,)

    assert verdict(case, nested).signature == "wrong value"


def test_reverse_mode_has_to_agree_with_forward_mode_even_for_a_surrogate():
    def case():
        f = jax.custom_jvp(lambda x: jnp.round(x))
        scaled = lambda t: jax.custom_derivatives.linear_call(lambda _, v: v, lambda _, v: 2 * v, (), t)  # noqa: E731
        f.defjvp(lambda xs, ts: (f(*xs), scaled(*ts)))
        return f, (mistakes.X,)

    assert verdict(case, lambda b, op: b.jvp(op, wide(b)), surrogate=True) == Passed(("as Python loops",))
    assert verdict(case, lambda b, op: b.grad(op, wide(b)), surrogate=True).kind is Kind.WRONG_VALUE


@pytest.mark.slow
def test_trees_several_results_and_any_dtype_pass_to_second_order():
    def case():
        def f(tree, key):
            noise = jax.random.normal(key, (5, 5))
            return tree["count"] + 1, {"out": jnp.tanh(tree["w"] @ noise).astype(jnp.complex64)}

        return f, ({"count": np.uint8(1), "w": np.full((5, 5), 0.1, np.float32)}, jax.random.key(0))

    def second_order(b, op):
        return b.vmap(lambda y: b.jvp(lambda x: b.grad(lambda t: op(t, scales=True), x), y), b.const(2))

    assert verdict(case, second_order) == Passed()


def test_where_the_plain_call_fails_or_the_domain_ends_a_program_is_inconclusive():
    def at_a_negative(b, op):
        return b.jit(op, b.negative(b.square(b.const(3))))

    fails = Inconclusive("the plain call fails")
    assert verdict(lambda: (jnp.log, (abs(mistakes.X),)), at_a_negative) == fails
    assert verdict(lambda: (lambda x: jnp.sin(x), (abs(mistakes.X),)), at_a_negative, domain="x > 0") == fails


@pytest.mark.slow
def test_a_campaign_finds_a_users_mistake_and_its_repro_imports_the_function(write, tmp_path):
    source = "import jax\ndef case(): return lambda x: x * (1 + isinstance(x, jax.core.Tracer)), (0.5,)"
    write(source, "my cases/layers.py")
    write("[tool.transfuzz]\nop = ['my cases/layers.py:case']", "pyproject.toml")
    run = "run", "--programs=1", "--seed=1", "--only=jit", "--workers=1", "--out=out", "--json"
    result = transfuzz(*run, cwd=tmp_path)
    assert "JAX or your op failed" in result.stderr
    assert "It needs your op" in result.stderr
    [finding] = json.loads(result.stdout)["findings"]
    assert (finding["ops"], finding["recurrence"]) == (["case_op"], "reliable")
    assert "AssertionError" in run_script(sys.executable, tmp_path / "out" / finding["repro"]).stderr
    write(source.replace("1 + isinstance", "1 + 0 * isinstance"), "my cases/layers.py")
    assert run_script(sys.executable, tmp_path / "out" / finding["repro"]).returncode == 0
    assert transfuzz("report", "out", cwd=tmp_path).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reference", "cause"),
    [("mine.py", "is not FILE_OR_MODULE:NAME"), ("mine.py:unseeded", "seed its random numbers")],
)
def test_a_function_that_no_program_can_call_is_refused(write, tmp_path, reference, cause):
    write("import numpy as np\ndef unseeded(): return abs, (np.random.rand(2),)", "mine.py")
    assert_refused(transfuzz("run", "--op", reference, cwd=tmp_path), cause)
