"""The functions for which one of the references does not hold, and why."""


def _names(module: str, text: str) -> set[str]:
    return {f"{module}.{name}" for name in text.split()}


# Another dtype gives another result altogether. So does it for all of `jax.random`.
BY_BITS = _names("jnp", "nextafter spacing") | _names(
    "lax", "nextafter bitcast_convert_type reduce_precision"
)

# The derivative is not the slope of the values: it is stopped, or that of a distribution's quantile.
SURROGATE = _names("lax", "stop_gradient reduce_precision") | _names(
    "jax.random", "ball beta chisquare dirichlet f gamma generalized_normal loggamma t"
)

# JAX has no rule for some of its derivatives, and says so.
LACKS_DERIVATIVES: set[str] = set()

# JAX documents another convention than NumPy's or SciPy's.
UNLIKE_NUMPY: dict[str, str] = {}

# Its number of rounds grows with its operands, so they stay small.
ITERATES = _names("jax.scipy.stats", "poisson.entropy")
