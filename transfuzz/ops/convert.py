"""Turns a value into one of another type that still depends on it."""

from collections.abc import Iterator
from dataclasses import replace

from transfuzz.ops.apply import Apply
from transfuzz.program import walk
from transfuzz.program.names import Def, Use
from transfuzz.program.syntax import Constant, Program, Statement
from transfuzz.program.types import INEXACT, INTEGER, WRAPPING, DType, Origin, Shape, Type, broadcasts

# The ops that lead from `FLOAT` to each other real dtype.
_FROM_FLOAT = {
    DType.BOOL: ["greater"],
    DType.INT: ["as_int"],
    DType.HALF: ["as_half"],
    DType.BFLOAT: ["as_bfloat16"],
    **{dtype: ["as_int", f"as_{dtype.value}"] for dtype in WRAPPING},
}


def convert(value: Use, have: Type, want: Type, ids: Iterator[int]) -> tuple[list[Statement], Use]:
    """The statements that do it, named from `ids`, and their result."""
    statements: list[Statement] = []

    def apply(op: str, *operands: Use, shape: Shape | None = None) -> Use:
        name = Def(next(ids))
        statements.append(Apply(name, op, operands, shape))
        return Use(name.id)

    if have != want and DType.KEY in (have.dtype, want.dtype):
        before, after = (Type(DType.INT, x.shape) if x.dtype is DType.KEY else x for x in (have, want))
        steps, value = convert(value if have == before else apply("key_data", value), before, after, ids)
        statements += steps
        return statements, value if want == after else apply("as_key", value)
    dtype, shape = have.dtype, have.shape
    if not broadcasts(shape, want.shape):
        if dtype not in INEXACT | {DType.INT}:
            value, dtype = apply("as_int", value), DType.INT
        value, shape = apply("mean" if have.size and dtype in INEXACT else "sum", value), ()
    if dtype is not want.dtype and {dtype, want.dtype} <= INTEGER:
        value = apply(f"as_{want.dtype.value}", value)
    elif dtype is not want.dtype:
        if dtype is not DType.FLOAT:
            value = apply("real" if dtype is DType.COMPLEX else "as_float", value)
        if want.dtype is DType.COMPLEX:
            phase = Def(next(ids))
            statements.append(Constant(phase, Type(DType.COMPLEX), Origin.PYTHON, seed=0))
            value = apply("multiply", value, Use(phase.id))
        for op in _FROM_FLOAT.get(want.dtype, []):
            value = apply(op, value)
    if shape != want.shape:
        value = apply("broadcast_to", value, shape=want.shape)
    return statements, value


def kept_whole(program: Program) -> Program:
    """In an exact program, a sum takes the place of each mean that `convert` has put in."""
    if not (program.exact and any(node.op == "mean" for node in walk.find(Apply, program))):
        return program
    return walk.rewrite(
        program, lambda x: replace(x, op="sum") if isinstance(x, Apply) and x.op == "mean" else x
    )
