"""The nodes of a program.

Every value has an id, unique in its program. A `Def` binds an id and a `Use` reads it; a closure is
simply a `Use` of an id that was bound further out. Whatever belongs to one argument or one output of a
construct stands in one record, so dropping a record never leaves two lists out of step.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, ClassVar

from transfuzz.program.types import Fill, Origin, Shape, Type


class Remembering:
    """A node that keeps what traversals have found in it. That is no field, so it is not compared."""

    @cached_property
    def memo(self) -> dict[bool, list[object]]:
        return {}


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
class Block(Remembering):
    statements: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Constant(Remembering):
    name: Def
    type: Type
    origin: Origin
    seed: int
    fill: Fill = Fill.MIXED


@dataclass(frozen=True)
class Apply(Remembering):
    name: Def
    op: str
    operands: tuple[Use, ...]
    shape: Shape | None = None  # for the ops that are told the shape of their result
    options: tuple[Any, ...] = ()  # the other static arguments: numbers, strings and tuples of those


@dataclass(frozen=True)
class Collective:
    """`psum` or its like, over the enclosing map that has an axis name."""

    name: Def
    op: str
    operand: Use


@dataclass(frozen=True)
class Access:
    """Reads a ref if it has a `name`, and writes it if it has a `value`; with both it swaps."""

    ref: Use
    name: Def | None = None
    value: Use | None = None
    row: Use | None = None  # an index of any size, which wraps around; None stands for the whole
    adds: bool = False


class Packing(Enum):
    """The pytree in which several values travel."""

    PLAIN = "plain"  # separate arguments; one bare result, or a tuple of several
    TUPLE = "tuple"
    DICT = "dict"
    NESTED = "nested"  # a tuple that holds a dict
    LIST = "list"  # with a None in front
    PARTIAL = "partial"  # as `PLAIN`, with each value in an instance of a registered class


@dataclass(frozen=True)
class Arg:
    param: Param
    value: Use


@dataclass(frozen=True)
class Output:
    name: Def
    value: Result


@dataclass(frozen=True, kw_only=True)
class Construct(Remembering):
    """A transformation or higher-order function, its function and the one call of it."""

    keyword: ClassVar[str]

    body: Block = Block()
    takes: Packing = Packing.PLAIN
    returns: Packing = Packing.PLAIN
    twice: bool = False  # it is called once before, to no other end than to fill JAX's caches

    @property
    def closure(self) -> tuple[Use, ...]:
        """The operands that are not passed, but read by a function that goes with the body."""
        return ()


@dataclass(frozen=True, kw_only=True)
class Call(Construct):
    """Stages its function, and means no more than calling it."""

    args: tuple[Arg, ...]
    static: tuple[Arg, ...] = ()
    outputs: tuple[Output, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Jit(Call):
    keyword = "jit"

    inline: bool = False
    keep_unused: bool = False
    donates: bool = False  # a copy of its first argument


# In `jax.checkpoint_policies`, with their arguments.
POLICIES = {
    "everything_saveable": "",
    "nothing_saveable": "",
    "checkpoint_dots": "",
    "checkpoint_dots_with_no_batch_dims": "",
    "save_only_these_names": '("kept")',
    "save_any_names_but_these": '("kept")',
}


@dataclass(frozen=True, kw_only=True)
class Checkpoint(Call):
    keyword = "checkpoint"

    policy: str | None = None  # one of `POLICIES`
    prevent_cse: bool = True


@dataclass(frozen=True, kw_only=True)
class ClosureConvert(Call):
    keyword = "closure_convert"


@dataclass(frozen=True, kw_only=True)
class CustomVmap(Call):
    """Its rule is `vmap` of the body, or else that of `sequential_vmap`."""

    keyword = "custom_vmap"

    sequential: bool = False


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
    named: bool = False


DEVICES = 2


@dataclass(frozen=True, kw_only=True)
class OnDevices(Vmap):
    """Means what a `vmap` does, and gives each of `DEVICES` examples to a device of its own."""


@dataclass(frozen=True, kw_only=True)
class Pmap(OnDevices):
    keyword = "pmap"


@dataclass(frozen=True, kw_only=True)
class ShardMap(OnDevices):
    keyword = "shard_map"

    check_vma: bool = True


@dataclass(frozen=True)
class Held(Arg):
    """Its param is a ref, which starts as `value` and ends as `final`."""

    final: Def | None


@dataclass(frozen=True, kw_only=True)
class NewRef(Construct):
    """The life of some refs. Its body is no function, and runs where it stands."""

    keyword = "new_ref"

    args: tuple[Held, ...]
    outputs: tuple[Output, ...] = ()


@dataclass(frozen=True)
class Wrt(Arg):
    gradient: Def


@dataclass(frozen=True, kw_only=True)
class Jacobian(Construct):
    """All the derivatives of one result. `fixed` arguments are left out of `argnums`."""

    args: tuple[Wrt, ...]
    fixed: tuple[Arg, ...] = ()
    loss: Result
    aux: tuple[Output, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Grad(Jacobian):
    """`value_and_grad` if `value` is bound."""

    keyword = "grad"

    value: Def | None = None


@dataclass(frozen=True, kw_only=True)
class Jacrev(Jacobian):
    keyword = "jacrev"


@dataclass(frozen=True, kw_only=True)
class Jacfwd(Jacobian):
    keyword = "jacfwd"


@dataclass(frozen=True, kw_only=True)
class Hessian(Jacobian):
    keyword = "hessian"


@dataclass(frozen=True)
class Pulled(Output):
    cotangent: Use | None  # None stands for ones


@dataclass(frozen=True, kw_only=True)
class Vjp(Construct):
    keyword = "vjp"

    args: tuple[Wrt, ...]
    outputs: tuple[Pulled, ...] = ()


@dataclass(frozen=True, kw_only=True)
class LinearTranspose(Construct):
    """Its body has to be linear in `args`."""

    keyword = "linear_transpose"

    args: tuple[Wrt, ...]
    result: Result
    cotangent: Use | None = None  # None stands for ones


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


@dataclass(frozen=True, kw_only=True)
class Linearize(Jvp):
    keyword = "linearize"


@dataclass(frozen=True)
class State(Arg):
    """A carry of a loop, or a state of `odeint`. `update` is its next value, or its time derivative."""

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
    unroll: int = 1


@dataclass(frozen=True, kw_only=True)
class Map(Construct):
    keyword = "map"

    args: tuple[Arg, ...]
    outputs: tuple[Output, ...] = ()
    batch_size: int | None = None


@dataclass(frozen=True, kw_only=True)
class Loop(Construct):
    """Counts from `start`, or from 0, up to `stop`."""

    states: tuple[State, ...]
    counter: Param
    start: Use | None = None
    stop: Use
    stopped: bool = False  # its results go through `stop_gradient`, which lets it stand under reverse mode


@dataclass(frozen=True, kw_only=True)
class ForiLoop(Loop):
    keyword = "fori_loop"

    unroll: int = 1


@dataclass(frozen=True, kw_only=True)
class WhileLoop(Loop):
    keyword = "while_loop"

    in_place: bool = False  # it counts with `+=`

    @property
    def closure(self) -> tuple[Use, ...]:
        return (self.stop,)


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
    spread: bool = False  # its operands are separate arguments, and not one pytree


@dataclass(frozen=True, kw_only=True)
class Switch(Cond):
    """Its predicate is an index into `branches`, each of which is `body` if true, and else `otherwise`."""

    keyword = "switch"

    branches: tuple[bool, ...] = (False, True)


@dataclass(frozen=True, kw_only=True)
class Odeint(Construct):
    keyword = "odeint"

    states: tuple[State, ...]
    time: Param
    args: tuple[Arg, ...]
    points: int  # how many time points are asked for, the start included


@dataclass(frozen=True, kw_only=True)
class Driven(Construct):
    """Takes a function of a fixed form, whose one coefficient, `drive`, the body computes from its closure.

    Only so is any body associative, or solvable in one step.
    """

    operand: Use
    drive: Result
    name: Def


@dataclass(frozen=True, kw_only=True)
class AssociativeScan(Driven):
    """Combines `a` and `b` to `op(op(a, b), drive)`."""

    keyword = "associative_scan"

    op: str = "add"
    axis: int = 0
    reverse: bool = False


@dataclass(frozen=True)
class Passed:
    """A value that a solver returns beside its solution."""

    name: Def
    value: Use


@dataclass(frozen=True, kw_only=True)
class CustomRoot(Driven):
    """Solves `sinh(x) = drive`, starting from `operand`."""

    keyword = "custom_root"

    aux: tuple[Passed, ...] = ()

    @property
    def closure(self) -> tuple[Use, ...]:
        return tuple(each.value for each in self.aux)


@dataclass(frozen=True, kw_only=True)
class CustomLinearSolve(Driven):
    """Solves `cosh(drive) * x = operand`."""

    keyword = "custom_linear_solve"

    symmetric: bool = True


class Derivation(Enum):
    """How a custom rule is written. Each gives the true derivative, so a rule follows its shrinking body."""

    BY_HAND = "by hand"  # the chain rule spelled out, for a real, elementwise body; saves the slopes
    AUTODIFF = "autodiff"  # `jax.jvp` or `jax.vjp` of the body; saves the arguments
    PULLBACK = "pullback"  # `custom_vjp` only: saves what `jax.vjp` returns


@dataclass(frozen=True, kw_only=True)
class Custom(Construct):
    """A function with a custom rule.

    A true derivative cannot show that JAX dropped the rule, so `mark`, a scalar that the rule closes
    over, may scale it, and so may `gain`, which is one of its params. `nondiff` goes in `nondiff_argnums`;
    with `passes_function`, so does the body.
    """

    args: tuple[Arg, ...]
    nondiff: tuple[Arg, ...] = ()
    outputs: tuple[Output, ...] = ()
    derivation: Derivation
    mark: Use | None = None
    calls_itself: bool = False
    passes_function: bool = False
    gain: Result | None = None
    symbolic_zeros: bool = False

    @property
    def closure(self) -> tuple[Use, ...]:
        return (self.mark,) if self.mark else ()

    @property
    def is_marked(self) -> bool:
        return bool(self.mark or self.gain)


@dataclass(frozen=True, kw_only=True)
class CustomJvp(Custom):
    keyword = "custom_jvp"


@dataclass(frozen=True, kw_only=True)
class CustomVjp(Custom):
    keyword = "custom_vjp"

    saves_output: bool = False
    none_for_zero: bool = False  # the cotangent of an argument that no output depends on
    optimize_remat: bool = False


@dataclass(frozen=True, kw_only=True)
class CustomGradient(Custom):
    keyword = "custom_gradient"


Statement = Constant | Apply | Collective | Access | Construct

CONSTRUCTS: tuple[type[Construct], ...] = (
    *(Jit, Checkpoint, ClosureConvert, Vmap, Pmap, ShardMap, NewRef),
    *(Grad, Vjp, Jacrev, LinearTranspose, Jvp, Linearize, Jacfwd, Hessian),
    *(Scan, Map, ForiLoop, WhileLoop, AssociativeScan, Cond, Switch, Odeint),
    *(CustomJvp, CustomVjp, CustomGradient, CustomVmap, CustomRoot, CustomLinearSolve),
)


@dataclass(frozen=True)
class Program(Remembering):
    body: Block
    results: tuple[Use, ...]
    x64: bool = False
    flags: tuple[str, ...] = ()  # such as `jax_enable_checks=True`
