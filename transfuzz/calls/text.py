"""The text of a call in a context. What runs is what a report or a repro shows."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .context import DERIVATIVES, INNER, Context, Layer


@dataclass(frozen=True)
class Facts:
    """What the text has to allow for, in the function `f` and its arguments."""

    names: Sequence[str]
    mixed: Sequence[str] = ()  # those with leaves that have no derivative
    symmetric: Sequence[str] = ()  # those with a symmetric matrix, which the function may rely on
    returns_mixed: bool = False
    loss: str = "project"  # what makes one number of its result, unless that is one already
    is_flat: bool = False  # each argument is one array, and comes with the axes that the context maps


def composition(context: Context, facts: Facts) -> str:
    """Statements that set `result`."""
    call = f"{outermost(context)}({', '.join(operands(context, facts))})"
    return f"{definitions(context, facts)}result = {call}"


def definitions(context: Context, facts: Facts) -> str:
    """Each layer is a function, `f1` to `fN`, that takes what `f` takes."""
    text, is_mixed = "", facts.returns_mixed
    for number, layer in enumerate(reversed(context.layers)):
        inner = f"f{number or ''}"
        if layer.body:
            body = layer.body.replace(INNER, inner)
        elif layer.kind in DERIVATIVES:
            body, is_mixed = _derivative(layer, inner, facts, is_mixed), False
        else:
            body = _WRITERS.get(layer.kind, _call)(layer, inner, facts)
        text += f"def f{number + 1}({', '.join(facts.names)}):\n{textwrap.indent(body, '    ')}\n\n"
    return text


def outermost(context: Context) -> str:
    return f"f{len(context.layers) or ''}"


def operands(context: Context, facts: Facts) -> list[str]:
    texts = {name: name for name in facts.names}
    for layer in reversed(context.layers):
        for name in () if facts.is_flat or layer.kind in DERIVATIVES else layer.chosen:
            axis = layer.axis_of(name)
            texts[name] = f"stack({texts[name]}{f', axis={axis}' if axis else ''})"
    return list(texts.values())


def tangents(layer: Layer, facts: Facts) -> str:
    """Of a `jvp`."""
    if facts.is_flat:
        return _tuple([f"weights({name}, {facts.names.index(name)})" for name in layer.chosen])
    symmetric = "" if {*facts.symmetric}.isdisjoint(layer.chosen) else ", symmetric=True"
    return f"direction({_tuple(_differentiated(layer, 'f', facts)[2])}{symmetric})"


def primal(layer: Layer, facts: Facts) -> tuple[str, str]:
    """The result as a derivative gives it, which is as a custom rule does, and as a plain call does."""
    parameters, call, primals = _differentiated(layer, "f", facts)
    head = f"f1 = lambda {parameters}: {f'floats({call})' if facts.returns_mixed else call}\nresult = "
    if layer.kind == "jvp":
        derived = f"jax.jvp(f1, {_tuple(primals)}, {tangents(layer, facts)})[0]"
    else:
        derived = f"jax.vjp(f1, {', '.join(primals)})[0]"
    return head + derived, f"{head}f1({', '.join(primals)})"


def packed(words: Iterable[str]) -> str:
    words = list(words)
    return words[0] if len(words) == 1 else f"({', '.join(words)})" if words else "None"


def _tuple(words: Sequence[str]) -> str:
    return f"({', '.join(words)}{',' * (len(words) == 1)})"


def _taking(layer: Layer, inner: str, facts: Facts) -> tuple[str, list[str]]:
    """`inner` as a function of only the arguments that the layer passes, and those."""
    passed = [name for name in facts.names if name not in layer.closed]
    closure = f"lambda{' ' * bool(passed)}{', '.join(passed)}: {inner}({', '.join(facts.names)})"
    return closure if layer.closed else inner, passed


def _call(layer: Layer, inner: str, facts: Facts) -> str:
    function, passed = _taking(layer, inner, facts)
    return f"return jax.{layer.kind}({function})({', '.join(passed)})"


def _cond(layer: Layer, inner: str, facts: Facts) -> str:
    branch, passed = _taking(layer, inner, facts)
    return f"return jax.lax.cond({', '.join(['True', branch, branch, *passed])})"


def _vmap(layer: Layer, inner: str, facts: Facts) -> str:
    def axis(name: str) -> str:
        number = layer.axis_of(name)
        return f"axes_of({name}, {number})" if number > 0 and not facts.is_flat else str(number)

    function, passed = _taking(layer, inner, facts)
    axes = [axis(name) if name in layer.chosen else "None" for name in passed]
    in_axes = "" if set(axes) == {"0"} else f", in_axes={_tuple(axes)}"
    return f"return jax.vmap({function}{in_axes})({', '.join(passed)})"


def _scan(layer: Layer, inner: str, facts: Facts) -> str:
    carried = [name for name in facts.names if name not in layer.chosen + layer.closed]
    lines = [
        "def body(carry, row):",
        *([f"    {packed(carried)} = carry"] if carried else []),
        f"    {packed(layer.chosen)} = row",
        f"    return carry, {inner}({', '.join(facts.names)})",
        f"return jax.lax.scan(body, {packed(carried)}, {packed(layer.chosen)})[1]",
    ]
    return "\n".join(lines)


def _differentiated(layer: Layer, inner: str, facts: Facts) -> tuple[str, str, list[str]]:
    """The parameters and the body of what is differentiated, and its primals. Integers and keys stay out."""
    split = {*facts.mixed}.intersection(layer.chosen)
    parameters = ", ".join(f"{name}_floats" if name in split else name for name in layer.chosen)
    arguments = (f"refill({name}, {name}_floats)" if name in split else name for name in facts.names)
    primals = [f"floats({name})" if name in split else name for name in layer.chosen]
    return parameters, f"{inner}({', '.join(arguments)})", primals


def _derivative(layer: Layer, inner: str, facts: Facts, returns_mixed: bool) -> str:
    parameters, call, primals = _differentiated(layer, inner, facts)
    wrapper = facts.loss if layer.kind == "grad" else "floats" * returns_mixed
    function = f"lambda {parameters}: {f'{wrapper}({call})' if wrapper else call}"
    function = inner if function == f"lambda {', '.join(facts.names)}: {call}" else function
    if layer.kind == "jvp":
        return f"return jax.jvp({function}, {_tuple(primals)}, {tangents(layer, facts)})[1]"
    argnums = f", argnums={tuple(range(len(primals)))}" if len(primals) > 1 else ""
    return f"return jax.{layer.kind}({function}{argnums})({', '.join(primals)})"


_WRITERS = {"cond": _cond, "vmap": _vmap, "scan": _scan}
