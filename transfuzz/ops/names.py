"""Finds functions of the catalogue by the names that users know them by."""

import re

from transfuzz.ops.table import CATALOGUE

_SPELLINGS = {r"^(jax\.numpy|numpy|np)\b": "jnp", r"^jax\.lax\b": "lax", r"^jsp\b": "jax.scipy"}

# The primitives that are not named as a function of `lax` is, with a function that binds each.
PRIMITIVES = {
    "add_any": "lax.add",
    "and": "lax.bitwise_and",
    "approx_top_k": "lax.approx_max_k",
    "eq_to": "jnp.searchsorted",
    "geqp3": "lax.linalg.qr",
    "geqrf": "lax.linalg.qr",
    "le_to": "jnp.searchsorted",
    "lt_to": "jnp.searchsorted",
    "not": "lax.bitwise_not",
    "or": "lax.bitwise_or",
    "random_bits": "jax.random.bits",
    "random_clone": "jax.random.clone",
    "random_fold_in": "jax.random.fold_in",
    "random_gamma": "jax.random.gamma",
    "random_seed": "jax.random.key",
    "random_split": "jax.random.split",
    "random_unwrap": "jax.random.key_data",
    "random_wrap": "jax.random.wrap_key_data",
    "reduce_window_max": "lax.reduce_window",
    "reduce_window_min": "lax.reduce_window",
    "reduce_window_sum": "lax.reduce_window",
    "regularized_incomplete_beta": "lax.betainc",
    "select_and_gather_add": "lax.reduce_window",
    "select_and_scatter_add": "lax.reduce_window",
    "threefry2x32": "jax.random.bits",
    "xor": "lax.bitwise_xor",
}


def spelt(word: str) -> str:
    """As the catalogue would, in lower case. A primitive may be `scatter-add` or `rev_p`."""
    word = word.lower().removesuffix("()").replace("-", "_").removesuffix("_p")
    for other, own in _SPELLINGS.items():
        word = re.sub(other, own, word)
    return word


def named(word: str) -> set[str]:
    """The functions with this whole name; or else all whose name ends so; or else all of such a module."""
    word = spelt(word)
    if (primitive := word.removeprefix("lax.")) in PRIMITIVES:
        return {PRIMITIVES[primitive]}
    paths = {name: f".{name.lower()}." for name in CATALOGUE}
    return (
        {name for name, path in paths.items() if path == f".{word}."}
        or {name for name, path in paths.items() if path.endswith(f".{word}.")}
        or {name for name, path in paths.items() if f".{word}." in path}
    )
