"""The types of values."""

from dataclasses import dataclass
from enum import Enum
from math import prod

Shape = tuple[int, ...]


class Invalid(Exception):
    """The program is not one that JAX has to run."""


class IllTyped(Invalid):
    """The program means nothing."""


class DType(Enum):
    """`INT`, `FLOAT` and `COMPLEX` are JAX's defaults, whose width a program's `x64` flag decides.

    Any of those three may be weakly typed: JAX does not promise where that survives.
    """

    BOOL = "bool"
    INT8 = "int8"
    UINT8 = "uint8"
    INT16 = "int16"
    UINT32 = "uint32"
    INT = "int"
    HALF = "float16"
    BFLOAT = "bfloat16"
    FLOAT = "float"
    COMPLEX = "complex"
    KEY = "key"  # a typed key of `jax.random`. To the model it is the integer that it was made from

    def numpy_name(self, x64: bool) -> str:
        bits = {DType.INT: 32, DType.FLOAT: 32, DType.COMPLEX: 64}.get(self)
        return f"{self.value}{bits * (2 if x64 else 1)}" if bits else self.value

    @property
    def spelling(self) -> str:
        return self.value if self in OF_PYTHON else f"{'jnp' if self is DType.BFLOAT else 'np'}.{self.value}"


BOOL = frozenset({DType.BOOL})
INT = frozenset({DType.INT})
FLOAT = frozenset({DType.FLOAT})
COMPLEX = frozenset({DType.COMPLEX})
KEY = frozenset({DType.KEY})
UNSIGNED = frozenset({DType.UINT8, DType.UINT32})
WRAPPING = UNSIGNED | {DType.INT8, DType.INT16}  # the model wraps these around, as JAX does
HALVES = frozenset({DType.HALF, DType.BFLOAT})
OF_PYTHON = BOOL | INT | FLOAT | COMPLEX
INTEGER = INT | WRAPPING
REAL = FLOAT | HALVES
INEXACT = REAL | COMPLEX
NUMBER = INTEGER | INEXACT
ANY = NUMBER | BOOL


class Origin(Enum):
    """How a constant is spelled."""

    JAX = "jax"
    NUMPY = "numpy"
    PYTHON = "python"


class Fill(Enum):
    """What a constant's numbers are like."""

    MIXED = "mixed"  # of about unit size, and never 0 or 1, which could hide a wrong factor; integers to 3
    POSITIVE = "positive"
    ZEROS = "zeros"  # positive, or exactly 0
    ONES = "ones"  # positive, or exactly 1
    TINY = "tiny"  # within rounding of 0, compared with 1
    WHOLE = "whole"  # as all the floats of an exact program are
    ALL_ZERO = "all zero"  # XLA simplifies what it knows to be this, or the next
    ALL_ONE = "all one"
    WIDE = "wide"  # of several units, so that an index is out of range and a function saturates


@dataclass(frozen=True)
class Type:
    dtype: DType
    shape: Shape = ()

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def is_inexact(self) -> bool:
        return self.dtype in INEXACT

    def with_axis(self, axis: int, size: int) -> "Type":
        require(0 <= axis <= len(self.shape), "no such place for an axis")
        return Type(self.dtype, (*self.shape[:axis], size, *self.shape[axis:]))

    def without_axis(self, axis: int) -> "Type":
        require(0 <= axis < len(self.shape), "no such axis")
        return Type(self.dtype, self.shape[:axis] + self.shape[axis + 1 :])


SCALAR = Type(DType.FLOAT)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise IllTyped(complaint)


def broadcasts(shape: Shape, to: Shape) -> bool:
    """Whether it does so by new leading axes alone, which one `sum` undoes."""
    return len(shape) <= len(to) and to[len(to) - len(shape) :] == shape
