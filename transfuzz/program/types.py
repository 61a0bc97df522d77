"""The types of values."""

from dataclasses import dataclass
from enum import Enum

Shape = tuple[int, ...]


class Invalid(Exception):
    """The program is not one that JAX has to run."""


class IllTyped(Invalid):
    """The program means nothing."""


class DType(Enum):
    """JAX's default dtype of each kind. A program's `x64` flag decides how wide they are."""

    BOOL = "bool"
    FLOAT = "float"
    COMPLEX = "complex"

    def numpy_name(self, x64: bool) -> str:
        match self:
            case DType.BOOL:
                return "bool"
            case DType.FLOAT:
                return "float64" if x64 else "float32"
            case DType.COMPLEX:
                return "complex128" if x64 else "complex64"


REAL = frozenset({DType.FLOAT})
COMPLEX = frozenset({DType.COMPLEX})
INEXACT = REAL | COMPLEX


class Origin(Enum):
    """How a constant is spelled."""

    JAX = "jax"
    NUMPY = "numpy"
    PYTHON = "python"


@dataclass(frozen=True)
class Type:
    dtype: DType
    shape: Shape = ()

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
    """Programs broadcast only by adding leading axes, which one `sum` undoes."""
    return len(shape) <= len(to) and to[len(to) - len(shape) :] == shape
