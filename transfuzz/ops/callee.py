"""What a program needs to know of a function that the model has no meaning for."""

import math

import msgspec
import numpy as np

from transfuzz.calls.call import Call
from transfuzz.program.types import DType, Shape

# Each element of an operand costs the model finite differences, and each of a result a pullback.
WIDEST_OPERAND, WIDEST_RESULT = 12, 16


class ExampleLeaf(msgspec.Struct, frozen=True):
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
    """A user's function with its example, or a `call` from the table of ops."""

    name: str
    preamble: str  # binds `name` and `example`
    takes: tuple[ExampleLeaf, ...]
    gives: tuple[ExampleLeaf, ...]
    arity: int
    is_flat: bool  # each argument is one leaf
    returns_array: bool
    refused: tuple[str, ...]  # of batching, derivatives, forward, reverse, second-order and staging
    may_not_end: bool = False
    eps: float  # of the coarsest dtype in it
    rtol: float = 0
    surrogate: bool
    x64: bool
    digest: str = ""  # of the example
    call: Call | None = None

    @classmethod
    def of(cls, call: Call) -> "Callee":
        """Its results are summed with weights, so that drawing a program takes no JAX to tell their types."""
        operands = [(i, each) for i, each in enumerate(call.operands) if each.is_inexact]
        # A Jacobian maps what it differentiates.
        refused = ["derivatives"] * (call.lacks_derivatives or call.lacks_batching)
        return cls(
            name=call.op,
            preamble="import jax.scipy",
            takes=tuple(ExampleLeaf(i, x.dtype, x.shape, is_structured=True) for i, x in operands),
            gives=(ExampleLeaf(0, "float32", ()),),
            arity=len(call.operands),
            is_flat=True,
            returns_array=True,
            refused=(*refused, *["batching"] * call.lacks_batching),
            eps=float(np.finfo(np.float32).eps),
            surrogate=call.surrogate or call.by_bits,
            x64=False,
            call=call,
        )

    @property
    def example(self) -> str:
        return "" if self.call else f"{self.name}_example"

    @property
    def default_float(self) -> str:
        return DType.FLOAT.numpy_name(self.x64)
