"""`transfuzz.check` on functions of real libraries, of which it should find none at fault.

python benchmarks/real_functions.py [NAME]...     with the `libraries` extra installed
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen
from flax.training.train_state import TrainState
from jax.scipy import linalg, special, stats

import transfuzz

KEY = jax.random.key(0)
X = jnp.array([0.3, -1.2, 2.0])
ROWS = jnp.asarray(np.random.default_rng(0).normal(size=(4, 3)), float)
DEFINITE = ROWS.T @ ROWS + jnp.eye(3)
PARAMS = {"w": ROWS, "b": X}
GRADS = {"w": jnp.cos(ROWS), "b": jnp.cos(X)}


class Case(NamedTuple):
    fn: Callable[..., Any]
    args: tuple[Any, ...]
    state: str | tuple[()] = ()


def optimiser(transformation: optax.GradientTransformation) -> Case:
    def update(grads: Any, state: Any, params: Any) -> Any:
        return transformation.update(grads, state, params)

    return Case(update, (GRADS, transformation.init(PARAMS), PARAMS), "state")


def layer(module: linen.Module, *inputs: Any, **options: Any) -> Case:
    return Case(partial(module.apply, **options), (module.init(KEY, *inputs), *inputs))


def train_step() -> Case:
    def step(state: TrainState, x: Any) -> TrainState:
        return state.apply_gradients(grads=jax.grad(lambda p: jnp.sum(dense.apply(p, x) ** 2))(state.params))

    dense = linen.Dense(2)
    state = TrainState.create(
        apply_fn=dense.apply, params=dense.init(KEY, X), tx=optax.sgd(0.1, momentum=0.9)
    )
    return Case(step, (state, X), "state")


def decay() -> Case:
    def solve(y0: Any, rate: Any) -> Any:
        term = diffrax.ODETerm(lambda t, y, rate: -rate * y)
        return diffrax.diffeqsolve(term, diffrax.Heun(), 0, 1, 0.25, y0, rate, max_steps=4).ys

    return Case(solve, (X, jnp.array(0.7)))


def call(module: Any, *inputs: Any) -> Any:
    return module(*inputs)


CASES: dict[str, Callable[[], Case]] = {
    "nn.relu": lambda: Case(jax.nn.relu, (X.at[0].set(0),)),
    "nn.gelu": lambda: Case(jax.nn.gelu, (X,)),
    "nn.softplus": lambda: Case(jax.nn.softplus, (X * 20,)),
    "nn.leaky_relu": lambda: Case(jax.nn.leaky_relu, (X, 0.1)),
    "nn.softmax": lambda: Case(jax.nn.softmax, (ROWS, 0)),
    "nn.log_softmax": lambda: Case(jax.nn.log_softmax, (X,)),
    "nn.standardize": lambda: Case(jax.nn.standardize, (X,)),
    "nn.one_hot": lambda: Case(jax.nn.one_hot, (jnp.arange(3), 4)),
    "special.logsumexp": lambda: Case(special.logsumexp, (X,)),
    "special.logit": lambda: Case(special.logit, (jnp.array([0.001, 0.5, 0.99]),)),
    "special.xlogy": lambda: Case(special.xlogy, (X, jnp.abs(X))),
    "special.gammaln": lambda: Case(special.gammaln, (jnp.abs(X),)),
    "stats.norm.logpdf": lambda: Case(stats.norm.logpdf, (X, 0.5, 2.0)),
    "linalg.cholesky": lambda: Case(linalg.cholesky, (DEFINITE,)),
    "linalg.solve_triangular": lambda: Case(linalg.solve_triangular, (jnp.triu(DEFINITE), X)),
    "sparse.linalg.cg": lambda: Case(jax.scipy.sparse.linalg.cg, (DEFINITE, X)),
    "optax.adam": lambda: optimiser(optax.adam(0.1)),
    "optax.clip_by_global_norm": lambda: optimiser(optax.clip_by_global_norm(1.0)),
    "optax.MultiSteps": lambda: optimiser(optax.MultiSteps(optax.sgd(0.1), 2)),
    "optax.huber_loss": lambda: Case(optax.huber_loss, (X, X**2)),
    "optax.cross_entropy": lambda: Case(optax.softmax_cross_entropy_with_integer_labels, (X, jnp.array(1))),
    "optax.safe_norm": lambda: Case(optax.safe_norm, (X * 0, 0.1)),
    "flax.Dense": lambda: layer(linen.Dense(2), X),
    "flax.LayerNorm": lambda: layer(linen.LayerNorm(), X),
    "flax.BatchNorm": lambda: layer(linen.BatchNorm(use_running_average=False), ROWS, mutable="batch_stats"),
    "flax.TrainState": train_step,
    "equinox.MLP": lambda: Case(call, (eqx.nn.MLP(3, 2, 3, 1, key=KEY), X)),
    "equinox.GRUCell": lambda: Case(call, (eqx.nn.GRUCell(3, 3, key=KEY), X, X / 2)),
    "equinox.Dropout": lambda: Case(lambda drop, x, key: drop(x, key=key), (eqx.nn.Dropout(0.25), X, KEY)),
    "diffrax.LinearInterpolation": lambda: Case(
        lambda path, t: path.evaluate(t), (diffrax.LinearInterpolation(jnp.arange(4.0), ROWS), 1.3)
    ),
    "diffrax.diffeqsolve": decay,
}


def main(names: list[str]) -> None:
    for name in names or CASES:
        case, start = CASES[name](), time.process_time()
        try:
            report = transfuzz.check(case.fn, *case.args, state=case.state)
        except transfuzz.CheckFailed as error:
            report = error.report
        print(f"## {name}, {time.process_time() - start:.0f} CPU s\n{report}", flush=True)
        jax.clear_caches()  # or the executables would use up the memory maps


if __name__ == "__main__":
    main(sys.argv[1:])
