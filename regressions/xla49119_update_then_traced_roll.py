# /// transfuzz
# format = 2
# title = "An update at traced starts and a roll by a traced shift mix up their indices on a GPU"
# source = "https://github.com/openxla/xla/issues/49119"
# kind = "bug"
# measured_on = ["cpu", "gpu"]
# measured_from = "0.10.2"
#
# [[device]]
# name = "gpu"
# measured_from = "0.11.2"
# unmeasured = [">0.11.2"]
#
# [[affected]]
# first = "0.11.2"
# devices = ["gpu"]
# signature = "AssertionError: Arrays are not equal"
# ///
"""On a GPU, an update at traced starts that is fused with a roll by a traced shift mixes up their indices."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def on_device(a, starts, shift, sums):
    a = jnp.cumsum(a[:, :, ::-1], axis=2)[:, :, ::-1] if sums else a
    a = lax.pad(a, np.int32(0), ((-3, -1, 0), (1, 2, 0), (-2, -3, 0)))
    return jnp.roll(lax.dynamic_update_slice(a, 5 * a[:14, :4, :7] + 2, starts), shift, axis=1)


def on_host(a, starts, shift, sums):
    a = np.cumsum(a[:, :, ::-1], axis=2)[:, :, ::-1] if sums else a
    a = np.pad(a[3:-1, :, 2:-3], ((0, 0), (1, 2), (0, 0)))
    patch = 5 * a[:14, :4, :7] + 2
    first = np.minimum(starts, np.subtract(a.shape, patch.shape))
    a[tuple(map(slice, first, first + patch.shape))] = patch
    return np.roll(a, shift, axis=1)


data = np.random.default_rng(0).integers(-999, 999, (33, 7, 16)).astype(np.int32)
places = ((20, 5, 1), 3), ((9, 2, 4), 7), ((1, 6, 0), -2)
for sums, (starts, shift) in itertools.product((True, False), places):
    got = jax.jit(on_device, static_argnums=3)(data, tuple(map(np.int32, starts)), np.int32(shift), sums)
    np.testing.assert_array_equal(got, on_host(data, starts, shift, sums))
