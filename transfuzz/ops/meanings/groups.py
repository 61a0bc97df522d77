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

# The ops that make whole numbers of whole numbers, by the operation of XLA's that its rewrites see in them.
_FAMILIES = {
    "arithmetic": "add subtract multiply multiply negative square abs maximum lesser real imag conj",
    "bits": "bitwise_xor bitwise_and bitwise_or invert left_shift right_shift floor_divide remainder",
    "select": "where where is_below is_equal clamp sign floor tril iota",
    "convert": " ".join(op.name for op in elementwise.CASTS),
    "reshape": "reshape reshape expand_dims squeeze",
    "transpose": "transpose flip diagonal",
    "broadcast": "new_axis new_axis broadcast_to tile repeat",
    "slice": "block slice split",
    "pad": "pad pad pad pad extend",
    "concatenate": "concatenate concatenate stack_two roll",
    "dynamic-slice": "dynamic_block dynamic_slice roll_by",
    "dynamic-update-slice": "update_block dynamic_update_slice set_slice move_within",
    "gather": "take gather gather_pairs take_along",
    "scatter": "scatter scatter_add scatter_max scatter_min add_at_pairs add_to_slice",
    "reduce": "sum sum_over sum_over max_over min_over argmax",
    "reduce-window": "window_sum window_sum window_max window_max cumsum cummax",
    "sort": "sort argsort top_k",
    "dot": "dot dot einsum einsum einsum_in_float einsum_in_int",
    "convolution": "convolution",
}
FAMILIES = {family: [OPS[name] for name in names.split()] for family, names in _FAMILIES.items()}
