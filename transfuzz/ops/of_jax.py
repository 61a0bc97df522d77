"""`jax.nn`, `jax.random`, `jax.image` and `jax.ops`."""

from transfuzz.ops.rows import Takes, table

_NN = """
hard_sigmoid hard_silu hard_swish hard_tanh identity log_sigmoid mish relu relu6 selu sigmoid silu soft_sign
  softplus sparse_plus sparse_sigmoid swish tanh: (x)
celu elu leaky_relu squareplus: (x{|, p})
gelu: (x, {bool})
log1mexp: (p)
glu: (x24, {axis})
softmax log_softmax standardize logmeanexp: (x33, {axis}{|, where=~np.eye(3, dtype=bool)})
logsumexp: (x23, {axes}, {None|e23}, {bool})
one_hot: (o3, 3, axis={axis})
dot_product_attention: (x212, y312, z312{|, is_causal=True|, mask=np.tri(2, 3, dtype=bool)|, scale=0.7})
"""

_RANDOM = """
cauchy exponential gumbel laplace logistic maxwell normal rademacher bits: (key, {()|(3,)})
uniform: (key, (3,), x3.dtype, x3, x3 + p3)
truncated_normal: (key, -p3, q3, dtype=p3.dtype)
randint: (key, (3,), -i3, n3)
bernoulli geometric: (key, u3)
binomial: (key, 5.0 * n3, u3)
poisson: (key, 5 * p3)
multinomial: (key, 5.0, w3)
gamma[surrogate] loggamma[surrogate] chisquare[surrogate] dirichlet[surrogate] pareto rayleigh wald lognormal:
  (key, p3, dtype=p3.dtype)
t[surrogate] generalized_normal[surrogate]: (key, p0, (3,), p0.dtype)
beta[surrogate] f[surrogate]: (key, p3, q3, dtype=p3.dtype)
weibull_min: (key, p0, q0, (3,), p0.dtype)
double_sided_maxwell: (key, x0, p0, (3,), x0.dtype)
triangular: (key, -p3, 0 * p3, q3, dtype=p3.dtype)
multivariate_normal: (key, x3, S33, dtype=x3.dtype{|, method="eigh"|, method="svd"})
ball[surrogate]: (key, 3, p0, dtype=p0.dtype)
orthogonal: (key, 3)
categorical: (key, x23, {axis})
choice: (key, x4, (2,), {bool}, {None|w4})
permutation: (key, x23, {0|1}, {bool})
PRNGKey: (seed)
key: jax.random.key_data(@(seed{|, impl="unsafe_rbg"|, impl="rbg"}))
key_data: (key)
split: jax.random.key_data(@(key, {2|(2, 3)}))
fold_in: jax.random.key_data(@(key, i0))
clone: jax.random.key_data(@(key))
wrap_key_data: jax.random.normal(@(jnp.stack([seed, seed])))
"""

_IMAGE = """
resize: (x34, {(5, 2)|(2, 7)}, {"nearest"|"linear"|"cubic"|"lanczos3"}, {bool})
scale_and_translate: (x33, (2, 4), (0, 1), p2, s2, {"linear"|"cubic"|"lanczos3"}, {bool})
"""

_OPS = """
segment_sum segment_max segment_min: (x42, i4, 3{|, bucket_size=2})
segment_prod: (x32, np.array([2, 0, 1]), 3, unique_indices=True)
"""

ROWS = [
    *table("jax.nn", Takes.REAL, _NN),
    *table("jax.random", Takes.FLOAT, _RANDOM),
    *table("jax.image", Takes.REAL, _IMAGE),
    *table("jax.ops", Takes.REAL, _OPS, only_moves=True),
]
