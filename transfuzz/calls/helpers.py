"""What the text of a call of JAX's own functions uses. A repro has these pasted in."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:  # a script has imported them
    import jax
    import jax.numpy as jnp


def weights(like: Any, phase: int) -> Any:
    """Of mixed signs, between 0.5 and 1, and exact in every dtype."""
    angles = (np.arange(like.size).reshape(like.shape) + 3.7 * phase + 1.3) ** 2
    real = np.round(48 * np.sign(np.sin(angles)) + 16 * np.cos(3 * angles)) / 64
    return np.asarray(real + 0.5j * np.sign(np.cos(angles)) if like.dtype.kind == "c" else real, like.dtype)


def loss(tree: Any) -> Any:
    """It is curved, so that its cotangents are batched and perturbed as its values are."""
    leaves = enumerate(jax.tree_util.tree_leaves(tree))
    return sum(((weights(out, i + 5) + out / 8) * out).real.sum() for i, out in leaves)


def with_first(array: Any, element: Any) -> Any:
    return jnp.where(np.arange(array.size).reshape(array.shape) == 0, element, array)


def total(tree: Any) -> Any:
    first, *others = (out.real.sum() for out in jax.tree_util.tree_leaves(tree))
    return sum(others, first)  # on a mesh, JAX may refuse to add 0


def inexact(tree: Any) -> Any:
    return [
        out for out in jax.tree_util.tree_leaves(tree) if jnp.issubdtype(jnp.result_type(out), jnp.inexact)
    ]
