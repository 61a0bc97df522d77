"""What some releases of JAX lack. A worker looks each up, so nothing here knows a version number.

A feature is a dotted name, such a name with a parameter in brackets, a flag with a value that is not
its default, or a number of devices.
"""

from enum import StrEnum

from transfuzz.program.ops import OPS
from transfuzz.program.syntax import DEVICES


class Feature(StrEnum):
    JIT_INLINE = "jax.jit(inline)"
    JIT_KEEP_UNUSED = "jax.jit(keep_unused)"
    JIT_DONATION = "jax.Array"  # before that, no CPU had donation
    CHECKPOINT_POLICY = "jax.checkpoint_policies.save_any_names_but_these"
    CHECKPOINT_STATIC = "jax.checkpoint(static_argnums)"
    CHECKPOINT_CSE = "jax.checkpoint(prevent_cse)"
    CLOSURE_CONVERT = "jax.closure_convert"
    AXIS_NAME = "jax.vmap(axis_size)"  # by then, `vmap` had all the collectives
    JACOBIAN_AUX = "jax.hessian(has_aux)"
    MAP_BATCH_SIZE = "jax.lax.map(batch_size)"
    FORI_AS_SCAN = "jax.lax.fori_loop(unroll)"
    ASSOCIATIVE_SCAN = "jax.lax.associative_scan(axis)"
    COND_OPERANDS = "jax.lax.switch(operands)"
    JVP_SYMBOLIC_ZEROS = "jax.custom_jvp.defjvp(symbolic_zeros)"
    VJP_SYMBOLIC_ZEROS = "jax.custom_vjp.defvjp(symbolic_zeros)"
    OPTIMIZE_REMAT = "jax.custom_vjp.defvjp(optimize_remat)"
    CUSTOM_VMAP = "jax.custom_batching.sequential_vmap"
    ROOT_AUX = "jax.lax.custom_root(has_aux)"
    SHARD_MAP = "jax.P"  # which came after `jax.shard_map`
    DEVICES = f"{DEVICES} devices"
    REFS = "jax.new_ref"


LEAK_CHECK = "jax_check_tracer_leaks=True"
TYPE_CHECKS = "jax_enable_checks=True"
_REVERSE = "grad", "vjp", "jacrev", "hessian", "linearize"
# JAX's self-checks and diagnostics, and then the switches to and from its coming implementations. Each has
# the constructs that it bears on, unless that is all of them.
FLAGS: dict[str, tuple[str, ...]] = {
    TYPE_CHECKS: (),
    LEAK_CHECK: (),
    "jax_explain_cache_misses=True": ("jit",),
    "jax_log_checkpoint_residuals=True": ("checkpoint",),
    "jax_custom_vjp3=True": ("custom_vjp", "custom_gradient", "odeint"),
    "jax_custom_jvp3=True": ("custom_jvp", "custom_root"),
    "jax_remat3=True": ("checkpoint",),
    "jax_remat_barrier_no_cotangents=True": ("checkpoint",),
    "jax_use_direct_linearize=True": _REVERSE,
    "jax_use_direct_linearize=False": _REVERSE,
    "eager_constant_folding=True": ("jit", "scan", "cond"),
}

FEATURES = frozenset({*map(str, Feature), *FLAGS}).union(*(op.needs for op in OPS.values()))
