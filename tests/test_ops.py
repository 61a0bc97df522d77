"""Each row of the op table: its meaning against the real JAX, and its derivatives against its meaning."""

import contextlib
import itertools
import random

import numpy as np
import pytest

from support.build import program
from transfuzz import model
from transfuzz.execution.identify import identify
from transfuzz.execution.target import Target
from transfuzz.ops.meanings.groups import OPS
from transfuzz.ops.meanings.indexing import INDEXING
from transfuzz.ops.meanings.op import Composite, Rest
from transfuzz.oracle.compare import compare
from transfuzz.oracle.expected import expect
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.render import render
from transfuzz.program.types import INEXACT, DType, Fill, IllTyped
from transfuzz.reference.compare import Expected


class Dice(random.Random):
    between = size = random.Random.randint
    one_of = random.Random.choice

    def chance(self, probability):
        return self.random() < probability

    def shuffled(self, items):
        return self.sample(list(items), len(items))


def calls(op, dtype=None):
    """Sources that apply `op` to constants, with different options, and that the model can judge."""
    dtype = dtype or next(each for each in (DType.FLOAT, DType.INT, *DType) if each in op.takes[0])
    for seed in range(60):
        dice, shape = Dice(seed), (2, 2, 4)
        rest = op.draw(dice, shape) if isinstance(op, Composite) else Rest((), [shape] * (len(op.takes) - 1))

        def write(b, rest=rest, shape=shape, seed=seed):
            b.ids = itertools.count(10 * seed)
            dtypes = [dtype if each == op.takes[0] else next(iter(each)) for each in op.takes]
            operands = [
                b.const(*each, dtype=own, fill=Fill.WIDE if op in INDEXING else Fill.POSITIVE)
                for each, own in zip([shape, *rest.operands], dtypes, strict=True)
            ]
            return b.apply(op.name, *operands, shape=rest.shape, options=rest.options)

        with contextlib.suppress(IllTyped):
            if isinstance(expect(source := render(program(write))), Expected):
                yield source


def test_the_installed_jax_has_every_op_and_gives_each_its_meaning(runner):
    features = identify(Target()).features
    assert [op.name for op in OPS.values() if not op.needs <= features] == []
    sources = {name: next(calls(op)) for name, op in OPS.items() if op.gives is not DType.KEY}
    verdicts = {
        name: compare(runner.run(s, AS_WRITTEN), expect(s), AS_WRITTEN) for name, s in sources.items()
    }
    assert {name: verdict for name, verdict in verdicts.items() if verdict} == {}


DIFFERENTIABLE = [
    (op, dtype)
    for op in OPS.values()
    for dtype in (DType.FLOAT, DType.COMPLEX)
    if dtype in op.takes[0]
    and op.differentiable
    and op.gives in (None, *INEXACT)
    and op.name != "stop_gradient"
]


@pytest.mark.parametrize(("op", "dtype"), DIFFERENTIABLE, ids=lambda x: x.name)
def test_both_modes_match_finite_differences_to_second_order(op, dtype):
    def value(expression):
        return model.evaluate(f"{setup}\nresult = {expression}").leaves[""]

    first_call, *others = itertools.islice(calls(op, dtype), 3)
    for source in (first_call, *others):
        # Every inexact constant moves with `t`, each element at a pace of its own.
        body = source.meaning.replace("jnp.array(", "moved(t, ").replace("\n", "\n    ")
        setup = f"""
def moved(t, numbers):
    x = np.array(numbers)
    pace = np.sin(np.arange(1, x.size + 1)).reshape(x.shape)
    return jnp.add(jnp.multiply(t, pace), x + 1e-3 * pace) if x.dtype.kind in "fc" else x
def f(t):
    {body}
    return jnp.real(jnp.sum(jnp.sin(jnp.multiply(0.03 - 0.02j, jnp.tanh(jnp.multiply(0.01, result))))))
slope = lambda t: jax.jvp(f, (t,), (1.0,))[1]
"""
        first = value("(f(1e-6) - f(-1e-6)) / 2e-6")
        second = value("(slope(1e-6) - slope(-1e-6)) / 2e-6")
        assert [value("slope(0.0)"), value("jax.grad(f)(0.0)")] == pytest.approx(
            [first] * 2, rel=1e-4, abs=1e-11
        )
        assert value("jax.grad(jax.grad(f))(0.0)") == pytest.approx(second, rel=1e-4, abs=1e-11)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("jax.grad(jax.grad(jnp.sinc))(0.0)", -(np.pi**2) / 3),
        ("jax.grad(jnp.sinc)(1e-8) * 1e8", -(np.pi**2) / 3),
        ("jax.grad(jax.grad(lambda x: jnp.whole_power(x, 2.0)))(0.0)", 2),
        ("jax.grad(lambda x: jnp.whole_power(x, 0))(0.0)", 0),
        ("jax.grad(jax.grad(jnp.i0))(0.0)", 0.5),
        ("jax.grad(lambda x: jnp.ldexp(x, 3))(0.0)", 8),
    ],
)
def test_the_model_is_exact_where_formulas_have_special_cases(expression, expected):
    assert model.evaluate(f"result = {expression}").leaves[""] == pytest.approx(expected)
