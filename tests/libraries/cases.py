"""Three reports against libraries, each with its wrong and its right usages, as `(fn, example_args)`.

https://github.com/google/flax/issues/4114
https://github.com/google-deepmind/jmp/pull/25
https://github.com/patrick-kidger/equinox/issues/772
"""

import equinox as eqx
import jax
import jax.numpy as jnp
import jmp
import optax
from flax.training.dynamic_scale import DynamicScale

XS = jnp.array([1.0, 2.0, 4.0])


def _scaled_gradient(state, x, **options):
    return state.value_and_grad(lambda w, x: (w * x) ** 2, **options)(jnp.float32(3), x)


def _per_example(state, xs):
    new, _, _, gradients = jax.vmap(_scaled_gradient, (None, 0))(state, xs)
    return new, gradients


def flax_vmapped():
    return _per_example, (DynamicScale(), XS)


def flax_reduced(reduce=jnp.min):
    def step(state, xs):
        new, gradients = _per_example(state, xs)
        return jax.tree_util.tree_map(reduce, new), gradients

    return step, (DynamicScale(), XS)


def flax_averaged():
    return flax_reduced(jnp.mean)


def flax_synced():
    def step(state, xs):
        def one(x):
            return tuple(_scaled_gradient(state, x, axis_name="batch"))

        return jax.vmap(one, 0, (None, None, 0, None), axis_name="batch")(xs)

    return step, (DynamicScale(), XS)


def flax_scale_per_example():
    return lambda state, xs: jax.vmap(_scaled_gradient)(state, xs), (_per_example(DynamicScale(), XS)[0], XS)


def jmp_scale(dtype=jnp.float32):
    return lambda state, is_finite: state.adjust(is_finite), (
        jmp.DynamicLossScale(dtype(64)),
        jnp.array(False),
    )


def jmp_integer():
    return jmp_scale(jnp.int32)


def jmp_half():
    return jmp_scale(jnp.float16)


class _Net(eqx.Module):
    w: jax.Array
    drop: eqx.nn.Dropout | None


def _everything(leaf):
    return True


def equinox_step(at_init=eqx.is_array, at_update=eqx.is_array, jit=eqx.filter_jit, drop=True, inner=None):
    net = _Net(jnp.array([1.0, 2.0]), eqx.nn.Dropout(0.5) if drop else None)
    optimiser = optax.MultiSteps(inner or optax.adamw(0.1, weight_decay=0.5), 2)

    def step(net, state, x):
        gradient = eqx.filter_grad(lambda net: (net.w * x).sum())(net)
        change, state = optimiser.update(gradient, state, eqx.filter(net, at_update))
        return eqx.apply_updates(net, change), state

    return jit(step), (net, optimiser.init(eqx.filter(net, at_init)), jnp.float32(3))


def equinox_as_reported():
    return equinox_step(eqx.is_array_like, _everything)


def equinox_under_plain_jit():
    return equinox_step(jit=jax.jit)


def equinox_not_yet_jitted():
    return equinox_step(jit=lambda step: step)


def equinox_with_raw_params():
    return equinox_step(at_update=_everything)


def equinox_without_dropout():
    return equinox_step(eqx.is_array_like, _everything, drop=False)


def equinox_with_sgd():
    return equinox_step(inner=optax.sgd(0.1))
