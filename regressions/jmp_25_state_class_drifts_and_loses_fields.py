"""Three mistakes of a class that holds a step's state: its dtype drifts, its constructor converts leaves, and
flattening leaves a field out. No bug of JAX's: this holds what libraries count on.
https://github.com/google-deepmind/jmp/pull/25

    transfuzz check THIS_FILE:drifts --state state
"""
import jax
import jax.numpy as jnp


class Scale:
    def __init__(self, value, floor=1):
        self.value, self.floor = value, floor

    def tree_flatten(self):
        return (self.value,), self.floor

    @classmethod
    def tree_unflatten(cls, floor, children):
        return cls(*children, floor)


class Converting(Scale):
    def __init__(self, value, floor=1):
        super().__init__(jnp.asarray(value), floor)


class Forgetful(Scale):
    def tree_flatten(self):
        return (self.value,), 1


for cls in (Scale, Converting, Forgetful):
    jax.tree_util.register_pytree_node_class(cls)


def step(state, is_finite):
    halved = jnp.maximum(state.floor, state.value / 2)
    return type(state)(jnp.where(is_finite, state.value, halved), state.floor)


def drifts():
    return step, (Scale(jnp.int32(8)), jnp.array(False))


def converts():
    return step, (Converting(jnp.float32(8)), jnp.array(False))


def forgets():
    return step, (Forgetful(jnp.float32(8)), jnp.array(False))


def right():
    return step, (Scale(jnp.float32(8), floor=6), jnp.array(False))


if __name__ == "__main__":
    assert step(*drifts()[1]).value.dtype == jnp.float32
    floored = Forgetful(jnp.float32(8), floor=8)
    assert (step(floored, False).value, jax.jit(step)(floored, False).value) == (8, 4)
    assert jax.jit(step)(*right()[1]).value == 6
