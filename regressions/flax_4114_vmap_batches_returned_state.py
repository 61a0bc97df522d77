"""`vmap` gives every output a batch axis, so a shared state that a step returns changes its shape.
No bug of JAX's: this holds what libraries count on. https://github.com/google/flax/issues/4114

    transfuzz check THIS_FILE:wrong --state state
"""
import jax
import jax.numpy as jnp

STATE, XS = {"scale": jnp.float32(8)}, jnp.array([1.0, 2.0, 4.0])


def for_one_example(state, x):
    gradient = jax.grad(lambda w: state["scale"] * (w * x) ** 2)(3.0) / state["scale"]
    return {"scale": jnp.where(jnp.isfinite(gradient), state["scale"], state["scale"] / 2)}, gradient


def step(state, xs):
    return jax.vmap(for_one_example, (None, 0))(state, xs)


def step_with_one_scale(state, xs):
    new, gradients = step(state, xs)
    return {"scale": new["scale"].min()}, gradients


def wrong():
    return step, (STATE, XS)


def right():
    return step_with_one_scale, (STATE, XS)


if __name__ == "__main__":
    assert step(STATE, XS)[0]["scale"].shape == (3,)
    assert step_with_one_scale(step_with_one_scale(STATE, XS)[0], XS)[1].tolist() == [6, 24, 96]
