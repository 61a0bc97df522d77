"""Turns a value into one of another type that still depends on it."""

from collections.abc import Iterator

from transfuzz.program.syntax import Apply, Constant, Def, Statement, Use
from transfuzz.program.types import DType, Origin, Shape, Type, broadcasts


def convert(value: Use, have: Type, want: Type, ids: Iterator[int]) -> tuple[list[Statement], Use]:
    """The statements that do it, named from `ids`, and their result."""
    statements: list[Statement] = []

    def apply(op: str, *operands: Use, shape: Shape | None = None) -> Use:
        name = Def(next(ids))
        statements.append(Apply(name, op, operands, shape))
        return Use(name.id)

    shape = have.shape
    if not broadcasts(shape, want.shape):
        value, shape = apply("mean", value), ()
    if have.dtype is DType.COMPLEX and want.dtype is DType.FLOAT:
        value = apply("real", value)
    if have.dtype is DType.FLOAT and want.dtype is DType.COMPLEX:
        phase = Def(next(ids))
        statements.append(Constant(phase, Type(DType.COMPLEX), Origin.PYTHON, seed=0))
        value = apply("multiply", value, Use(phase.id))
    if shape != want.shape:
        value = apply("broadcast_to", value, shape=want.shape)
    return statements, value
