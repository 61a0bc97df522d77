"""An op that has no model: any function, with any number of arguments and results, of any dtype.

JAX gives its types, from an example call. A program passes some of its floats, and the other arguments stay
as they are in the example. To the model it is a black box that `checking/plain_calls.py` evaluates.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from transfuzz.program import walk
from transfuzz.program.nodes import option
from transfuzz.program.render.stand_ins import StandIn, definitions
from transfuzz.program.render.text import call, display, pack
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import Def, Packing, Program, Record, Statement, Use, Written
from transfuzz.program.traces import Kind, Nest, Refused, Value
from transfuzz.program.typecheck import Checker
from transfuzz.program.types import SCALAR, DType, Origin, Shape, Type, require
from transfuzz.refusals import NO_RULE, OF_ANY_FUNCTION

if TYPE_CHECKING:  # for the two functions that only scripts call
    import jax
    import jax.numpy as jnp

# Each element of an operand costs the model finite differences, and each of a result a pullback.
WIDEST_OPERAND, WIDEST_RESULT = 12, 16


class Leaf(msgspec.Struct, frozen=True):
    """Of the example's arguments or result."""

    position: int
    dtype: str
    shape: Shape
    low: float | None = None  # the domain that its user has stated
    high: float | None = None
    is_positive: bool = False
    is_structured: bool = False  # such as symmetric

    @property
    def can_be_passed(self) -> bool:
        """Or else a program can only scale the example's."""
        return (
            math.prod(self.shape) <= WIDEST_OPERAND and not self.is_structured and "complex" not in self.dtype
        )


