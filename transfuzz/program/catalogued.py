"""A function of the catalogue inside a generated program. To the model it is a black box, as in `opaque.py`.

The program's values move some of its operands by up to a tenth, which keeps each in its domain. Its results
are summed with weights, so that drawing a program takes no JAX to tell their types.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from transfuzz.calls.call import Call
from transfuzz.program.executions import with_imports
from transfuzz.program.opaque import accept_black_box, near
from transfuzz.program.render.stand_ins import definitions
from transfuzz.program.render.text import call
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import Operation, Record, Use, Written
from transfuzz.program.traces import Kind, Nest, Refused, Value
from transfuzz.program.typecheck import Checker
from transfuzz.program.types import SCALAR, DType, broadcasts, require

if TYPE_CHECKING:  # for the function that only scripts call
    import jax
    import jax.numpy as jnp

_EPS = float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class Moved(Record):
    slot: int  # among the call's operands
    by: Use


@dataclass(frozen=True)
class Catalogued(Operation):
    call: Call
    operands: tuple[Moved, ...]

    area = "catalogue"
    is_gated = True

    def typecheck(self, known: Checker, nest: Nest) -> None:
        require(self.operands, "it takes something")
        inputs = [known[each.by] for each in self.operands]
        for each, value in zip(self.operands, inputs, strict=True):
            fits = broadcasts(value.type.shape, self.call.operands[each.slot].shape)
            require(fits and value.type.dtype is DType.FLOAT, "another type")
        with known.acceptance():
            accept_black_box(nest, inputs)
            if self.call.lacks_derivatives and (nest.perturbing(inputs) or nest.derivatives):
                raise Refused(f"{self.op} lacks some derivatives")
            if self.call.lacks_batching and (
                nest.of_kind(Kind.BATCHING) or nest.derivatives
            ):  # or a Jacobian
                raise Refused(f"{self.op} has no batching rule")
        known.x64_needed = False
        # A `vmap` batches every ref that is made under it.
        batching = nest.of_kind(Kind.BATCHING) if "_ref(" in self.call.expression else ()
        known[self.name] = Value(SCALAR, nest.owners(inputs).union(batching))

    def write(self, w: Writer) -> Written:
        operands = [w.show(each.by) for each in self.operands]
        w.require("import jax.scipy", _EPS)
        if w.for_model:
            return self.name, call("jnp.opaque", repr(self._question(w)), *operands) + "[0]"
        for helper in (near, weighted_sum):
            w.stand_in(helper)
        return self.name, self._expression(operands)

    def _expression(self, movers: list[str]) -> str:
        arguments = [f'jnp.array({each.literal}, "{each.dtype}")' for each in self.call.operands]
        for each, text in zip(self.operands, movers, strict=True):
            arguments[each.slot] = call("near", f"np.array({self.call.operands[each.slot].literal})", text)
        return call(
            "weighted_sum", call(f"(lambda {self.call.parameters}: {self.call.expression})", *arguments)
        )

    def _question(self, w: Writer) -> dict[str, Any]:
        parameters = [f"by{i}" for i in range(len(self.operands))]
        function = f"lambda {', '.join(parameters)}: {self._expression(parameters)}"
        return {
            "definitions": with_imports(f"{definitions([near, weighted_sum])}{function}"),
            "function": function,
            "example": "",
            "shapes": [w.type(each.by).shape for each in self.operands],
            "bounds": [(None, None)] * len(self.operands),
            "results": [("float", ())],
            "forward": True,
            "may_not_end": False,
            "eps": _EPS,
            "rtol": 0,
            "surrogate": self.call.surrogate or self.call.by_bits,
        }


def weighted_sum(tree: Any) -> Any:
    total = jnp.float32(0)
    for i, leaf in enumerate(jax.tree_util.tree_leaves(tree)):
        turns = np.exp(1j * (1.7 * np.arange(leaf.size) + i + 0.4)).reshape(leaf.shape)
        total += jnp.sum((leaf * (turns if leaf.dtype.kind == "c" else turns.real)).real)
    return total
