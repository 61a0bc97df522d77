"""`psum` and its like, over axes of the innermost map that has names for them."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function, Level, Tracer
from transfuzz.program.known import Known
from transfuzz.program.mesh import Names
from transfuzz.program.names import Packing, Use
from transfuzz.program.nodes import option
from transfuzz.program.syntax import Operation, Written
from transfuzz.program.text.expressions import call, given, pack, quoted
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, Value
from transfuzz.program.types import DType, Type, require
from transfuzz.refusals import KNOWN_GAP, Refusal

REDUCTIONS = "psum", "pmean", "pmax", "pmin"
COLLECTIVES = *REDUCTIONS, "all_gather", "psum_scatter", "all_to_all", "ppermute", "axis_index"
BATCH = "batch"
AXIS = f'"{BATCH}"'
_MOST_EXCHANGES = 24  # in one map, each of which costs the model another run of all its examples

# With `check_vma`. It gives no reason.
_SUM_OF_GROUPS = Refusal("^NotImplementedError: $", ("parallel.py",), ">=0.6.0", KNOWN_GAP)


@dataclass(frozen=True)
class Collective(Operation):
    operand: Use
    axes: Names = (BATCH,)
    tiled: bool = option(False)
    split: int = option(0)  # the dimension that it scatters
    joined: int = option(0)  # and the one that it gathers along
    groups: tuple[tuple[int, ...], ...] = option(())
    pairs: tuple[tuple[int, int], ...] = option(())  # of a `ppermute` that is no rotation

    crosses_examples = is_gated = True

    def typecheck(self, known: Known, nest: Nest) -> None:
        axes = [axis for axis in nest.axes if axis.name in self.axes]
        require(axes and tuple(axis.name for axis in axes) == self.axes, "not all examples reach it")
        operand, size = known[self.operand], prod(axis.size for axis in axes)
        require(self.op in COLLECTIVES and operand.type.dtype is DType.FLOAT, "no such collective")
        require(not operand.is_linear, "collectives are not transposed directly")
        members = sorted(i for group in self.groups for i in group)
        require(
            members in ([], [*range(size)]) and all(max(pair) < size for pair in self.pairs), "no such index"
        )
        with known.acceptance():
            if self.op in ("pmax", "pmin") and nest.perturbing([operand]):
                raise Refused(f"{self.op} has no derivative")
        if self.groups and self.op in ("psum", "pmean"):
            known.refusals.add(_SUM_OF_GROUPS)
        traces, owners = {axis.trace for axis in axes}, nest.owners([operand])
        agrees = self.op in REDUCTIONS and not self.groups and self.axes != (BATCH,)
        type = self._result(operand.type, len(self.groups[0]) if self.groups else size)
        known[self.name] = Value(type, owners - traces if agrees else owners | traces)

    def _result(self, type: Type, size: int) -> Type:
        if self.op in ("psum_scatter", "all_to_all"):
            rest, length = type.without_axis(self.split), type.shape[self.split]
            require(length % size == 0 if self.tiled else length == size, "it does not split evenly")
            type = rest.with_axis(self.split, length // size) if self.tiled else rest
        if self.op in ("all_gather", "all_to_all"):
            rest = type.without_axis(self.joined) if self.tiled else type
            type = rest.with_axis(self.joined, size * (type.shape[self.joined] if self.tiled else 1))
        return type

    def write(self, w: Writer) -> Written:
        """Where there is a collective, all maps are replaced or none is."""

        def over_axis(op: str, *arguments: object, **options: object) -> str:
            if w.replaces("vmap"):
                return w.stand_in(loop_collective, "jnp", f'"{op}"')(*arguments, **options)
            return call(f"lax.{op}", *arguments, **options)

        x, names = w.show(self.operand), pack(Packing.PLAIN, quoted(self.axes))
        options = given(tiled=self.tiled, axis_index_groups=[list(group) for group in self.groups])
        match self.op:
            case "axis_index":
                return self.name, call("jnp.add", x, over_axis("axis_index", names))
            case "ppermute":
                size = over_axis("psum", 1, names)
                pairs = [*self.pairs] or f"[(i, (i + 1) % {size}) for i in range({size})]"
                return self.name, over_axis("ppermute", x, names, pairs)
            case "all_gather":
                options |= given(axis=self.joined)
            case "psum_scatter":
                options |= given(scatter_dimension=self.split)
            case "all_to_all":
                options |= {"split_axis": self.split, "concat_axis": self.joined}
        return self.name, over_axis(self.op, x, names, **options)


class NamedAxis(Exception):
    """Stops an example at a collective that not all have reached. Once they have, each starts again."""

    state: Any = None  # the example's index, the sizes of the axes, and the operands of earlier collectives


def in_step(run: Function, size: int, axes: Any = None) -> list[Any]:
    gathered: list[Any] = []
    around = NamedAxis.state
    try:
        while True:
            outs, operands = [], []
            for i in range(size):
                NamedAxis.state = i, axes or {"batch": size}, iter(gathered)
                try:
                    outs.append(run(i))
                except NamedAxis as waiting:
                    operands.append(waiting.args[0])
            if not operands:
                return outs
            gathered.append(operands)
    finally:
        NamedAxis.state = around  # its own holds tracers, as the leak checker would see


def from_all(x: Any) -> list[Any]:
    rows: list[Any] | None = next(NamedAxis.state[2], None)
    if rows is None:
        raise NamedAxis(x)
    return rows


def places(axes: Mapping[str, int]) -> list[dict[str, int]]:
    """The coordinates of each device."""
    found: list[dict[str, int]] = [{}]
    for name, size in axes.items():
        found = [{**place, name: i} for place in found for i in range(size)]
    return found


def joined(jnp: Any, parts: list[Any], dim: int) -> Any:
    stacked = jnp.stack(parts, dim)
    shape = stacked.shape
    return jnp.reshape(stacked, (*shape[:dim], shape[dim] * shape[dim + 1], *shape[dim + 2 :]))


def part(x: Any, dim: int, i: int, count: int) -> Any:
    length = x.shape[dim] // count
    return x[(slice(None),) * dim + (slice(i * length, (i + 1) * length),)]


def loop_collective(jnp: Any, op: str, x: Any, names: Any = None, pairs: Any = (), **options: Any) -> Any:
    me, axes, _ = NamedAxis.state
    names, mesh = x if op == "axis_index" else names, places(axes)
    others = [name for name in axes if name not in ([names] if isinstance(names, str) else names)]
    peers = [j for j, place in enumerate(mesh) if all(place[name] == mesh[me][name] for name in others)]
    for group in options.get("axis_index_groups", ()):
        if peers.index(me) in group:
            peers = [peers[i] for i in group]
            break
    i, size, tiled = peers.index(me), len(peers), options.get("tiled")
    if op == "axis_index" or isinstance(x, int):
        return i if op == "axis_index" else size * x
    everyone = options.get("exchange", from_all)(x)
    rows = [everyone[j] for j in peers]
    if op == "ppermute":
        sources = [source for source, target in pairs if target == i]
        return rows[sources[0]] if sources else jnp.multiply(rows[i], 0.0)
    if op in ("psum_scatter", "all_to_all"):
        dim = options.get("scatter_dimension", options.get("split_axis", 0))
        rows = [part(row, dim, i, size) if tiled else row[(slice(None),) * dim + (i,)] for row in rows]
    if op in ("all_gather", "all_to_all"):
        dim = options.get("axis", options.get("concat_axis", 0))
        return joined(jnp, rows, dim) if tiled else jnp.stack(rows, dim)
    total = rows[0]
    for row in rows[1:]:
        total = getattr(jnp, {"pmax": "maximum", "pmin": "minimum"}.get(op, "add"))(total, row)
    return jnp.multiply(total, 1 / size) if op == "pmean" else total


def meanings(jnp: Arrays) -> dict[str, Any]:
    return {
        f"lax.{op}": partial(loop_collective, jnp, op, exchange=partial(_exchange, jnp)) for op in COLLECTIVES
    }


def in_step_for(jnp: Arrays) -> Callable[..., list[Any]]:
    """For the model, which also has collectives under the derivatives that each example takes for itself."""

    def together(run: Function, size: int, axes: Any = None) -> list[Any]:
        runs = itertools.count()

        def counted(i: int) -> Any:
            jnp.at_most(_MOST_EXCHANGES, next(runs) // size)
            return run(i)

        jnp.maps.append(Level(jnp, forward=True).height)
        try:
            return in_step(counted, size, axes)
        finally:
            jnp.maps.pop()

    return together


def _exchange(jnp: Arrays, x: Any) -> list[Any]:
    """No tracer of an example's own derivative leaves it. The exchange is linear, and has its own rules."""
    if not (isinstance(x, Tracer) and x.level.height > jnp.maps[-1]):
        return from_all(x)
    primals = _exchange(jnp, x.primal)
    if x.level.forward:
        return list(map(partial(Tracer, x.level), primals, _exchange(jnp, x.tangent)))

    def pull(cts: list[Any]) -> list[Any]:
        me, sent = NamedAxis.state[0], _exchange(jnp, jnp.stack(cts, 0))
        return [jnp.total(jnp.stack([each[me] for each in sent], 0), 0)]

    return x.level.record([x], primals, pull)
