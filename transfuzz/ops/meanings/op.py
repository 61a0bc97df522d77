"""What the model knows of an op.

Meanings and derivatives are written against a namespace `xp`, which has every op under its name, and
what `Plain` adds. It is the model when a program is evaluated, and a printer when a rule is rendered.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

from transfuzz.program.types import DType, Shape, Type

T = TypeVar("T")
Function = Callable[..., Any]

_MODULES = {"jnp": "jax.numpy", "lax": "jax.lax", "jax": "jax"}


class Picker(Protocol):
    def between(self, low: int, high: int) -> int: ...
    def size(self, low: int, high: int) -> int: ...
    def chance(self, probability: float) -> bool: ...
    def one_of(self, options: Sequence[T]) -> T: ...
    def shuffled(self, items: Sequence[T]) -> list[T]: ...


@dataclass(frozen=True)
class Rest:
    """All of a call but its first operand."""

    options: tuple[Any, ...] = ()
    operands: Sequence[Shape] = ()
    shape: Shape | None = None


@dataclass(frozen=True, eq=False)
class Op:
    """`spelling` is formatted with the operands and then the options, and is `jnp.<name>` by default.

    It can also use `{shape}` and `{dtype}` of the result, and `{at}`, the subscripts before the axis that
    the first option names.
    """

    name: str
    takes: Sequence[frozenset[DType]]  # for each operand
    _: KW_ONLY
    spelling: str = ""
    gives: DType | None = None  # if it is not that of the operands
    also_needs: str = ""  # a feature that the spelling does not show
    linear: bool = False  # in its first operand
    differentiable: bool = True
    batchable: bool = True
    smooth: bool = True  # or else it has kinks, jumps or an untrue derivative, which ODE solvers disagree on
    shardable: bool = False  # its spelling ends in a call that takes `out_sharding`
    converts: bool = True  # its result is a JAX array, whatever it is given

    @cached_property
    def functions(self) -> set[str]:
        """Those of JAX that it calls, as rows name them."""
        spelling = re.sub(r"\bspecial\.", "jax.scipy.special.", self.spelling or f"jnp.{self.name}")
        return set(re.findall(r"\b(?:jnp|lax|jax)(?:\.\w+)+", spelling))

    @cached_property
    def needs(self) -> set[str]:
        names = (name.partition(".") for name in self.functions)
        return {f"{_MODULES[module]}.{path}" for module, _, path in names} | {self.also_needs} - {""}

    def spell(self, arguments: Sequence[str], options: Sequence[Any], result: Type) -> str:
        if not self.spelling:
            return self.spell_for_model(arguments)
        at = ":, " * options[0] if "{at}" in self.spelling else ""
        return self.spelling.format(*arguments, at=at, shape=result.shape, dtype=result.dtype.spelling)

    def spell_for_model(self, arguments: Sequence[str]) -> str:
        return f"jnp.{self.name}({', '.join(arguments)})"


@dataclass(frozen=True, eq=False)
class Elementwise(Op):
    """`slopes` has `slope(xp, *operands)` for each operand that the op is differentiable in."""

    value: Function
    slopes: Sequence[Function] = ()
    edge: Function | None = field(default=None, kw_only=True)  # how far the operands are from a jump


@dataclass(frozen=True, eq=False)
class Composite(Op):
    """`meaning(xp, *operands, *options)` gives its type and its derivatives too, and raises on nonsense.

    `draw(pick, shape)` goes on from a first operand that has at least `rank` axes.
    """

    meaning: Function
    draw: Callable[[Picker, Shape], Rest] = lambda pick, shape: Rest()
    rank: int = field(default=0, kw_only=True)


def an_axis(pick: Picker, shape: Shape) -> int:
    return pick.between(0, len(shape) - 1)


def resized(shape: Shape, axis: int, *sizes: int) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def along(axis: int, key: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, key)
