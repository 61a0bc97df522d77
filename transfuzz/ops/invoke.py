"""The statement that calls a function for which the model has no meaning: a user's, or one of JAX's.

A program passes some of its floats, or moves the example's by up to a tenth to stay in their domain.
The other arguments stay as they are. To the model it is a black box that `checking/plain_calls.py` evaluates.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from transfuzz.ops.callee import WIDEST_RESULT, Callee, ExampleLeaf
from transfuzz.program import walk
from transfuzz.program.executions import with_imports
from transfuzz.program.known import Known
from transfuzz.program.names import Def, Packing, Record, Use
from transfuzz.program.nodes import option
from transfuzz.program.syntax import Program, Statement, Written
from transfuzz.program.text.expressions import call, display, pack
from transfuzz.program.text.stand_ins import StandIn, definitions
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value
from transfuzz.program.types import DType, Origin, Type, broadcasts, require
from transfuzz.refusals import NO_RULE, OF_ANY_FUNCTION

if TYPE_CHECKING:  # for the functions that only scripts call
    import jax
    import jax.numpy as jnp


@dataclass(frozen=True)
class InvokeOperand(Record):
    slot: int  # in `takes`
    value: Use
    scales: bool = option(False)  # it moves the example's leaf by up to a tenth


@dataclass(frozen=True)
class InvokeOutput(Record):
    slot: int  # in `gives`
    name: Def


@dataclass(frozen=True)
class Invoke(Statement):
    callee: Callee
    operands: tuple[InvokeOperand, ...]
    outputs: tuple[InvokeOutput, ...]

    is_gated = True

    @property
    def area(self) -> str:  # type: ignore[override]
        return "catalogue" if self.callee.call else "core"

    @property
    def op_name(self) -> str:
        return self.callee.name

    @property
    def makes_refs(self) -> bool:  # type: ignore[override]
        return bool(self.callee.call and self.callee.call.makes_refs)

    def typecheck(self, known: Known, nest: Nest) -> None:
        require(self.operands and self.outputs, "it takes and gives something")
        inputs = [known[each.value] for each in self.operands]
        for each, value in zip(self.operands, inputs, strict=True):
            leaf = self.callee.takes[each.slot]
            require(each.scales or leaf.can_be_passed, "it can only be scaled")
            if self.callee.call:
                fits = broadcasts(value.type.shape, leaf.shape)
            else:  # moving each element by itself would not keep a matrix symmetric
                fits = value.type.shape == (() if each.scales else leaf.shape)
                require(value.origin in (Origin.JAX, None), "the example has arrays")
            require(fits and value.type.dtype is DType.FLOAT, "another type")
        with known.acceptance():
            self._accept(nest, inputs)
        known.refusals.update(() if self.callee.call else [*OF_ANY_FUNCTION, NO_RULE])
        known.x64_needed = self.callee.x64
        owners = nest.owners(inputs)
        if self.makes_refs:  # a `vmap` batches each ref that is made under it
            owners = owners.union(nest.of_kind(TraceKind.BATCHING))
        for out in self.outputs:
            known[out.name] = Value(_type_of(self.callee.gives[out.slot]), owners)

    def _accept(self, nest: Nest, inputs: list[Value]) -> None:
        perturbing = nest.perturbing(inputs)
        meets = {
            "staging": nest.of_kind(TraceKind.STAGING),
            "batching": nest.of_kind(TraceKind.BATCHING),
            "derivatives": nest.derivatives,
            "forward": perturbing and nest.of_kind(TraceKind.FORWARD),
            "reverse": nest.may_split(inputs),
            "second-order": perturbing and len(nest.derivatives) > 1,
        }
        for name in (name for name in self.callee.refused if meets[name]):
            raise Refused(f"{self.callee.name} does not support {name}")
        if len(perturbing) > 2:
            raise Refused("finite differences reach only the second order")
        if nest.of_kind(TraceKind.SOLVING) or any(
            trace.hoists_arrays or trace.linear for trace in nest.traces
        ):
            raise Refused(
                "nothing says that it is smooth or linear, or has a derivative in all its arguments"
            )

    def keeps_varying_types(self, known: Known) -> bool:
        return bool(self.callee.call)

    def write(self, w: Writer) -> Written:
        tree = pack(Packing.PLAIN, [out.name for out in self.outputs])
        operands = [w.show(each.value) for each in self.operands]
        w.require(self.callee.preamble, self.callee.eps)
        if w.for_model:
            results = call("black_box", repr(self._question(w)), *operands)
            return tree, results + "[0]" * (len(self.outputs) == 1)
        expression, helpers = self._expression(operands)
        for helper in helpers:
            w.stand_in(helper)
        return tree, expression

    def _question(self, w: Writer) -> dict[str, Any]:
        """All that the model and `plain_calls.py` need to know of this call."""
        callee, parameters = self.callee, [f"x{i}" for i in range(len(self.operands))]
        expression, helpers = self._expression(parameters)
        function = f"lambda {', '.join(parameters)}: {expression}"
        leaves = [
            ExampleLeaf(0, "", ()) if each.scales else callee.takes[each.slot] for each in self.operands
        ]
        types = [_type_of(callee.gives[out.slot]) for out in self.outputs]
        return {
            "definitions": with_imports(definitions(helpers) + function),
            "function": function,
            "example": callee.example,
            "shapes": [w.type(each.value).shape for each in self.operands],
            "bounds": [(leaf.low, leaf.high) for leaf in leaves],
            "results": [(type.dtype.value, type.shape) for type in types],
            "forward": "forward" not in callee.refused,
            **{name: getattr(callee, name) for name in ("may_not_end", "eps", "rtol", "surrogate")},
        }

    def _expression(self, operands: list[str]) -> tuple[str, list[StandIn]]:
        callee, helpers, passed = self.callee, list[StandIn](), {}
        if own := callee.call:
            arguments = [each.text for each in own.operands]
            for each, text in zip(self.operands, operands, strict=True):
                at = callee.takes[each.slot].position
                arguments[at] = call("near", f"np.array({own.operands[at].literal})", text)
            result = call(f"(lambda {own.parameters}: {own.expression})", *arguments)
            return call("weighted_sum", result), [near, weighted_sum]
        for each, text in zip(self.operands, operands, strict=True):
            leaf = callee.takes[each.slot]
            if each.scales:
                flat = callee.example if callee.is_flat else call("jax.tree_util.tree_leaves", callee.example)
                text, helpers = call("near", f"{flat}[{leaf.position}]", text), [*helpers, near]
            is_converted = each.scales or leaf.dtype == callee.default_float
            passed[leaf.position] = text if is_converted else call("jnp.asarray", text, f'"{leaf.dtype}"')
        if callee.is_flat:
            result = call(
                callee.name, *(passed.get(i, f"{callee.example}[{i}]") for i in range(callee.arity))
            )
        else:
            leaves = ", ".join(f"{position}: {text}" for position, text in passed.items())
            result, helpers = (
                f"{callee.name}(*with_leaves({callee.example}, {{{leaves}}}))",
                [*helpers, with_leaves],
            )
        gives = [callee.gives[out.slot] for out in self.outputs]
        if callee.returns_array:
            return self._converted(result, gives[0]), helpers
        converted = [self._converted(f"out[{leaf.position}]", leaf) for leaf in gives]
        picked = display(pack(Packing.PLAIN, converted))
        return f"(lambda out: {picked})({call('jax.tree_util.tree_leaves', result)})", helpers

    def _converted(self, text: str, leaf: ExampleLeaf) -> str:
        """To a type of the language."""
        type = _type_of(leaf)
        if type.shape != leaf.shape:
            text = f"jnp.ravel({text})[::{_stride(leaf)}]"
        if "complex" in leaf.dtype:
            text = f"jnp.real({text} * (1 + 2j))"
        is_default = leaf.dtype == type.dtype.numpy_name(self.callee.x64)
        return text if is_default else call("jnp.asarray", text, type.dtype.spelling)


def calls_users_function(program: Program) -> bool:
    return any(not node.callee.call for node in walk.find(Invoke, program))


def _type_of(leaf: ExampleLeaf) -> Type:
    dtype = DType.BOOL if leaf.dtype == "bool" else DType.INT if "int" in leaf.dtype else DType.FLOAT
    size = math.prod(leaf.shape)
    return Type(dtype, leaf.shape if size <= WIDEST_RESULT else (len(range(0, size, _stride(leaf))),))


def _stride(leaf: ExampleLeaf) -> int:
    return math.ceil(math.prod(leaf.shape) / WIDEST_RESULT) | 1  # odd, so as to meet all of a short last axis


def near(leaf: Any, by: Any) -> Any:
    """Scaling keeps an array positive, sorted or symmetric."""
    return (leaf * (1 + 0.1 * jnp.tanh(by))).astype(jnp.result_type(leaf))


def with_leaves(tree: Any, new: dict[int, Any]) -> Any:
    leaves, structure = jax.tree_util.tree_flatten(tree)
    return structure.unflatten([new.get(position, leaf) for position, leaf in enumerate(leaves)])


def weighted_sum(tree: Any) -> Any:
    total = jnp.float32(0)
    for i, leaf in enumerate(jax.tree_util.tree_leaves(tree)):
        turns = np.exp(1j * (1.7 * np.arange(leaf.size) + i + 0.4)).reshape(leaf.shape)
        total += jnp.sum((leaf * (turns if leaf.dtype.kind == "c" else turns.real)).real)
    return total
