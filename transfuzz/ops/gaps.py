"""What JAX refuses of its own functions, and says so."""

from transfuzz.calls.call import Call
from transfuzz.calls.context import Context
from transfuzz.program.gate import AT_THE_GATE, OF_A_MESH
from transfuzz.refusals import KNOWN_GAP, REF_IN_CHECKPOINT, WHILE_LOOP, Refusal

_DTYPE = Refusal(
    r"^(Type|Value|TypePromotion|NotImplemented)Error: "
    r".*(dtype|\btypes?\b|_type\b|float\d|Integers cannot|for complex)",
    reason=AT_THE_GATE,
)
# The rows are written for JAX 0.12.2, and have been tried from 0.10.2 on. An older one may lack an option.
_OPTIONS = (
    Refusal("^NotImplementedError|got multiple values for argument", versions="<0.12.2", reason=AT_THE_GATE),
    Refusal("^(Type|Value)Error", versions="<0.10.2", reason=AT_THE_GATE),
)
_SHARDED = Refusal(OF_A_MESH.pattern, reason=AT_THE_GATE)
_KERNEL = Refusal(
    "When `check_vma=True` on `jax.shard_map`, `\\w+` on `jax.ShapeDtypeStruct`", reason=AT_THE_GATE
)
_ON_THE_CPU_ALONE = Refusal(
    "rule for primitive '(schur|hessenberg)' not found for platform (cuda|rocm|gpu)", reason=AT_THE_GATE
)


def _no_rule(kind: str, primitives: str) -> Refusal:
    return Refusal(
        f"^NotImplementedError: {kind}.* for '({'|'.join(primitives.split())})' not implemented",
        reason=KNOWN_GAP,
    )


# Each names what is missing, so that it excuses no other rule of the same function.
_DERIVATIVES = (
    _no_rule(
        "Differentiation rule",
        "cholesky_update geqrf hessenberg householder_product igamma_grad_a ormqr pmax pmin scaled_dot schur "
        "symmetric_product tridiagonal zeta",
    ),
    _no_rule("Transpose rule", "bcoo_spdot_general"),
    WHILE_LOOP,
    Refusal("non-symmetric eigenvectors are only valid|not implemented for eigenvectors", ("linalg.py",)),
    Refusal("scatter_apply JVP not implemented", ("slicing.py",), reason=KNOWN_GAP),
    Refusal("Betainc(inv)? gradient with respect to a and b not supported", ("special.py",)),
    Refusal("JVP rule for composite not implemented", ("lax.py",)),
    Refusal("Effects not supported in .* of `checkpoint`.*NoDCEEffect", ("ad_checkpoint.py",)),
    Refusal("Linearization failed to produce known values"),  # of a Pallas kernel
)
_BATCHING = (
    _no_rule(
        "Batching rule",
        "cholesky_update composite (coo|csr)_(fromdense|matmat|matvec|todense) linear_call spsolve",
    ),
    Refusal(
        "ragged_dot vmap over any dim but 0|Unimplemented grad_y_dims for ragged dot",
        ("lax.py",),
        reason=KNOWN_GAP,
    ),
)


def of(call: Call, context: Context, *, is_on_mesh: bool = False) -> frozenset[Refusal]:
    is_batched = not {"vmap", "jacfwd", "jacrev"}.isdisjoint(context.kinds)
    return frozenset(
        [
            *[_DTYPE] * (not context.layers and not call.has_usual_dtypes),
            *_OPTIONS * (not context.layers),
            *[_SHARDED] * (is_on_mesh and context.kinds in ((), ("jit",))),
            _ON_THE_CPU_ALONE,
            *[_KERNEL] * ("shard_map" in context.kinds),
            *_DERIVATIVES * (call.lacks_derivatives and context.order > 0),
            *[REF_IN_CHECKPOINT] * (call.makes_refs and "checkpoint" in context.kinds),
            *_BATCHING * (call.lacks_batching and (is_batched or context.order > 1)),
        ]
    )
