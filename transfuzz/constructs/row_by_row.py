"""What maps and loops share: going through arrays row by row, and carrying a state."""

from collections.abc import Iterable, Sequence
from typing import Any

from transfuzz.program import walk
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.known import Known
from transfuzz.program.mesh import Spec
from transfuzz.program.names import Arg, RefParam, State
from transfuzz.program.text.expressions import pack
from transfuzz.program.traces import Nest, Value, array
from transfuzz.program.types import require


def take_row(jnp: Any, x: Any, axis: int | None, i: int) -> Any:
    """The model's ref gives a view. An empty axis gives a stand-in, to see what a function returns."""
    if axis is not None and not x.shape[axis]:
        return jnp.ones(x.shape[:axis] + x.shape[axis + 1 :], x.dtype)
    return x if axis is None else getattr(x, "rows", x)[(slice(None),) * axis + (i,)]


def stack_rows(jnp: Any, rows: Any, axis: int, size: int) -> Any:
    return jnp.stack(rows, axis) if size else jnp.stack(rows, axis)[(slice(None),) * axis + (slice(0),)]


def bind_states(known: Known, states: Iterable[State], inner: Nest) -> None:
    for state in states:
        start = known[state.value]
        known[state.param] = Value(start.type, start.owners | inner.carried)


def final_states(known: Known, states: Sequence[State]) -> Outputs:
    require(all(known.type(x.update) == known.type(x.value) for x in states), "a state changes its type")
    return [(state.name, array(known.type(state.value))) for state in states]


def updates(node: Construct, states: Sequence[State]) -> Any:
    return pack(node.takes, [state.update for state in states])


def finals(node: Construct, states: Sequence[State]) -> Any:
    return pack(node.takes, [state.name for state in states])


def row_specs(known: Known, args: Iterable[tuple[Arg, int]]) -> dict[int, Spec | None]:
    """Of params that are rows of their arguments, along these axes."""
    return {
        arg.param.id: (spec := known.placed.spec(arg.value)) and spec.without_dim(axis) for arg, axis in args
    }


def state_specs(known: Known, states: Iterable[State]) -> dict[int, Spec | None]:
    return {state.name.id: known.placed.spec(state.value) for state in states}


def takes_rows_of_refs(node: Construct) -> bool:
    return node.goes_by_rows and any(walk.find(RefParam, node, into_blocks=False))
