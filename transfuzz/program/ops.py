"""The array operations: one row each, from which typing, the model and hand-written rules all work.

An op is called `jnp.<name>` in a program and `np.<name>` in the model. Its derivative is written
against a namespace `xp`, which is the model when it is evaluated and a printer when it is rendered.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from transfuzz.program.types import COMPLEX, INEXACT, REAL, DType, Shape, Type, broadcasts, require

# Constants have two decimals and many results are exactly 0 or 1, so this keeps predicates off their edge.
THRESHOLD = 0.125


@dataclass(frozen=True)
class Elementwise:
    """`slopes(xp, *operands)` gives the partial derivative with respect to each operand."""

    name: str
    arity: int
    dtypes: frozenset[DType]
    slopes: Callable[..., Sequence[Any]]

    def result(self, operands: Sequence[Type], shape: Shape | None) -> Type:
        widest = max((operand.shape for operand in operands), key=len)
        require(all(broadcasts(operand.shape, widest) for operand in operands), "shapes do not broadcast")
        is_complex = any(operand.dtype is DType.COMPLEX for operand in operands)
        return Type(DType.COMPLEX if is_complex else DType.FLOAT, widest)


@dataclass(frozen=True)
class Linear:
    """`transpose(xp, cotangent, operand)` need only be right up to broadcasting and taking the real part."""

    name: str
    dtypes: frozenset[DType]
    infer: Callable[[Type, Shape | None], Type]
    transpose: Callable[[Any, Any, Any], Any] = lambda xp, ct, x: ct
    arity: int = 1

    def result(self, operands: Sequence[Type], shape: Shape | None) -> Type:
        return self.infer(operands[0], shape)


@dataclass(frozen=True)
class Comparison:
    """Compares a scalar with `THRESHOLD`."""

    name: str
    dtypes: frozenset[DType] = REAL
    arity: int = 1

    def result(self, operands: Sequence[Type], shape: Shape | None) -> Type:
        require(not operands[0].shape, "only scalars are compared")
        return Type(DType.BOOL)


Op = Elementwise | Linear | Comparison


def _broadcast(x: Type, shape: Shape | None) -> Type:
    require(shape is not None and broadcasts(x.shape, shape), "shapes do not broadcast")
    return Type(x.dtype, shape or ())


_ROWS: list[Op] = [
    Linear("sum", INEXACT, lambda x, _: Type(x.dtype)),
    Elementwise("sin", 1, INEXACT, lambda xp, x: [xp.cos(x)]),
    Elementwise("add", 2, INEXACT, lambda xp, x, y: [1.0, 1.0]),
    Elementwise("multiply", 2, INEXACT, lambda xp, x, y: [y, x]),
    Elementwise("subtract", 2, INEXACT, lambda xp, x, y: [1.0, -1.0]),
    Elementwise("negative", 1, INEXACT, lambda xp, x: [-1.0]),
    Elementwise("cos", 1, INEXACT, lambda xp, x: [xp.negative(xp.sin(x))]),
    Elementwise("square", 1, INEXACT, lambda xp, x: [xp.multiply(2.0, x)]),
    Elementwise("tanh", 1, REAL, lambda xp, x: [xp.subtract(1.0, xp.square(xp.tanh(x)))]),
    Linear("mean", INEXACT, lambda x, _: Type(x.dtype), lambda xp, ct, x: xp.multiply(ct, 1 / prod(x.shape))),
    Linear("broadcast_to", INEXACT, _broadcast),
    Linear(
        "transpose", INEXACT, lambda x, _: Type(x.dtype, x.shape[::-1]), lambda xp, ct, x: xp.transpose(ct)
    ),
    Linear("real", COMPLEX, lambda x, _: Type(DType.FLOAT, x.shape)),
    Linear("imag", COMPLEX, lambda x, _: Type(DType.FLOAT, x.shape), lambda xp, ct, x: xp.multiply(ct, -1j)),
    Linear("conj", COMPLEX, lambda x, _: x, lambda xp, ct, x: xp.conj(ct)),
    Comparison("greater"),
    Comparison("less"),
]
OPS: dict[str, Op] = {op.name: op for op in _ROWS}


def result_type(name: str, operands: Sequence[Type], shape: Shape | None = None) -> Type:
    op = OPS[name]
    require(len(operands) == op.arity, f"{name} takes {op.arity} operands")
    require(all(operand.dtype in op.dtypes for operand in operands), f"{name} does not take this dtype")
    require((shape is None) != (name == "broadcast_to"), "only broadcast_to takes a shape")
    return op.result(operands, shape)
