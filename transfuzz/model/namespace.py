"""The names that a program's source uses, as the model understands them."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import concrete
from transfuzz.program.construct import CONSTRUCTS
from transfuzz.trees import tree_map


def namespace(jnp: Arrays) -> dict[str, Any]:
    meanings: dict[str, Any] = {
        "jnp": jnp,
        "np": np,
        "partial": partial,
        "Partial": partial,
        "jax.tree_util.tree_map": tree_map,
        "jax.dtypes.float0": float,
        "lax.stop_gradient": partial(tree_map, concrete),
    }
    for kind in CONSTRUCTS.values():
        meanings |= kind.meaning(jnp)
    names: dict[str, Any] = {}
    for dotted, meaning in meanings.items():
        *modules, last = dotted.split(".")
        home = names
        for module in modules:
            home = vars(home.setdefault(module, SimpleNamespace()))
        home[last] = meaning
    return names
