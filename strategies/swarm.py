"""Each program's own probabilities.

With one fixed set, every program has a little of everything, and none has enough of any two things to
make them meet. See Groce et al., "Swarm Testing" (ISSTA 2012).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from transfuzz.ops.callee import Callee
from transfuzz.ops.meanings.op import Op
from transfuzz.program.mesh import Mesh, Names
from transfuzz.program.types import DType, Fill, Shape


@dataclass(frozen=True, kw_only=True)
class Swarm:
    height: int  # of the tower
    order: int = 2  # the most derivatives in it
    x64: bool = False
    exact: bool = False  # it is a graph for the compiler
    favour: Mapping[str, float] = field(default_factory=dict)  # a factor on the weight of each construct
    even: bool = False  # those factors are the weights
    repeats: bool = False  # a construct is no rarer inside itself
    due: Sequence[tuple[str, int]] = ()  # constructs that are to be drawn, each from its height down

    sizes: tuple[int, ...] = (2, 3)  # of axes; few and small, so that shapes agree and executables are reused
    scalars: float = 0.3  # that a new value has no axes
    rank: int | None = None  # of all the others
    shapes: Sequence[Shape] = ()  # of the first values, if they are not to be made from those two
    dtypes: Mapping[DType, float] = field(default_factory=lambda: {DType.FLOAT: 1})
    fill: Fill = Fill.MIXED
    host: float = 0  # that a constant is a NumPy array or a Python scalar

    closure: float = 0.1  # that a value is closed over rather than passed
    packed: float = 0  # that several values travel in a pytree
    odd: float = 0  # that an option is not left at its default
    marked: float = 0  # that a custom rule is scaled
    arithmetic: float = 0  # that a level computes something besides calling the next
    plumbing: float = 0  # that a level forwards an input, repeats an output or drops one
    bare: float = 0  # that the top of the tower only hands its values back
    lean: bool = False  # it computes no more than it takes to use its values
    evenly: bool = False  # values are combined by sums as often as by products
    apart: float = 0.3  # that a further result depends on only some of the values
    wide: float = 0  # that a level holds a second construct

    ops: Sequence[Op] = ()  # those of the library that it uses
    steps: int = 0  # how many of them the top of the tower applies
    chained: float = 0.7  # that each takes the result of the one before
    callee: Callee | None = None  # a function without a meaning, which the top of the tower calls

    mesh: Mesh | None = None
    homes: Mapping[str, int] = field(
        default_factory=dict
    )  # the dimension that each axis shards, from the last
    reduced: Names = ()  # the axes over which values are reduced or unreduced, where they are not sharded
    resharded: float = 0  # that a level gives a value another sharding

    boxed: float = 0  # that a construct's values travel in a hijax type
    callbacks: Sequence[tuple[str, bool]] = ()  # the ops that it uses, and whether each is ordered
