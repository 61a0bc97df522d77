"""The model against closed forms, and the tolerances that it gives."""

import subprocess
import sys

import numpy as np
import pytest

from support.build import program
from support.judging import judge
from transfuzz import model
from transfuzz.constructs.scan import Scan
from transfuzz.oracle.expected import expect
from transfuzz.oracle.judge import attempt
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.verdict import Inconclusive, Kind, Passed
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.names import Output, Result, State
from transfuzz.program.render import Source, render
from transfuzz.program.traces import Value
from transfuzz.program.types import SCALAR, Fill


def value(expression, setup=""):
    return model.evaluate(f"{setup}\nresult = {expression}").leaves[""]


def scalar_source(expression):
    return Source("", False, {"": Value(SCALAR)}, meaning=f"result = {expression}")


@pytest.mark.parametrize("outer", ["jax.grad", "forward"])
@pytest.mark.parametrize("inner", ["jax.grad", "forward"])
def test_nested_derivatives_are_not_confused(outer, inner):
    setup = "forward = lambda f: lambda x: jax.jvp(f, (x,), (1.0,))[1]"
    assert value(f"{outer}({inner}(jnp.sin))(0.4)", setup) == pytest.approx(-np.sin(0.4))
    assert (
        value(f"{outer}(lambda x: jnp.multiply(x, {inner}(lambda y: jnp.add(x, y))(1.0)))(1.0)", setup) == 1
    )


@pytest.mark.parametrize(
    "rule",
    [
        "f = jax.custom_jvp(jnp.square); f.defjvp(lambda p, t: (f(*p), jnp.multiply(f(*p), t[0])))",
        "f = jax.custom_vjp(jnp.square); f.defvjp(lambda x: (f(x), f(x)), lambda y, g: [jnp.multiply(y, g)])",
    ],
)
def test_a_rule_that_calls_its_own_function_holds_at_second_order(rule):
    assert value("jax.grad(jax.grad(f))(3.0)", rule) == 9


def test_odeint_and_its_derivative_match_the_closed_form():
    setup = (
        "f = lambda k: odeint(lambda y, t: jnp.multiply(k, y), 1.0, np.array([0, 0.25]), rtol=0, atol=0)[1]"
    )
    assert value("f(-2.0)", setup) == pytest.approx(np.exp(-0.5), rel=1e-5)
    assert value("jax.grad(f)(-2.0)", setup) == pytest.approx(0.25 * np.exp(-0.5), rel=1e-4)


def test_scan_and_vmap_put_their_axes_where_jax_does():
    scanned = value("lax.scan(lambda c, x: (jnp.add(c, x), c), 0.0, np.array([1.0, 2, 4]), reverse=True)[1]")
    assert scanned.tolist() == [6, 4, 0]
    mapped = value("jax.vmap(jnp.add, (1, None), 1)(np.array([[1.0, 2], [3, 4]]), np.array([10.0, 20]))")
    assert mapped.tolist() == [[11, 12], [23, 24]]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("lax.while_loop(lambda c: c[0] < 3, lambda c: (c[0] + 1, jnp.square(c[1])), (1, 2.0))[1]", 16),
        ("lax.fori_loop(1, 4, lambda i, c: jnp.multiply(i, c), 1.0)", 6),
        ("lax.switch(7, [jnp.sin, jnp.square], 3.0)", 9),
        ("lax.associative_scan(jnp.add, np.array([1.0, 2, 4]), reverse=True)", [7, 6, 4]),
        ("lax.scan(lambda c, x: (jnp.sin(c), x), 5.0, np.ones((0, 2)))[0]", 5),
        (
            "jax.vmap(lambda x: jnp.divide(x, lax.psum(x, 'i')), axis_name='i')(np.array([1.0, 3]))",
            [0.25, 0.75],
        ),
        ("jax.hessian(lambda x: jnp.multiply(x[0], jnp.square(x[1])))(np.array([2.0, 3]))", [[0, 6], [6, 4]]),
        ("jax.jacrev(lambda x: jnp.cumsum(x, 0, False))(np.ones(2))", [[1, 0], [1, 1]]),
        (
            "jax.linear_transpose(lambda x: jnp.cumsum(x, 0, False), np.ones(2))(np.array([1.0, 2]))[0]",
            [3, 2],
        ),
    ],
)
def test_a_construct_means_what_jax_documents(expression, expected):
    assert value(expression).tolist() == expected


def test_the_tolerance_follows_the_dtype():
    single, double = (expect(render(program(lambda b: b.sin(b.const()), x64))) for x64 in (False, True))
    assert 1e-6 < single.leaves[""].tolerance < 1e-4
    assert 1e-15 < double.leaves[""].tolerance < 1e-12


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("jnp.square(200.0)", "numbers too large"),
        ("lax.cond(True, jnp.sin, jnp.square, 200.0)", "numbers too large"),
        ("lax.cond(jnp.greater(0.12501), jnp.sin, jnp.cos, 1.0)", "predicate on its edge"),
        ("jax.grad(jnp.abs)(0.0)", "predicate on its edge"),
        ("jax.grad(lambda x: jnp.max(x, 0))(np.ones(2))[0]", "predicate on its edge"),
        ("jax.grad(jnp.sqrt)(0.0)", "numbers too large"),
        ("jnp.sin(jnp.multiply(90.0, jnp.sin(jnp.multiply(90.0, 0.7))))", "ill-conditioned"),
    ],
)
def test_what_cannot_be_judged_is_inconclusive(expression, reason):
    assert expect(scalar_source(expression)) == Inconclusive(reason)


def test_jax_is_blamed_only_where_the_models_solution_of_an_ode_has_converged(runner, monkeypatch):
    def verdict(frequency, error):
        dynamics = f"lambda y, t: jnp.cos(jnp.multiply({frequency}, t))"
        solved = f"result = odeint({dynamics}, 0.0, np.array([0, 0.25]), rtol=1e-6, atol=1e-6)[1]"
        source = Source(f"{solved} + {error}", False, {"": Value(SCALAR)}, meaning=solved)
        monkeypatch.setattr(ProgramTest, "source", source)
        return attempt(ProgramTest(None), expect(source), AS_WRITTEN, runner)

    assert verdict(1.0, error=0) is None
    assert verdict(1.0, error=0.01).kind is Kind.WRONG_VALUE
    # At this frequency, the model's usual steps see only the crests.
    assert verdict(64 * np.pi, error=0) == Inconclusive("ill-conditioned")


def test_only_workers_import_jax():
    code = "import sys, transfuzz.cli.main; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_zero_tangent_that_a_scan_makes_real_may_meet_an_infinite_slope(runner):
    def emits_roots(b, x):
        zero = Result(b.const(fill=Fill.ZEROS).id)
        [carry], body, root = b.trace(b.sqrt)
        state, output = State(carry, x, zero, b.name()), Output(b.name(), root)
        return b.emit(Scan(states=(state,), args=(), outputs=(output,), body=body, length=2))

    def through(construct):
        return program(lambda b: b.jvp(lambda x: construct(b, x), b.square(b.const())))

    assert np.isnan(runner.run(render(through(emits_roots)), AS_WRITTEN).leaves[""].values).any()
    assert expect(render(through(emits_roots))) == Inconclusive("infinite slope times zero")
    symbolic = through(lambda b, x: b.add(x, b.jit(b.sqrt, b.const(fill=Fill.ZEROS))))
    assert judge(symbolic, runner) == Passed()
