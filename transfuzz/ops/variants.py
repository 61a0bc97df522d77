"""The calls that the sweep makes of each row: which options, which dtypes, and which contexts for each."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from random import Random

import numpy as np

from transfuzz.calls.call import Call, Operand
from transfuzz.ops import operands
from transfuzz.ops.operands import DOMAINS
from transfuzz.ops.rows import Fact, Form, Row, Takes
from transfuzz.ops.table import ROWS
from transfuzz.program.types import Shape

WEAK, KEY = "weak", "key"  # beside the names of dtypes
BATCH = 2

_HALVES = "bfloat16", "float16"
USUAL_DTYPES = ("float32",), ("int32",)
_WIDE = "float64", "complex128", "int64", "uint64"
# Of the first elementwise operand, and of the others.
_SHAPES: list[tuple[Shape, Shape]] = [((2, 3), (1, 3)), ((3,), ()), ((3,), (3,))]
_AS_KEYS = "jax.random.wrap_key_data(jnp.stack([{0}, {0} + 1], -1))"
_FROM_KEYS = "[jax.random.key_data(keys) for keys in jax.tree_util.tree_leaves({})]"


class Depth(Enum):
    PAIRS = auto()  # each transformation in every way, and each pair
    SINGLES = auto()  # each in every way
    BRIEF = auto()  # each in one way
    PLAIN = auto()  # the plain call alone
    POINTS = auto()  # its value and its derivatives at special numbers


@dataclass(frozen=True)
class Variant:
    """One call, but for its numbers."""

    row: Row
    turn: int  # says which of the row's options it has
    dtypes: tuple[str, ...]  # of its data operands; the last serves for any further ones
    depth: Depth


@cache
def variants(names: Collection[str]) -> list[Variant]:
    """Of the whole sweep over these functions, in order."""
    return [each for row in ROWS if row.name in names for each in _of_row(row)]


def _of_row(row: Row) -> Iterator[Variant]:
    turns = range(max(map(len, row.choices), default=1))
    is_float = Takes.FLOAT in row.takes
    yield Variant(row, 0, ("float64" if is_float else "int64",), Depth.PAIRS)
    for turn in turns:
        yield Variant(
            row, turn, ("float32" if is_float else "int32",), Depth.SINGLES if turn else Depth.BRIEF
        )
        if is_float and not row.only_moves:
            yield Variant(row, turn, ("float32",), Depth.POINTS)
    data = [DOMAINS[name] for name in row.form([each[0] for each in row.choices]).shapes]
    data = [domain for domain in data if not domain.dtype]
    others: list[tuple[str, ...]] = [(half,) for half in _HALVES if is_float and data]
    if Takes.COMPLEX in row.takes and any(domain.may_be_complex for domain in data):
        others += [("complex64",)] + [("float32", "complex64")] * (len(data) > 1)
    if Takes.INTEGER in row.takes and any(domain.may_be_whole for domain in data):
        others += [("int64" if is_float else "int8",), ("uint8",)]
        others += [("int32", "float32")] * (len(data) > 1 and is_float)
    others += [("bool",)] * (Takes.BOOL in row.takes) + [(KEY,)] * (Takes.KEY in row.takes)
    others += [("bfloat16", WEAK), ("float16", "float32")] * (len(data) > 1 and is_float)
    for turn, dtypes in enumerate(others):
        if len(dtypes) == 1 or Fact.ONE_DTYPE not in row.facts:
            yield Variant(row, turn, dtypes, Depth.BRIEF)


@dataclass(frozen=True)
class Drawn:
    """A variant with a seed, which decides its options and its numbers."""

    variant: Variant
    seed: int

    @cached_property
    def form(self) -> Form:
        """Successive turns go through all the values of each option."""
        row = self.variant.row
        random = Random(f"{self.seed}/{row.name}/{row.call}")
        return row.form(
            [each[(random.randrange(60) + self.variant.turn) % len(each)] for each in row.choices]
        )

    @cached_property
    def dtypes(self) -> dict[str, str]:
        wanted, found = list(self.variant.dtypes), {}
        for name, domain in ((name, DOMAINS[name]) for name in self.form.shapes):
            dtype = domain.dtype or (wanted.pop(0) if len(wanted) > 1 else wanted[0])
            is_unfit = ("complex" in dtype and not domain.may_be_complex) or (
                not domain.dtype and not domain.may_be_whole and ("int" in dtype or dtype in ("bool", KEY))
            )
            is_unfit |= dtype in _HALVES and (
                not domain.may_be_half or Fact.NO_HALVES in self.variant.row.facts
            )
            is_unfit |= dtype == WEAK and bool(self.form.shapes[name])
            found[name] = "float32" if is_unfit else dtype
        return found

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """Of the operands that are passed. A weakly typed one is a number in the expression."""
        variant = self.variant
        # The call in a row's own dtype is compiled, as the widest one is, so it gets other shapes than that.
        turn = variant.turn + len(variant.dtypes) - 1 - (variant.dtypes in USUAL_DTYPES)
        first, later = ((), ()) if variant.depth is Depth.POINTS else _SHAPES[turn % len(_SHAPES)]
        free = iter([first, *[later] * len(self.form.shapes)])
        shapes = {name: next(free) if shape is None else shape for name, shape in self.form.shapes.items()}
        return {name: shape for name, shape in shapes.items() if self.dtypes[name] != WEAK}

    @cached_property
    def call(self) -> Call:
        name, facts, expression = self.variant.row.name, self.variant.row.facts, self.form.expression
        for operand, dtype in self.dtypes.items():
            if dtype in (WEAK, KEY):
                spelt = (
                    _AS_KEYS.format(operand) if dtype == KEY else f"jnp.asarray({self._numbers(operand, ())})"
                )
                expression = re.sub(rf"(?<![.\w]){operand}\b(?!=)", spelt, expression)
        return Call(
            op=name,
            expression=_FROM_KEYS.format(expression) if KEY in self.dtypes.values() else expression,
            operands=tuple(self.operand(each) for each in self.shapes),
            x64=any(dtype in _WIDE for dtype in self.variant.dtypes),
            has_usual_dtypes=self.variant.dtypes in USUAL_DTYPES or self.variant.depth is Depth.PAIRS,
            like_numpy=name.startswith(("jnp.", "jax.scipy.")) and Fact.UNLIKE_NUMPY not in facts,
            by_bits=Fact.BY_BITS in facts or name.startswith("jax.random."),
            surrogate=Fact.SURROGATE in facts,
            lacks_derivatives=Fact.NO_DERIVATIVE in facts,
            lacks_batching=Fact.NO_VMAP in facts,
            makes_refs=Fact.MAKES_REFS in facts,
        )

    def operand(self, name: str, axes: Sequence[int] = ()) -> Operand:
        """With an axis of examples at each of `axes`, which are those of nested maps, outermost first."""

        def stacked(axes: Sequence[int], example: tuple[int, ...]) -> operands.Array:
            if not axes:
                return self._numbers(name, self.shapes[name], example)
            return np.stack([stacked(axes[1:], (*example, i)) for i in range(BATCH)], axes[0])

        dtype = self.dtypes[name]
        return Operand(name, "uint32" if dtype == KEY else dtype, repr(stacked(axes, ()).tolist()))

    def _numbers(self, name: str, shape: Shape, example: tuple[int, ...] = ()) -> operands.Array:
        dtype = {KEY: "uint32", WEAK: "float32"}.get(self.dtypes[name], self.dtypes[name])
        key = self.seed, self.variant.row.name, self.variant.turn, name, example if any(example) else ()
        return operands.draw(name, Random(repr(key)), shape, dtype)
