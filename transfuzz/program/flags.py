"""JAX's self-checks, which bear on any program. Each construct lists the flags that bear on it alone."""

from transfuzz.program.construct import CONSTRUCTS

TYPE_CHECKS = "jax_enable_checks=True"
LEAK_CHECK = "jax_check_tracer_leaks=True"
SELF_CHECKS = TYPE_CHECKS, LEAK_CHECK

CONSTANT_FOLDING = "eager_constant_folding=True"
DIRECT_LINEARIZE = "jax_use_direct_linearize=True", "jax_use_direct_linearize=False"
COMING_JVP, COMING_VJP = "jax_custom_jvp3=True", "jax_custom_vjp3=True"


def all_flags() -> list[str]:
    return list(dict.fromkeys([*SELF_CHECKS, *(flag for kind in CONSTRUCTS.values() for flag in kind.flags)]))
