"""Functions with a planted mistake, and right ones that are easily taken for wrong.

Each gives `(fn, example_args)`. Workers load this file too, so it imports only JAX and NumPy.
"""

import ctypes
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

X = np.array([0.3, -1.2, 2.0], np.float32)


def _product(bwd, dtype=np.float32):
    f = jax.custom_vjp(lambda x, y: jnp.sin(x) * y)
    f.defvjp(lambda x, y: (f(x, y), (x, y)), bwd)
    return f, (X.astype(dtype), (X + 1).astype(dtype))


def right_rule():
    return _product(lambda saved, ct: (ct * jnp.cos(saved[0]) * saved[1], ct * jnp.sin(saved[0])))


def wrong_factor(factor=2, dtype=np.float32):
    def bwd(saved, ct):
        x, y = saved
        return ct * jnp.cos(x) * y, factor * ct * jnp.sin(x)

    return _product(bwd, dtype)


def slightly_wrong_factor():
    return wrong_factor(1.05)


def wrong_factor_in_bfloat16():
    return wrong_factor(2, jnp.bfloat16)


def wrong_forward_rule():
    f = jax.custom_jvp(jnp.sin)
    f.defjvp(lambda primals, tangents: (f(*primals), -jnp.cos(*primals) * tangents[0]))
    return lambda tree: {"out": f(tree["in"])}, ({"in": X, "count": np.int32(1)},)


def wrong_primal():
    f = jax.custom_vjp(jnp.sin)
    f.defvjp(lambda x: (jnp.sin(x) + 1, x), lambda x, ct: (ct * jnp.cos(x),))
    return f, (X,)


def wrong_at_second_order():
    def bwd(saved, ct):
        x, y = saved
        return ct * jnp.cos(lax.stop_gradient(x)) * y, ct * jnp.sin(x)

    return _product(bwd)


def wrong_when_batched():
    """The callback takes the mean of all that it is given, which under vmap is the whole batch."""

    def centred(x):
        result = jax.ShapeDtypeStruct(x.shape, x.dtype)
        return jax.pure_callback(lambda v: np.asarray(v) - np.mean(v), result, x, vmap_method="expand_dims")

    f = jax.custom_vjp(lambda x: (x - jnp.mean(x)) ** 2)
    f.defvjp(lambda x: (f(x), x), lambda x, ct: (centred(2 * ct * (x - jnp.mean(x))),))
    return f, (X,)


def transposed_rule():
    f = jax.custom_vjp(lambda a, v: a @ v)
    f.defvjp(lambda a, v: (a @ v, (a, v)), lambda saved, ct: (jnp.outer(saved[1], ct), saved[0].T @ ct))
    return f, (np.outer(X, X + 1), X)


def leaked_tracer():
    seen = []

    def f(x):
        seen.append(y := jnp.tanh(x))
        return y

    return f, (X,)


def python_branch():
    def f(x):
        if x > 0:
            return x * x
        return -x

    return f, (2.0,)


def differs_when_traced():
    return lambda x: x * (2 if isinstance(x, jax.core.Tracer) else 3), (np.arange(3),)


def impure():
    rng = np.random.default_rng(0)
    return lambda x: x + rng.normal(), (X,)


def nan_in_the_other_branch():
    return lambda x: jnp.where(x > 0, jnp.sqrt(x), x), (X,)


def straight_through():
    f = jax.custom_jvp(lambda x: jnp.round(x))
    f.defjvp(lambda primals, tangents: (f(*primals), tangents[0]))
    return f, (X,)


def _when_scanned(do):
    def f(x):
        if "scan" in str(getattr(getattr(x, "_debug_info", None), "traced_for", "")):
            do()
        return x + 1

    return f, (np.arange(3),)


def crashes_in_scan():
    return _when_scanned(lambda: ctypes.string_at(0))


def hangs_in_scan():
    return _when_scanned(lambda: time.sleep(1e6))


def small():
    return lambda x: x + 1, (np.arange(3),)


