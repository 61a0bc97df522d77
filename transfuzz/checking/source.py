"""The code of a composition. What runs is what the report shows."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .plan import DERIVATIVES, Layer
from .probes import __all__ as _PROBES

# No argument may go by one of these.
RESERVED = re.compile("|".join([*_PROBES, "f", r"f\d", "jax", "result", "step", "body", "carry", "row"]))


@dataclass(frozen=True)
class Facts:
    """What the code has to allow for."""

    names: Sequence[str]  # of the arguments of `f`
    mixed: frozenset[str]  # those with leaves that have no derivative
    symmetric: frozenset[str]  # those with a symmetric matrix, which the function may rely on
    returns_mixed: bool


def composition(layers: Sequence[Layer], facts: Facts) -> str:
    """Each layer is a function, `f1` to `fN`, that takes what `f` takes."""
    lines, inner, parameters = [], "f", ", ".join(facts.names)
    operands, is_mixed = {name: name for name in facts.names}, facts.returns_mixed
    for number, layer in enumerate(reversed(layers), 1):
        if layer.kind in DERIVATIVES:
            body, is_mixed = _derivative(layer, inner, facts, is_mixed), False
        else:
            body = _WRITERS.get(layer.kind, _call)(layer, inner, facts.names)
        for name in layer.chosen if layer.kind not in DERIVATIVES else ():
            operands[name] = f"stack({operands[name]}{f', axis={layer.axis}' if layer.axis else ''})"
        inner = f"f{number}"
        lines += [f"def {inner}({parameters}):", textwrap.indent(body, "    "), ""]
    return "\n".join([*lines, f"result = {inner}({', '.join(operands.values())})"])


def primal(layer: Layer, facts: Facts) -> tuple[str, str]:
    """The result as a derivative gives it, which is as a custom rule does, and as a plain call does."""
    parameters, call, primals = _differentiated(layer, "f", facts)
    head = f"f1 = lambda {parameters}: {f'floats({call})' if facts.returns_mixed else call}\nresult = "
    if layer.kind == "jvp":
        derived = f"jax.jvp(f1, {_tuple(primals)}, direction({_tuple(primals)}))[0]"
    else:
        derived = f"jax.vjp(f1, {', '.join(primals)})[0]"
    return head + derived, f"{head}f1({', '.join(primals)})"


def fed_back(kind: str, states: Sequence[str]) -> str:
    """Two steps, where `step` takes the state to the next."""
    state = _packed(states)
    if kind == "scan":
        return f"result, _ = jax.lax.scan(lambda carry, _: (step(carry), None), {state}, None, length=2)"
    outer = "lambda carry: jax.lax.cond(True, step, lambda same: same, carry)"
    start = f"stack({state})" if kind == "vmap" else state
    return f"f1 = {outer if kind == 'cond' else f'jax.{kind}(step)'}\nresult = f1(f1({start}))"


def shown(code: str, preamble: str) -> str:
    """With its imports."""
    used = [name for name in _PROBES if re.search(rf"\b{name}\(", code)]
    imports = ["import jax", *([f"from transfuzz.checking.probes import {', '.join(used)}"] if used else [])]
    return "\n".join([*imports, "", f"# {preamble}", code])


def _packed(words: Iterable[str]) -> str:
    words = list(words)
    return words[0] if len(words) == 1 else f"({', '.join(words)})" if words else "None"


def _tuple(words: Sequence[str]) -> str:
    return f"({', '.join(words)}{',' * (len(words) == 1)})"


def _taking(passed: Sequence[str], inner: str, names: Sequence[str]) -> str:
    """`inner` as a function of only these."""
    if len(passed) == len(names):
        return inner
    return f"lambda{' ' * bool(passed)}{', '.join(passed)}: {inner}({', '.join(names)})"


def _passed(layer: Layer, names: Sequence[str]) -> list[str]:
    return [name for name in names if name not in layer.closed]


def _call(layer: Layer, inner: str, names: Sequence[str]) -> str:
    passed = _passed(layer, names)
    return f"return jax.{layer.kind}({_taking(passed, inner, names)})({', '.join(passed)})"


def _cond(layer: Layer, inner: str, names: Sequence[str]) -> str:
    passed = _passed(layer, names)
    branch = _taking(passed, inner, names)
    return f"return jax.lax.cond({', '.join(['True', branch, branch, *passed])})"


def _vmap(layer: Layer, inner: str, names: Sequence[str]) -> str:
    passed = _passed(layer, names)
    axis = f"axes_of({{}}, {layer.axis})" if layer.axis > 0 else str(layer.axis)
    axes = [axis.format(name) if name in layer.chosen else "None" for name in passed]
    in_axes = "" if set(axes) == {"0"} else f", in_axes={_tuple(axes)}"
    return f"return jax.vmap({_taking(passed, inner, names)}{in_axes})({', '.join(passed)})"


def _scan(layer: Layer, inner: str, names: Sequence[str]) -> str:
    carried = [name for name in _passed(layer, names) if name not in layer.chosen]
    lines = [
        "def body(carry, row):",
        *([f"    {_packed(carried)} = carry"] if carried else []),
        f"    {_packed(layer.chosen)} = row",
        f"    return carry, {inner}({', '.join(names)})",
        f"return jax.lax.scan(body, {_packed(carried)}, {_packed(layer.chosen)})[1]",
    ]
    return "\n".join(lines)


def _differentiated(layer: Layer, inner: str, facts: Facts) -> tuple[str, str, list[str]]:
    """The parameters and the body of what is differentiated, and its primals. Integers and keys stay out."""
    split = facts.mixed.intersection(layer.chosen)
    parameters = ", ".join(f"{name}_floats" if name in split else name for name in layer.chosen)
    operands = (f"refill({name}, {name}_floats)" if name in split else name for name in facts.names)
    primals = [f"floats({name})" if name in split else name for name in layer.chosen]
    return parameters, f"{inner}({', '.join(operands)})", primals


def _derivative(layer: Layer, inner: str, facts: Facts, returns_mixed: bool) -> str:
    parameters, call, primals = _differentiated(layer, inner, facts)
    if layer.kind == "grad":
        argnums = f", argnums={tuple(range(len(primals)))}" if len(primals) > 1 else ""
        return f"return jax.grad(lambda {parameters}: project({call}){argnums})({', '.join(primals)})"
    function = f"lambda {parameters}: {f'floats({call})' if returns_mixed else call}"
    function = inner if function == f"lambda {', '.join(facts.names)}: {call}" else function
    symmetric = ", symmetric=True" if facts.symmetric.intersection(layer.chosen) else ""
    return f"return jax.jvp({function}, {_tuple(primals)}, direction({_tuple(primals)}{symmetric}))[1]"


_WRITERS = {"cond": _cond, "vmap": _vmap, "scan": _scan}
