"""Notes the first value of each expression of a script, as text that could stand in for it."""

from __future__ import annotations

import contextlib
import json
import sys
import types
from collections.abc import Callable
from typing import Any

NAME = "_transfuzz_saw"
_MOST_ELEMENTS, _LONGEST = 64, 80  # of an array that is written out, and characters of any other literal
_PLAIN = "jax", "jaxlib", "numpy", "builtins", "functools"


def observer(path: str, through_tracers: bool) -> Callable[[int, Any], Any]:
    """It writes a line for each as it goes, since the script may crash.

    `through_tracers`, a value under a derivative is its primal, and one under `vmap` the first example.
    """
    seen = set()

    def saw(number: int, value: Any) -> Any:
        if number not in seen:
            seen.add(number)
            facts: dict[str, Any] = {"number": number}
            with contextlib.suppress(Exception):  # a value that cannot be described gets no stand-in
                shown = _inside(value) if through_tracers else value
                facts.update(_facts(shown) if "jax.numpy" in sys.modules else {})
            with open(path, "a", encoding="utf-8") as file:  # noqa: PTH123
                file.write(json.dumps(facts) + "\n")
        return value

    return saw


def _inside(value: Any) -> Any:
    if hasattr(type(value), "primal"):
        return _inside(value.primal)
    if hasattr(type(value), "batch_dim"):
        whole = _inside(value.val)
        first = whole if value.batch_dim is None else whole.__array__().take(0, value.batch_dim)
        return sys.modules["numpy"].asarray(first)
    return value


def _facts(value: Any) -> dict[str, Any]:
    import jax
    import numpy as np

    if isinstance(value, (jax.Array, np.ndarray, np.generic)):
        is_float = jax.numpy.issubdtype(value.dtype, np.inexact)
        shape = repr(value.shape) if is_float else ""
        return {"literals": _of_array(value), "shape": shape, "is_traced": isinstance(value, jax.core.Tracer)}
    if value is None or isinstance(value, (bool, int, float, complex, str)) or _is_shape(value):
        return {"literals": [repr(value)] * (len(repr(value)) <= _LONGEST)}
    leaves = jax.tree_util.tree_leaves(value)
    has_arrays = any(isinstance(each, jax.Array) for each in leaves)
    is_named = isinstance(value, (types.FunctionType, types.ModuleType, type))
    home = getattr(value, "__module__", None) or getattr(value, "__name__", "builtins")
    is_foreign = home.partition(".")[0] not in (
        *_PLAIN,
        *["__main__"] * isinstance(value, types.FunctionType),
    )
    return {
        "literals": _twins(value) * is_foreign + ["jnp.ones(2)"] * has_arrays,
        "is_traced": any(isinstance(each, jax.core.Tracer) for each in leaves),
        "is_foreign": is_foreign,
        "class_name": "" if is_named else type(getattr(value, "__self__", value)).__name__,
    }


def _is_shape(value: Any) -> bool:
    return type(value) is tuple and all(type(each) is int for each in value)


def _twins(function: Any) -> list[str]:
    """JAX's own function of that name, of which a library's is mostly a wrapper."""
    import jax

    name = getattr(function, "__name__", "").replace("filter_", "")
    homes = {"jax": jax, "jax.nn": jax.nn, "jax.lax": jax.lax, "jnp": jax.numpy}
    return [f"{spelling}.{name}" for spelling, home in homes.items() if name in vars(home)][:1]


def _of_array(array: Any) -> list[str]:
    """Ones, and then its very numbers. One that is sharded stays where it is."""
    import jax
    import numpy as np

    if "key" in str(array.dtype):
        return ["jax.random.key(0)"] * (not array.shape)
    is_traced, xp = isinstance(array, jax.core.Tracer), "jnp" if isinstance(array, jax.Array) else "np"
    if xp == "jnp" and not is_traced and len(array.sharding.device_set) > 1:
        return []
    dtype = "" if (xp, array.dtype) == ("jnp", np.float32) else f", {str(array.dtype)!r}"
    literals = [f"{xp}.ones({array.shape[0] if array.ndim == 1 else array.shape}{dtype})"]
    if not is_traced and array.size <= _MOST_ELEMENTS:
        numbers = np.asarray(array)
        for each in [numbers.round(1), numbers] if numbers.dtype.kind in "fc" else [numbers]:
            text = np.array2string(each, separator=", ", floatmode="unique", threshold=sys.maxsize)
            literals.append(f"{xp}.array({text.replace('nan', 'np.nan').replace('inf', 'np.inf')}{dtype})")
    return literals
