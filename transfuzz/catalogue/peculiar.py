"""The functions for which one of the references does not hold, and why."""


def _names(module: str, text: str) -> set[str]:
    return {f"{module}.{name}" for name in text.split()}


# Another dtype gives another result altogether. So does it for all of `jax.random`.
BY_BITS = _names("jnp", "nextafter spacing") | _names("lax", "nextafter reduce_precision")

# The derivative is not the slope of the values: it is stopped, or that of a distribution's quantile.
SURROGATE = _names("lax", "stop_gradient reduce_precision bitcast_convert_type") | _names(
    "jax.random", "ball beta chisquare dirichlet f gamma generalized_normal loggamma t"
)

# JAX has no rule for some of its derivatives, or to batch it, and says so.
LACKS_DERIVATIVES = {
    *_names("jnp", "linalg.eig linalg.eigvals ndarray.at.apply roots"),
    *_names(
        "lax",
        "betainc composite igamma igamma_grad_a igammac pmax pmin scaled_dot scatter_apply while_loop zeta",
    ),
    *_names(
        "lax.linalg",
        "cholesky_update eig hessenberg householder_product ormqr qdwh schur symmetric_product tridiagonal",
    ),
    *_names("jax.scipy.linalg", "funm hessenberg polar qr_multiply rsf2csf schur solve_sylvester sqrtm"),
    *_names("jax.experimental.sparse", "bcoo_dot_general"),
    *_names("jax", "scipy.stats.gennorm.cdf experimental.pallas.pallas_call new_ref"),
    "lax.dce_sink",
    *_names("jax.scipy.special", "betainc betaincinv gammainc gammaincc"),
    *(
        f"jax.scipy.stats.{x}.{y}"
        for x in ("beta", "chi2", "gamma")
        for y in ("cdf", "logcdf", "logsf", "sf")
    ),
}
LACKS_BATCHING = {
    *_names("lax", "composite linalg.cholesky_update ragged_dot ragged_dot_general"),
    *(
        f"jax.experimental.sparse.{x}_{y}"
        for x in ("coo", "csr")
        for y in ("fromdense", "matmat", "matvec", "todense")
    ),
    *_names("jax", "experimental.sparse.linalg.spsolve custom_derivatives.linear_call"),
}

# JAX has another convention than NumPy's or SciPy's.
UNLIKE_NUMPY = {
    "jnp.polymul": "it keeps leading zeros, since shapes are static",
    "jax.scipy.stats.bernoulli.ppf": "at 0 it stays in the support, where SciPy gives -1",
}

# Its documentation says that the CPU lacks it in half precision.
NO_HALVES = {"lax.fma"}

# Its number of rounds grows with its operands, so they stay small.
ITERATES = _names("jax.scipy.stats", "poisson.entropy")

# It asserts that its operands have one dtype.
ONE_DTYPE = {f"jax.experimental.sparse.{x}_{y}" for x in ("coo", "csr") for y in ("matmat", "matvec")}