class Callee(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    preamble: str  # binds `name` and `example`
    takes: tuple[Leaf, ...]
    gives: tuple[Leaf, ...]
    arity: int
    is_flat: bool  # each argument is one leaf
    returns_array: bool
    refused: tuple[str, ...]  # of batching, forward, reverse, second-order and staging
    may_not_end: bool
    eps: float  # of the coarsest dtype in it
    rtol: float
    surrogate: bool
    x64: bool
    digest: str  # of the example

    @property
    def example(self) -> str:
        return f"{self.name}_example"

    @property
    def default_float(self) -> str:
        return DType.FLOAT.numpy_name(self.x64)


@dataclass(frozen=True)
class Operand(Record):
    slot: int  # in `takes`
    value: Use
    scales: bool = option(False)  # it is a scalar that moves the example's leaf by up to a tenth


@dataclass(frozen=True)
class Given(Record):
    slot: int  # in `gives`
    name: Def


@dataclass(frozen=True)
class Invoke(Statement):
    callee: Callee
    operands: tuple[Operand, ...]
    outputs: tuple[Given, ...]

    @property
    def op_name(self) -> str:
        return self.callee.name

    def typecheck(self, known: Checker, nest: Nest) -> None:
        require(self.operands and self.outputs, "it takes and gives something")
        inputs = [known[each.value] for each in self.operands]
        for each, value in zip(self.operands, inputs, strict=True):
            leaf = self.callee.takes[each.slot]
            require(each.scales or leaf.can_be_passed, "it can only be scaled")
            require(value.type == (SCALAR if each.scales else Type(DType.FLOAT, leaf.shape)), "another type")
            require(value.origin in (Origin.JAX, None), "the example has arrays")
        with known.acceptance():
            self._accept(nest, inputs)
        known.refusals.update([*OF_ANY_FUNCTION, NO_RULE])
        known.x64_needed = self.callee.x64
        for out in self.outputs:
            known[out.name] = Value(_type_of(self.callee.gives[out.slot]), nest.owners(inputs))

    def _accept(self, nest: Nest, inputs: list[Value]) -> None:
        perturbing = nest.perturbing(inputs)
        meets = {
            "staging": nest.of_kind(Kind.STAGING),
            "batching": nest.of_kind(Kind.BATCHING),
            "forward": perturbing and nest.of_kind(Kind.FORWARD),
            "reverse": nest.may_split(inputs),
            "second-order": perturbing and len(nest.derivatives) > 1,
        }
        for name in (name for name in self.callee.refused if meets[name]):
            raise Refused(f"{self.callee.name} does not support {name}")
        accept_black_box(nest, inputs)

    def keeps_varying_types(self, known: Checker) -> bool:
        return False

    def write(self, w: Writer) -> Written:
        tree = pack(Packing.PLAIN, [out.name for out in self.outputs])
        operands = [w.show(each.value) for each in self.operands]
        w.require(self.callee.preamble, self.callee.eps)
        if w.for_model:
            return tree, call("jnp.opaque", repr(self._question()), *operands) + "[0]" * (
                len(self.outputs) == 1
            )
        expression, helpers = self._expression(operands)
        for helper in helpers:
            w.stand_in(helper)
        return tree, expression

    def _question(self) -> dict[str, Any]:
        """All that the model and `plain_calls.py` need to know of this call."""
        callee, parameters = self.callee, [f"x{i}" for i in range(len(self.operands))]
        expression, helpers = self._expression(parameters)
        leaves = [Leaf(0, "", ()) if each.scales else callee.takes[each.slot] for each in self.operands]
        types = [_type_of(callee.gives[out.slot]) for out in self.outputs]
        return {
            "definitions": f"import jax\nimport jax.numpy as jnp\n{definitions(helpers)}",
            "function": f"lambda {', '.join(parameters)}: {expression}",
            "example": callee.example,
            "shapes": [leaf.shape for leaf in leaves],
            "bounds": [(leaf.low, leaf.high) for leaf in leaves],
            "results": [(type.dtype.value, type.shape) for type in types],
            "forward": "forward" not in callee.refused,
            **{name: getattr(callee, name) for name in ("may_not_end", "eps", "rtol", "surrogate")},
        }

    def _expression(self, operands: list[str]) -> tuple[str, list[StandIn]]:
        callee, helpers, passed = self.callee, list[StandIn](), {}
        for each, text in zip(self.operands, operands, strict=True):
            leaf = callee.takes[each.slot]
            if each.scales:
                own = callee.example if callee.is_flat else call("jax.tree_util.tree_leaves", callee.example)
                text, helpers = call("near", f"{own}[{leaf.position}]", text), [*helpers, near]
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

    def _converted(self, text: str, leaf: Leaf) -> str:
        """To a type of the language."""
        type = _type_of(leaf)
        if type.shape != leaf.shape:
            text = f"jnp.ravel({text})[::{_stride(leaf)}]"
        if "complex" in leaf.dtype:
            text = f"jnp.real({text} * (1 + 2j))"
        is_default = leaf.dtype == type.dtype.numpy_name(self.callee.x64)
        return text if is_default else call("jnp.asarray", text, type.dtype.spelling)


def accept_black_box(nest: Nest, inputs: list[Value]) -> None:
    if len(nest.perturbing(inputs)) > 2:
        raise Refused("finite differences reach only the second order")
    if nest.of_kind(Kind.SOLVING) or any(trace.hoists_arrays or trace.linear for trace in nest.traces):
        raise Refused("nothing says that it is smooth or linear, or has a derivative in all its arguments")


def calls_users_function(program: Program) -> bool:
    return any(walk.find(Invoke, program))


def _type_of(leaf: Leaf) -> Type:
    dtype = DType.BOOL if leaf.dtype == "bool" else DType.INT if "int" in leaf.dtype else DType.FLOAT
    size = math.prod(leaf.shape)
    return Type(dtype, leaf.shape if size <= WIDEST_RESULT else (len(range(0, size, _stride(leaf))),))


def _stride(leaf: Leaf) -> int:
    return math.ceil(math.prod(leaf.shape) / WIDEST_RESULT) | 1  # odd, so as to meet all of a short last axis


def near(leaf: Any, by: Any) -> Any:
    """Scaling keeps an array positive, sorted or symmetric."""
    return (leaf * (1 + 0.1 * jnp.tanh(by))).astype(jnp.result_type(leaf))


def with_leaves(tree: Any, new: dict[int, Any]) -> Any:
    leaves, structure = jax.tree_util.tree_flatten(tree)
    return structure.unflatten([new.get(position, leaf) for position, leaf in enumerate(leaves)])
