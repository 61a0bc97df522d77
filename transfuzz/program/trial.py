"""What the sweep runs: one call of a catalogued op, under up to two transformations.

A trial is a whole program by itself. It has dtypes and magnitudes that the model lacks, so
`checking/trials/` says what is right for it.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct, structs

from transfuzz.program.gate import gate
from transfuzz.program.refusals import Refusal
from transfuzz.program.render.stand_ins import definitions
from transfuzz.program.render.text import call
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import Block, Def, Program, Statement, Use, Written
from transfuzz.program.traces import Nest, Refused, Value
from transfuzz.program.typecheck import Checker
from transfuzz.program.types import SCALAR

if TYPE_CHECKING:  # for the functions that only scripts call
    import jax
    import jax.numpy as jnp

FORWARD, REVERSE = ("jvp", "jacfwd"), ("grad", "jacrev")
DTYPE_TRAITS = "bfloat16", "float16", "complex", "integer", "unsigned"
_NAMES = {"jit": "jitted", "checkpoint": "remat", "vmap": "batched", "jvp": "tangent", "grad": "gradient"}
_ORDINARY = 0.7
_NO_RULE = re.compile(
    r"(?i)not (implemented|supported)|\bNYI\b|only (implemented|valid)"
    r"|does not work for lax.while|Linearization failed"
)


class Operand(Struct, frozen=True):
    name: str
    dtype: str
    literal: str

    @property
    def is_inexact(self) -> bool:
        return _is_inexact(self.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(np.shape(ast.literal_eval(self.literal)))


class Layer(Struct, frozen=True):
    keyword: str
    axes: tuple[int | None, ...] = ()  # of `vmap`, for each operand
    wrt: tuple[int, ...] = ()  # the operands that a derivative perturbs


class Point(Struct, frozen=True):
    """The call as a function of one number, which is a special one."""

    operand: int
    value: float
    is_factor: bool  # of the whole operand; or else it is its first element

    @property
    def place(self) -> str:
        size = abs(self.value)
        return f"at {size:g}" if size in (0, 1) else "at a tiny number" if size < 1 else "at a large number"


class Call(Struct, frozen=True, kw_only=True):
    op: str
    expression: str
    operands: tuple[Operand, ...]
    x64: bool
    like_numpy: bool = False  # NumPy or SciPy has the same function
    by_bits: bool = False  # another dtype gives another result altogether
    surrogate: bool = False  # its derivative is not the slope of its values
    lacks_derivatives: bool = False  # JAX says so
    lacks_batching: bool = False
    # JAX tells these.
    gives: tuple[str, ...] = ()  # the dtype of each leaf of the result
    rank: int | None = None  # of the result, if that is one array
    size: int = 0  # of its jaxpr

    @property
    def parameters(self) -> str:
        return ", ".join(each.name for each in self.operands)

    @property
    def function(self) -> str:
        body = (
            self.expression if self.rank is not None else call("jax.tree_util.tree_leaves", self.expression)
        )
        return f"lambda {self.parameters}: {body}"


@dataclass(frozen=True)
class _NoRule(Refusal):
    def matches(self, message: str, frame: str) -> bool:
        return bool(_NO_RULE.search(message))


@dataclass(frozen=True)
class Trial(Statement):
    call: Call
    layers: tuple[Layer, ...] = ()  # outermost first
    point: Point | None = None
    name: Def = Def(0)  # noqa: RUF009 (it is frozen)

    stands_alone = True

    @property
    def op_name(self) -> str:
        return self.call.op

    @property
    def tower(self) -> tuple[str, ...]:
        return tuple(layer.keyword for layer in self.layers)

    @property
    def order(self) -> int:
        return sum(keyword in FORWARD + REVERSE for keyword in self.tower)

    def own_traits(self) -> Iterator[str]:
        for dtype in {each.dtype for each in self.call.operands if each.name in "xyzpqreABLS"}:
            kind = "unsigned" if dtype.startswith("uint") else "integer" if "int" in dtype else dtype
            yield from (trait for trait in DTYPE_TRAITS if kind.startswith(trait))

    def as_program(self) -> Program:
        return Program(Block((self,)), (Use(self.name.id),), self.call.x64)

    def at_an_ordinary_point(self) -> "Trial":
        return replace(self, point=self.point and structs.replace(self.point, value=_ORDINARY))

    def typecheck(self, known: Checker, nest: Nest) -> None:
        if nest.traces:
            raise Refused("a trial brings its own transformations")
        known[self.name] = Value(SCALAR, frozenset())
        known.x64_needed = self.call.x64
        is_batched = not {"vmap", "jacfwd", "jacrev"}.isdisjoint(self.tower)
        if (self.call.lacks_derivatives and self.order) or (self.call.lacks_batching and is_batched):
            known.refusals.add(_NoRule("", (), ""))

    def write(self, w: Writer) -> Written:
        helpers, lines, result = self._transformed()
        w.require("import jax.scipy", eps=0)
        for helper in helpers:
            w.stand_in(helper)
        for each in self._operands():
            w.emit(f'{each.name} = jnp.array({each.literal}, "{each.dtype}")')
        w.emit(f"f = {self.call.function}")
        if w.is_gated:
            w.emit(w.stand_in(gate)(f"lambda: f({self._one_example()})"))
        for line in lines:
            w.emit(line)
        return self.name, result

    def question(self) -> dict[str, Any]:
        """The fields of `checking.trials.question.Question`."""
        helpers, lines, result = self._transformed()
        return {
            "function": self.call.function,
            "operands": [structs.astuple(each) for each in self._operands()],
            "text": "\n".join([definitions(helpers), *lines, f"result = {result}"]),
            "gives": self._gives(),
            "order": self.order,
            "is_compiled": self.tower[:1] == ("jit",),
            "point": self.point and self.point.value,
            "is_factor": bool(self.point and self.point.is_factor),
            **{name: getattr(self.call, name) for name in ("like_numpy", "by_bits", "surrogate")},
        }

    def _operands(self) -> list[Operand]:
        if (point := self.point) is None:
            return list(self.call.operands)
        moved = self.call.operands[point.operand]
        number = Operand("at" if moved.shape else moved.name, moved.dtype, repr(point.value))
        return [*(each for each in self.call.operands if each.name != number.name), number]

    def _one_example(self) -> str:
        names = [each.name for each in self.call.operands]
        for layer in self.layers:
            for i, axis in enumerate(layer.axes):
                names[i] += "" if axis is None else f"[{':, ' * axis}0]"
        return ", ".join(names)

    def _gives(self) -> list[str]:
        """The dtype of each leaf of the result."""
        default = "float64" if self.call.x64 else "float32"
        dtypes = [each if _is_inexact(each) or not self.order else default for each in self.call.gives]
        operands = self._operands()[-1:] if self.point else self.call.operands
        for layer in reversed(self.layers):
            if layer.keyword in REVERSE:
                dtypes = [operands[i].dtype for i in layer.wrt] * (
                    1 if layer.keyword == "grad" else len(dtypes)
                )
        return dtypes

    def _transformed(self) -> tuple[list[Any], list[str], str]:
        """The helpers and the lines that transform `f`, and the expression that calls what they make."""
        helpers, lines, callee = list[Any](), list[str](), "f"
        names = [each.name for each in self.call.operands]

        def define(stem: str, function: str) -> str:
            name = stem + "2" * (stem == callee)
            lines.append(f"{name} = {function}")
            return name

        if self.order and not all(map(_is_inexact, self.call.gives)):
            callee = define("floats", f"lambda {self.call.parameters}: {self._as_floats()}")
        if self.point:
            number, passed = self._operands()[-1].name, list(names)
            if number == "at":
                moved = names[self.point.operand]
                passed[self.point.operand] = (
                    f"at * {moved}" if self.point.is_factor else f"with_first({moved}, at)"
                )
                helpers += [] if self.point.is_factor else [with_first]
            if passed != [number]:
                callee = define("along", f"lambda {number}: {call(callee, *passed)}")
            names = [number]
        for layer in reversed(self.layers):
            function, needed = self._applied(layer, callee, names)
            callee, helpers = define(_NAMES.get(layer.keyword, "jacobian"), function), helpers + needed
        return helpers, lines, call(callee, *names)

    def _as_floats(self) -> str:
        plain = call("f", self.call.parameters)
        if self.call.rank is not None:
            return f"{plain}.astype(float)"
        leaves = (
            f"out[{i}]" + ".astype(float)" * (not _is_inexact(x)) for i, x in enumerate(self.call.gives)
        )
        return f"(lambda out: [{', '.join(leaves)}])({plain})"

    def _applied(self, layer: Layer, callee: str, names: list[str]) -> tuple[str, list[Any]]:
        everything, perturbed = ", ".join(names), [names[i] for i in layer.wrt]
        match layer.keyword:
            case "jit" | "checkpoint":
                return f"jax.{layer.keyword}({callee})", []
            case "vmap":
                return f"jax.vmap({callee}, {layer.axes})", []
            case "jvp":
                inner = (
                    callee if perturbed == names else f"lambda {', '.join(perturbed)}: {callee}({everything})"
                )
                tangents = ", ".join(f"weights({names[i]}, {i})" for i in layer.wrt)
                return f"lambda {everything}: jax.jvp({inner}, [{', '.join(perturbed)}], [{tangents}])[1]", [
                    weights
                ]
            case "grad" if not self.point:
                return f"jax.grad(lambda *args: loss({callee}(*args)), {layer.wrt})", [loss]
            case _:
                return call(f"jax.{layer.keyword}", callee, *(str(i) for i in layer.wrt if i)), []


def trial_of(program: Program) -> Trial | None:
    first = program.body.statements[0]
    return first if isinstance(first, Trial) else None


def _is_inexact(dtype: str) -> bool:
    return "float" in dtype or "complex" in dtype


def weights(like: Any, phase: int) -> Any:
    turns = np.exp(1j * (1.7 * np.arange(like.size) + 2.3 * phase + 0.4)).reshape(like.shape)
    return (turns if like.dtype.kind == "c" else turns.real).astype(like.dtype)


def loss(tree: Any) -> Any:
    """It is curved, so that its cotangents are batched and perturbed as its values are."""
    leaves = enumerate(jax.tree_util.tree_leaves(tree))
    return sum(((weights(out, i + 5) + out / 8) * out).real.sum() for i, out in leaves)


def with_first(array: Any, element: Any) -> Any:
    return jnp.where(np.arange(array.size).reshape(array.shape) == 0, element, array)
