"""What a program means: its source, run on NumPy in float64 with derivatives of our own and no JAX."""

from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from transfuzz.model import autodiff
from transfuzz.model.arrays import Arrays
from transfuzz.model.custom import CustomJvp, CustomVjp
from transfuzz.program import loops
from transfuzz.worker.trees import by_path, outline, tree_map


@dataclass(frozen=True)
class Meaning:
    outline: str
    leaves: dict[str, NDArray[Any]]
    margin: float  # how near the nearest predicate came to its edge
    solves: bool  # whether it calls `odeint`


def evaluate(source: str, *, ode_steps: int = 4, noise: float = 0.0, seed: int = 0) -> Meaning:
    """With `noise`, every operand is off by about that fraction, as if rounded. May raise `Untame`."""
    jnp = Arrays(noise, seed)

    def cond(predicate: Any, if_true: Any, if_false: Any, operand: Any) -> Any:
        # Under `vmap` JAX runs both branches, so the one not taken has to be tame as well.
        loops.python_if(not predicate, if_true, if_false, operand)
        return loops.python_if(predicate, if_true, if_false, operand)

    jax = SimpleNamespace(
        jit=loops.no_jit,
        vmap=partial(loops.loop_vmap, jnp),
        grad=partial(autodiff.grad, jnp),
        value_and_grad=partial(autodiff.value_and_grad, jnp),
        vjp=partial(autodiff.vjp, jnp),
        jvp=partial(autodiff.jvp, jnp),
        custom_jvp=CustomJvp,
        custom_vjp=CustomVjp,
        tree_util=SimpleNamespace(tree_map=tree_map),
    )
    lax = SimpleNamespace(scan=partial(loops.loop_scan, jnp), cond=cond)
    odeint = partial(loops.runge_kutta, jnp, steps=ode_steps)
    names: dict[str, Any] = {
        "jax": jax,
        "jnp": jnp,
        "lax": lax,
        "np": np,
        "odeint": odeint,
        "partial": partial,
    }
    exec(compile(source, "<program>", "exec"), names)
    leaves = {path: np.asarray(leaf) for path, leaf in by_path(names["result"]).items()}
    return Meaning(outline(names["result"]), leaves, jnp.margin, solves="odeint(" in source)
