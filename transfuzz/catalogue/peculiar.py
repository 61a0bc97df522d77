"""The functions for which one of the references does not hold, and why."""


def _names(module: str, text: str) -> set[str]:
    return {f"{module}.{name}" for name in text.split()}


# Another dtype gives another result altogether. So does it for all of `jax.random`.
BY_BITS = _names("jnp", "nextafter spacing") | _names("lax", "nextafter reduce_precision")

# The derivative is not the slope of the values: it is stopped, or that of a distribution's quantile.
SURROGATE = _names("lax", "stop_gradient reduce_precision bitcast_convert_type") | _names(
    "jax.random", "ball beta chisquare dirichlet f gamma generalized_normal loggamma t"
)

# JAX has no rule for some of its derivatives, and says so.
LACKS_DERIVATIVES = {
    *_names("jnp", "linalg.eig linalg.eigvals ndarray.at.apply roots"),
    *_names("lax", "betainc composite igamma igamma_grad_a igammac scaled_dot scatter_apply while_loop zeta"),
    *_names(
        "lax.linalg",
        "cholesky_update eig hessenberg householder_product ormqr qdwh schur symmetric_product tridiagonal",
    ),
    *_names("jax.scipy.special", "betainc betaincinv gammainc gammaincc"),
    *(
        f"jax.scipy.stats.{x}.{y}"
        for x in ("beta", "chi2", "gamma")
        for y in ("cdf", "logcdf", "logsf", "sf")
    ),
}

# JAX documents another convention than NumPy's or SciPy's.
UNLIKE_NUMPY = {
    "jnp.polymul": "it keeps leading zeros, since shapes are static",
}

# Its number of rounds grows with its operands, so they stay small.
ITERATES = _names("jax.scipy.stats", "poisson.entropy")
