"""Looks up whether this JAX has a name, a parameter, a flag or so many devices."""

from __future__ import annotations

import importlib
import inspect
from typing import Any


def has(feature: str) -> bool:
    import jax

    if feature.startswith("not "):
        return not has(feature[len("not ") :])
    if feature.endswith(" devices"):
        return bool(jax.device_count() >= int(feature.split()[0]))
    flag, is_flag, value = feature.partition("=")
    if is_flag:
        return flag in jax.config.values and str(jax.config.values[flag]) != value
    name, _, parameter = feature.rstrip(")").partition("(")
    try:
        found = _look_up(name)
    except (ImportError, AttributeError):
        return False
    return not parameter or parameter in inspect.signature(found).parameters


def _look_up(dotted_name: str) -> Any:
    first, *rest = dotted_name.split(".")
    found = importlib.import_module(first)
    for part in rest:
        if not hasattr(found, part):
            importlib.import_module(f"{found.__name__}.{part}")
        found = getattr(found, part)
    return found
