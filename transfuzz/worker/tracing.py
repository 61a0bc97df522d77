"""Traces a guessed call, and tells what to compare with another JAX. It also tells what there is to guess."""

from __future__ import annotations

import contextlib
import gc
import inspect
import re
import zlib
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy
import numpy as np

from ..reference.jaxprs import equations

_ADDRESS = re.compile(r"0x[0-9a-f]+|/\S+\.py\S*")
_PLAIN = bool, int, float, str, np.dtype, type(None)


def answer(question: dict[str, Any]) -> dict[str, Any]:
    flag = question["flag"]
    settings = {flag: jax.config.values[flag]} if flag and flag in jax.config.values else {}
    if flag == "jax_check_tracer_leaks":  # which collects after each trace, and would walk all caches
        gc.freeze()
    try:
        return _traced(question)
    except Exception as error:
        return {"error": symptom(error)}
    finally:
        for name, value in settings.items():
            jax.config.update(name, value)


def symptom(error: Exception) -> str:
    """The part of it that stays the same from one context to the next."""
    return type(error).__name__ + re.split(r"[\d(\[\n]", f": {error}")[0]


def _traced(question: dict[str, Any]) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(question["opening"], names)
    if question["earlier"]:
        jax.make_jaxpr(lambda: exec(question["earlier"], names))()
    exec(question["setting"], names)

    def main() -> Any:
        exec(question["statements"], names)
        return jax.tree_util.tree_leaves(names.pop("result"))

    with eval(question["within"], names) if question["within"] else contextlib.nullcontext():
        if question["lowers"]:
            return {"digest": zlib.crc32(_ADDRESS.sub("", jax.jit(main).lower().as_text()).encode())}
        closed = jax.make_jaxpr(main)()
    return {"types": list(map(_type, closed.out_avals)), "digest": _digest(closed.jaxpr)}


def _type(aval: Any) -> dict[str, Any]:
    spec = getattr(getattr(aval, "sharding", None), "spec", ())
    parts = list(map(repr, getattr(spec, "partitions", spec)))
    parts += [
        f"{key}={set(names)}" for key in ("reduced", "unreduced") if (names := getattr(spec, key, None))
    ]
    array = getattr(aval, "shape", None), getattr(aval, "dtype", None), getattr(aval, "weak_type", None)
    return {"array": str(array), "spec": f"P({', '.join(parts)})"}


def _digest(jaxpr: Any) -> int:
    """Of its equations, with their wiring, literals and plain parameters. Printing it is slower."""
    numbers: dict[int, int] = {}

    def atom(each: Any) -> Any:
        return str(each.val) if hasattr(each, "val") else numbers.setdefault(id(each), len(numbers))

    def plain(value: Any) -> Any:
        if isinstance(value, (tuple, list)):
            return list(map(plain, value))
        return value if isinstance(value, _PLAIN) else None

    described = [
        (x.primitive.name, [*map(atom, [*x.invars, *x.outvars])], plain([*x.params.values()]))
        for x in equations(jaxpr)
    ]
    return zlib.crc32(repr([described, [*map(atom, jaxpr.outvars)]]).encode())


def parameters(function: str) -> list[dict[str, Any]]:
    """`function` may be a method of an operand, and any operand will do for that."""

    class Operands(dict):  # type: ignore[type-arg]
        def __missing__(self, name: str) -> Any:
            return {"jax": jax, "jnp": jnp, "lax": jax.lax, "np": np}.get(name, jnp.zeros(1))

    try:
        found = eval(function, {}, Operands())
        signature, doc = inspect.signature(found), inspect.getdoc(found) or ""
    except (AttributeError, TypeError, ValueError):  # this JAX lacks it, or Python cannot tell
        return []
    return [
        {
            "name": each.name,
            "is_positional": each.kind < each.VAR_POSITIONAL,
            "annotation": _annotation(each),
            "documented": _quoted(each.name, doc),
        }
        for each in signature.parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def _annotation(parameter: inspect.Parameter) -> str:
    parts = parameter.annotation, type(parameter.default).__name__
    return " ".join(str(each) for each in parts if each is not parameter.empty)


def _quoted(name: str, doc: str) -> list[str]:
    entry = re.search(rf"(?m)^( +){name}:.*(\n(\1 +.*)?)*", doc)
    return sorted({*re.findall(r"""["']([\w-]+)["']""", entry[0])}) if entry else []


def flags_among(names: list[str]) -> list[str]:
    """Each boolean flag that one of these names in JAX's source stands for, with its other value."""
    from jax._src import config

    found = {*names, *(getattr(vars(config).get(name), "name", None) for name in names)}
    values = jax.config.values
    return [f"{x}={not values[x]}" for x in sorted(found & values.keys()) if isinstance(values[x], bool)]
