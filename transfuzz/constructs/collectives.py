"""`psum` and its like, over the enclosing map that has an axis name."""

from dataclasses import dataclass
from typing import Any

from transfuzz.model.autodiff import Function
from transfuzz.program.render.text import call
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import Operation, Use, Written
from transfuzz.program.traces import Nest, Value
from transfuzz.program.typecheck import Checker
from transfuzz.program.types import DType, IllTyped, require

COLLECTIVES = "psum", "pmean", "all_gather", "ppermute", "axis_index"
AXIS = '"batch"'


@dataclass(frozen=True)
class Collective(Operation):
    operand: Use

    crosses_examples = True

    def typecheck(self, known: Checker, nest: Nest) -> None:
        if nest.axis is None:
            raise IllTyped("a collective needs a named axis, whose examples all reach it")
        operand = known[self.operand]
        require(self.op in COLLECTIVES and operand.type.dtype is DType.FLOAT, "no such collective")
        require(not operand.is_linear, "collectives are not transposed directly")
        type = operand.type.with_axis(0, nest.axis.size) if self.op == "all_gather" else operand.type
        known[self.name] = Value(type, nest.owners([operand]) | {nest.axis.trace})

    def write(self, w: Writer) -> Written:
        """Where there is a collective, all maps are replaced or none is."""

        def over_axis(op: str, *arguments: object) -> str:
            if w.replaces("vmap"):
                return w.stand_in(loop_collective, "jnp", f'"{op}"')(*arguments)
            return call(f"lax.{op}", *arguments)

        x = w.show(self.operand)
        match self.op:
            case "axis_index":
                return self.name, call("jnp.add", x, over_axis("axis_index", AXIS))
            case "ppermute":
                size = over_axis("psum", 1, AXIS)
                return self.name, over_axis(
                    "ppermute", x, AXIS, f"[(i, (i + 1) % {size}) for i in range({size})]"
                )
        return self.name, over_axis(self.op, x, AXIS)


class NamedAxis(Exception):
    """Stops an example at a collective that not all have reached. Once they have, each starts again."""

    state: Any = None  # the example's index, the size of the axis, and the operands of earlier collectives


def in_step(run: Function, size: int) -> list[Any]:
    gathered: list[Any] = []
    while True:
        outs, operands = [], []
        for i in range(size):
            NamedAxis.state = i, size, iter(gathered)
            try:
                outs.append(run(i))
            except NamedAxis as waiting:
                operands.append(waiting.args[0])
        if not operands:
            NamedAxis.state = None  # it holds tracers, as the leak checker would see
            return outs
        gathered.append(operands)


def loop_collective(jnp: Any, op: str, x: Any, *_: Any) -> Any:
    i, size, gathered = NamedAxis.state
    if op == "axis_index" or isinstance(x, int):
        return i if op == "axis_index" else size * x
    rows = next(gathered, None)
    if rows is None:
        raise NamedAxis(x)
    if op == "ppermute":
        return rows[i - 1]
    if op == "all_gather":
        return jnp.stack(rows, 0)
    total = jnp.sum(jnp.stack(rows, 0), 0)
    return total if op == "psum" else jnp.multiply(total, 1 / size)
