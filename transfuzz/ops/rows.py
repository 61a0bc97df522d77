"""What a row of the catalogue holds, and the notation in which rows are written.

A line of a table is `names: call`, and makes one row for each name. In the call:

- `@` is the function, or after a dot the method, and may be left out at the start;
- a letter of `operands.DOMAINS` is an operand, and digits after it are its shape: `x23` is a real 2x3
  matrix and `p0` a positive scalar. Without digits, the function is elementwise in it;
- `{a|b}` is a choice, and `{axis}` one of the `_OPTIONS`.

A name may be followed by facts in brackets, as in `nextafter[by_bits]`.

A result that is not unique, such as an eigenvector, goes through something that is.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Flag, StrEnum, auto
from functools import cached_property
from random import Random

from transfuzz.ops.operands import DOMAINS
from transfuzz.program.types import Shape

_OPTIONS = {
    "bool": "False|True",
    "axis": "-1|0",
    "axes": "None|0|-1",
    "norm": 'None|"ortho"|"forward"',
    "overlap": '"full"|"same"|"valid"',
    "function": "lambda one, other: jnp.sin(one) * other"
    "|lambda one, other: [one, jnp.dot(one, other), one > 0]"
    "|lambda one, other: lax.scan(lambda acc, row: (acc * row.astype(acc.dtype), acc), one[0], other)",
    "wide": 'None|jnp.promote_types(x.dtype, "float32")',
}
_CHOICE = re.compile(r"\{(.*?)\}")
_OPERAND = re.compile(rf"({'|'.join(DOMAINS)})(\d*)")


class Takes(Flag):
    """The dtypes for which a function is meant."""

    FLOAT = auto()
    INTEGER = auto()
    COMPLEX = auto()
    BOOL = auto()
    KEY = auto()
    REAL = FLOAT | INTEGER
    INEXACT = FLOAT | COMPLEX
    NUMBER = REAL | COMPLEX
    ANY = NUMBER | BOOL | KEY


class Fact(StrEnum):
    """Says that a reference does not hold for a function, or that JAX refuses something of it."""

    BY_BITS = auto()  # another dtype gives another result altogether
    SURROGATE = auto()  # its derivative is stopped, or is that of a distribution's quantile
    ROUNDS = auto()  # its results and its tangents keep only the digits of bfloat16
    NO_DERIVATIVE = auto()  # JAX has no rule for some of its derivatives, and says so
    NO_VMAP = auto()  # or none to batch it
    UNLIKE_NUMPY = auto()  # it has another convention, as when `polymul` keeps leading zeros
    NO_HALVES = auto()  # its documentation says that the CPU lacks it in half precision
    ITERATES = auto()  # its number of rounds grows with its operands, so they stay small
    ONE_DTYPE = auto()  # it asserts that its operands have one dtype
    MAKES_REFS = auto()


@dataclass(frozen=True)
class Form:
    """A row's call with its choices made."""

    expression: str
    shapes: dict[str, Shape | None]  # by operand; None where it is elementwise


@dataclass(frozen=True)
class Row:
    name: str  # as users write it, such as `jnp.linalg.det`
    call: str
    takes: Takes
    only_moves: bool  # or adds, so that the size of its numbers does not matter
    facts: frozenset[Fact]

    @cached_property
    def choices(self) -> list[list[str]]:
        return list(map(_alternatives, _CHOICE.findall(self.call)))

    def form(self, chosen: Sequence[str]) -> Form:
        picks, shapes = iter(chosen), dict[str, Shape | None]()
        text = _CHOICE.sub(lambda _: next(picks), self.call)
        text = text.replace(".@", "." + self.name.rpartition(".")[2]).replace("@", self.name)
        names = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name))
        for node in sorted(names, key=lambda node: -node.col_offset):
            if found := _OPERAND.fullmatch(node.id):
                letter, digits = found.groups()
                shape = () if digits == "0" or DOMAINS[letter].is_scalar else tuple(map(int, digits)) or None
                shapes[letter] = shapes.get(letter) if shape is None else shape
                spelt = DOMAINS[letter].spelling.format(letter)
                text = text[: node.col_offset] + spelt + text[node.col_offset + len(node.id) :]
        return Form(text, dict(sorted(shapes.items(), key=lambda item: _first_use(item[0], text))))


def chosen_at_random(text: str, random: Random | None) -> str:
    """With each choice made. Without `random`, it is the first."""
    return _CHOICE.sub(
        lambda x: random.choice(_alternatives(x[1])) if random else _alternatives(x[1])[0], text
    )


def _alternatives(choice: str) -> list[str]:
    return _OPTIONS.get(choice, choice).split("|")


def _first_use(name: str, text: str) -> int:
    return next(re.finditer(rf"(?<![.\w]){name}\b", text)).start()


def table(module: str, takes: Takes, text: str, *, only_moves: bool = False) -> Iterator[Row]:
    """An indented line continues the one before."""
    for line in re.sub(r"\n +", " ", text).split("\n"):
        names, _, call = line.partition(": ")
        call = call if "@" in call or not call.startswith("(") else f"@{call}"
        for name, facts in re.findall(r"([\w.]+)(?:\[(.*?)\])?", names):
            yield Row(
                f"{module}.{name}", call, takes, only_moves, frozenset(map(Fact, re.findall(r"\w+", facts)))
            )