def all_kinds_of_leaves():
    def f(layer, x, key, axis):
        assert (layer["name"], layer["bias"]) == ("dense", None)
        noise = jax.random.normal(key, x.shape)
        y = jnp.sum(layer["w"] * (x + noise), axis) * layer["gain"]
        return {"y": y, "label": "sum", "nothing": None, "key": jax.random.fold_in(key, 1), "count": 3}

    layer = {"w": X, "gain": 0.5, "name": "dense", "bias": None, "steps": np.int32(2)}
    return f, (layer, X, jax.random.key(0), -1)


def at_a_kink():
    return lambda x: jnp.maximum(x, 0) + jnp.abs(x - 1) + jnp.floor(x), (np.array([0.0, 1.0, 0.5]),)


def ill_conditioned():
    return lambda a, b: 1e4 * (a * a - b * b) + jnp.sin(1e3 * a), (X, X)


def near_a_pole():
    return jnp.log, (np.array([1e-3, 1e3]),)


def in_half_precision():
    return lambda x: jnp.tanh(x.astype(jnp.bfloat16)).astype(x.dtype) * x, (X,)


def of_complex_numbers():
    return lambda z: (jnp.conj(z) * jnp.exp(z), jnp.abs(z)), (X + 1j,)


def of_a_symmetric_matrix():
    return lambda a: jax.scipy.linalg.solve(a, X, assume_a="pos"), (np.outer(X, X) + np.eye(3),)


def stops_gradients():
    return lambda x: x * lax.stop_gradient(x), (X,)


def loops_until_done():
    return lambda x: lax.while_loop(lambda v: v < 5, lambda v: v * 1.7, x), (1.1,)


def donates():
    return jax.jit(lambda x: x * x, donate_argnums=0), (jnp.asarray(X),)


def has_static_floats():
    scaled = jax.custom_jvp(lambda by, x: by * x, nondiff_argnums=(0,))
    scaled.defjvp(lambda by, primals, tangents: (by * primals[0], by * tangents[0]))
    return scaled, (0.5, X)


def has_a_jit_with_static_floats():
    return jax.jit(lambda x, by: x * by if by > 0 else x, static_argnums=1), (X, 0.5)


def rule_closes_over_an_argument():
    def f(x, y):
        scaled = jax.custom_vjp(lambda x: x * y)
        scaled.defvjp(lambda x: (x * y, None), lambda _, ct: (ct * y,))
        return scaled(x)

    return f, (X, np.arange(3))


def wrong_on_a_middle_axis(shape=(2, 3)):
    """Its batching rule knows only the first axis and the last."""
    from jax.extend.core import Primitive
    from jax.interpreters import ad, batching, mlir

    def batch(args, axes):
        [x], [axis] = args, axes
        return double.bind(x if axis in (0, x.ndim - 1) else jnp.flip(x, axis)), axis

    double = Primitive("double")
    double.def_impl(lambda x: 2 * x)
    double.def_abstract_eval(lambda x: x)
    mlir.register_lowering(double, mlir.lower_fun(lambda x: 2 * x, multiple_results=False))
    ad.deflinear2(double, lambda ct, x: [double.bind(ct)])
    batching.primitive_batchers[double] = batch
    return lambda x: double.bind(x), (jnp.arange(1.0, 1 + np.prod(shape)).reshape(shape) / 4,)


def huber_wrong_below_minus_one():
    f = jax.custom_jvp(lambda x: jnp.where(jnp.abs(x) < 1, x * x / 2, jnp.abs(x) - 0.5))
    f.defjvp(lambda xs, ts: (f(*xs), jnp.where(jnp.abs(xs[0]) < 1, xs[0], 1.0) * ts[0]))
    return lambda x: f(x), (np.array([0.3, -0.6, 2.0], np.float32),)


def slope_lost_to_rounding():
    f = jax.custom_jvp(jnp.expm1)
    f.defjvp(lambda xs, ts: (f(*xs), (f(*xs) + 1) * ts[0]))
    return lambda x: f(x), (np.array([0.5, -20], np.float32),)
