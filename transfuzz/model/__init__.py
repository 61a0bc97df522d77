"""What a program means: its source, run on NumPy in float64 with derivatives of our own and no JAX."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from transfuzz.model import black_box
from transfuzz.model.arrays import Arrays
from transfuzz.model.black_box import PlainCalls
from transfuzz.model.exact import Exact
from transfuzz.model.namespace import namespace
from transfuzz.trees import by_path, outline


@dataclass(frozen=True)
class Meaning:
    outline: str
    leaves: dict[str, NDArray[Any]]
    margin: float  # how near the nearest predicate came to its edge
    is_approximate: bool  # it would change with more `steps`
    calls: NDArray[Any]


def evaluate(
    source: str,
    *,
    steps: int = 4,
    noise: float = 0.0,
    seed: int = 0,
    fills_zeros: bool = False,
    plain_calls: PlainCalls | None = None,
    exact: Exact | None = None,
) -> Meaning:
    """With `noise`, every operand is off by about that fraction. May raise `TooLarge` or `Undefined`."""
    jnp = exact or Arrays(noise, seed, fills_zeros, steps)
    names = namespace(jnp) | {"black_box": partial(black_box.call, jnp, plain_calls)}
    exec(compile(source, "<program>", "exec"), names)
    leaves = {path: np.asarray(leaf) * 1.0 for path, leaf in by_path(names["result"]).items()}
    return Meaning(
        outline(names["result"]), leaves, jnp.margin, jnp.is_approximate, np.array(names.get("calls", []))
    )
