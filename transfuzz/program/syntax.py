"""The nodes of a program.

Every value has an id, unique in its program. A `Def` binds an id and a `Use` reads it; a closure is
simply a `Use` of an id that was bound further out. Whatever belongs to one argument or one output of a
construct stands in one record, so dropping a record never leaves two lists out of step.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import ClassVar

from transfuzz.program.types import Origin, Shape, Type


@dataclass(frozen=True)
class Def:
    """Binds a value for the rest of the block."""

    id: int


@dataclass(frozen=True)
class Param(Def):
    """Binds a value inside a construct's function."""


@dataclass(frozen=True)
class Use:
    """Reads a value where the statement stands."""

    id: int


@dataclass(frozen=True)
class Result(Use):
    """Reads a value inside a construct's function, which returns it."""


@dataclass(frozen=True)
class Block:
    statements: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Constant:
    name: Def
    type: Type
    origin: Origin
    seed: int


@dataclass(frozen=True)
class Apply:
    name: Def
    op: str
    operands: tuple[Use, ...]
    shape: Shape | None = None


class Packing(Enum):
    """The pytree in which several values travel."""

    PLAIN = "plain"  # separate arguments; one bare result, or a tuple of several
    TUPLE = "tuple"
    DICT = "dict"
    NESTED = "nested"  # a tuple that holds a dict


@dataclass(frozen=True)
class Arg:
    param: Param
    value: Use


@dataclass(frozen=True)
class Output:
    name: Def
    value: Result


@dataclass(frozen=True, kw_only=True)
class Construct:
    """A transformation or higher-order function, its function and the one call of it."""

    keyword: ClassVar[str]

    body: Block = Block()
    takes: Packing = Packing.PLAIN
    returns: Packing = Packing.PLAIN


@dataclass(frozen=True, kw_only=True)
class Jit(Construct):
    keyword = "jit"

    args: tuple[Arg, ...]
    outputs: tuple[Output, ...] = ()


@dataclass(frozen=True)
class Mapped(Arg):
    axis: int | None


@dataclass(frozen=True)
class Stacked(Output):
    axis: int | None


@dataclass(frozen=True, kw_only=True)
class Vmap(Construct):
    keyword = "vmap"

    args: tuple[Mapped, ...]
    outputs: tuple[Stacked, ...] = ()


@dataclass(frozen=True)
class Wrt(Arg):
    gradient: Def


@dataclass(frozen=True, kw_only=True)
class Grad(Construct):
    """`grad`, or `value_and_grad` if `value` is bound. `fixed` arguments are left out of `argnums`."""

    keyword = "grad"

    args: tuple[Wrt, ...]
    fixed: tuple[Arg, ...] = ()
    loss: Result
    value: Def | None = None


@dataclass(frozen=True)
class Pulled(Output):
    cotangent: Use | None  # None stands for ones


@dataclass(frozen=True, kw_only=True)
class Vjp(Construct):
    keyword = "vjp"

    args: tuple[Wrt, ...]
    outputs: tuple[Pulled, ...] = ()


@dataclass(frozen=True)
class Dual(Arg):
    tangent: Use | None  # None stands for ones


@dataclass(frozen=True)
class Pushed(Output):
    tangent: Def


@dataclass(frozen=True, kw_only=True)
class Jvp(Construct):
    keyword = "jvp"

    args: tuple[Dual, ...]
    outputs: tuple[Pushed, ...] = ()


@dataclass(frozen=True)
class State(Arg):
    """A carry of `scan`, or a state of `odeint`. `update` is its next value, or its time derivative."""

    update: Result
    name: Def


@dataclass(frozen=True, kw_only=True)
class Scan(Construct):
    """`args` are the `xs`, and `outputs` the `ys`."""

    keyword = "scan"

    states: tuple[State, ...]
    args: tuple[Arg, ...]
    outputs: tuple[Output, ...] = ()
    length: int
    reverse: bool = False


@dataclass(frozen=True)
class Merged(Output):
    otherwise: Result


@dataclass(frozen=True, kw_only=True)
class Cond(Construct):
    """`body` is the true branch. Both branches bind the same params."""

    keyword = "cond"

    predicate: Use
    args: tuple[Arg, ...]
    otherwise: Block = Block()
    outputs: tuple[Merged, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Odeint(Construct):
    keyword = "odeint"

    states: tuple[State, ...]
    time: Param
    args: tuple[Arg, ...]
    points: int  # how many time points are asked for, the start included


class Derivation(Enum):
    """How a custom rule is written. Each gives the true derivative, so a rule follows its shrinking body."""

    BY_HAND = "by hand"  # the chain rule spelled out, for a real, elementwise body; saves the slopes
    AUTODIFF = "autodiff"  # `jax.jvp` or `jax.vjp` of the body; saves the arguments
    PULLBACK = "pullback"  # `custom_vjp` only: saves what `jax.vjp` returns


@dataclass(frozen=True, kw_only=True)
class Custom(Construct):
    """A function with a custom rule.

    A true derivative cannot show that JAX dropped the rule, so `mark`, a scalar that the rule closes
    over, may scale it. `nondiff` goes in `nondiff_argnums`; with `passes_function`, so does the body.
    """

    args: tuple[Arg, ...]
    nondiff: tuple[Arg, ...] = ()
    outputs: tuple[Output, ...] = ()
    derivation: Derivation
    mark: Use | None = None
    calls_itself: bool = False
    passes_function: bool = False


@dataclass(frozen=True, kw_only=True)
class CustomJvp(Custom):
    keyword = "custom_jvp"


@dataclass(frozen=True, kw_only=True)
class CustomVjp(Custom):
    keyword = "custom_vjp"

    saves_output: bool = False


AnyConstruct = Jit | Vmap | Grad | Vjp | Jvp | Scan | Cond | Odeint | CustomJvp | CustomVjp
Statement = Constant | Apply | AnyConstruct


@dataclass(frozen=True)
class Program:
    body: Block
    results: tuple[Use, ...]
    x64: bool = False
