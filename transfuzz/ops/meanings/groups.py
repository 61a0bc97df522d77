"""All the ops, by what they are good for."""

from transfuzz.ops.meanings import elementwise, reductions, shaping
from transfuzz.ops.meanings.general import GENERAL
from transfuzz.ops.meanings.indexing import INDEXING
from transfuzz.ops.meanings.op import Op
from transfuzz.ops.meanings.windows import WINDOWS

# What any program is held together with. The others come up only where they are the subject.
BASIC = [*elementwise.ARITHMETIC, *elementwise.CASTS, *shaping.BASIC, *reductions.BASIC]
PLUMBING = elementwise.PLUMBING
FUNCTIONS = [*elementwise.FUNCTIONS, *elementwise.PIECEWISE]
ARRAY_OPS = [*shaping.SHAPING, *INDEXING, *reductions.REDUCTIONS, *WINDOWS]

OPS: dict[str, Op] = {
    op.name: op for op in (*BASIC, *PLUMBING, *FUNCTIONS, *ARRAY_OPS, *GENERAL, *elementwise.KEYS)
}
MEANINGS = OPS | {op.name: op for op in elementwise.AUXILIARY}

# These make whole numbers of whole numbers.
_ARITHMETIC = "add subtract multiply negative square abs maximum real imag conj bitwise_xor invert"
BETWEEN_OTHERS = [OPS[name] for name in f"{_ARITHMETIC} reshape expand_dims transpose".split()]
_OTHERS = "sign floor bitwise_and sum max min sort argmax argsort cumsum cummax dot dot einsum einsum"
EXACT = [*BETWEEN_OTHERS, *map(OPS.__getitem__, _OTHERS.split()), *elementwise.CASTS]
EXACT += [*shaping.SHAPING, *INDEXING, *WINDOWS, *GENERAL]
