"""Python scalars in a tree become arrays under `jit`, so a filter for arrays keeps other leaves there than
outside. No bug of JAX's: this holds what libraries count on.
https://github.com/patrick-kidger/equinox/issues/772

    transfuzz check THIS_FILE:wrong --state total
"""
import jax
import jax.numpy as jnp

MODEL = {"w": jnp.ones(2), "rate": 0.5, "frozen": False}


def arrays(tree):
    return {name: leaf if hasattr(leaf, "dtype") else None for name, leaf in tree.items()}


def add(total, update):
    return jax.tree_util.tree_map(jnp.add, total, update)


def wrong():
    return lambda total, model: add(total, arrays(model)), (arrays(MODEL), MODEL)


def right():
    return add, (arrays(MODEL), arrays(MODEL))


if __name__ == "__main__":
    assert arrays(MODEL)["rate"] is None
    assert jax.jit(arrays)(MODEL)["rate"] == 0.5
