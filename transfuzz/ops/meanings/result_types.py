"""The type of an op's result."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from transfuzz.ops.meanings.groups import OPS
from transfuzz.ops.meanings.op import Elementwise, Op
from transfuzz.ops.meanings.plain import Plain
from transfuzz.program.types import INEXACT, DType, IllTyped, Shape, Type, require

_HIGHEST_RANK = 8


def result_type(name: str, operands: Sequence[Type], static: tuple[Any, ...] = ()) -> Type:
    """`static` is the shape, if the op takes one, and then the options."""
    op = OPS[name]
    require(len(operands) == len(op.takes), f"{name} takes {len(op.takes)} operands")
    pairs = list(zip(operands, op.takes, strict=True))
    require(all(x.dtype in allowed for x, allowed in pairs), f"{name} does not take this dtype")
    dtypes = {x.dtype for x, allowed in pairs if allowed == op.takes[0]}
    dtype = promoted(dtypes) if isinstance(op, Elementwise) or len(dtypes) == 1 else None
    if dtype is None:
        raise IllTyped(f"{name} does not mix these dtypes")
    return Type(op.gives or dtype, _shape(op, tuple(operands), *static))


def promoted(dtypes: set[DType]) -> DType | None:
    """None where the answer would turn on which of them is weakly typed."""
    inexact = dtypes & INEXACT
    if len(inexact or dtypes) > 1 and inexact != {DType.FLOAT, DType.COMPLEX}:
        return None
    return max(dtypes, key=list(DType).index)


@lru_cache(maxsize=4096, typed=True)  # 0.0 is no axis, though it equals one
def _shape(op: Op, operands: tuple[Type, ...], *static: Any) -> Shape:
    """Found by trying it, so that no op needs a rule for its shape besides its meaning."""
    try:
        if isinstance(op, Elementwise):
            require(not static, f"{op.name} has no options")
            return np.broadcast_shapes(*(x.shape for x in operands))
        with np.errstate(all="ignore"):
            samples = (np.ones(x.shape, float if x.dtype in INEXACT else int) for x in operands)
            shape: Shape = np.shape(getattr(Plain(), op.name)(*samples, *static))
    except (ValueError, IndexError, TypeError) as error:
        raise IllTyped(f"shapes do not broadcast, or do not suit {op.name}: {error}") from error
    require(len(shape) <= _HIGHEST_RANK, "too many axes")
    return shape
