"""`jax.lax`, with its `linalg`."""

from transfuzz.ops.rows import Takes, table

_ELEMENTWISE = """
abs asinh atan conj cos cosh cospi exp exp2 exp2m1 expm1 logistic neg one_minus_square reciprocal
  sign sin sinh sinpi square tan tanh tanpi stage optimization_barrier stop_gradient[surrogate]: (x)
log log2 log1p log2p1 sqrt rsqrt: (e)
acos asin atanh: (s)
acosh: (g)
add sub mul div eq ne: (x, y)
pow: ({p, x|x, n})
integer_pow: (x, {3|-2|0|1})
polynomial: (x3, [y0, z0, y0])
"""

_REAL = """
atanpi bessel_i0e bessel_i1e cbrt ceil floor digamma erf erfc is_finite lgamma: (x)
acospi asinpi erf_inv: (s)
atan2 atan2pi complex max min rem nextafter[by_bits] ge gt le lt: (x, y)
fma[no_halves] fmuladd: (x23, y23, z23)
real imag: (x + 1j * y)
round: (x, lax.RoundingMethod({0|1}))
clamp: ({-p23, x23, q23|-p0, x23, q0})
betainc[no_derivative]: (p3, q3, u3)
igamma[no_derivative] igammac[no_derivative] igamma_grad_a[no_derivative] random_gamma_grad: (p, q)
polygamma: (n.astype(p.dtype), p)
zeta[no_derivative]: (g, p)
reduce_precision[by_bits,surrogate,rounds]: (x, 5, 7)
bitcast_convert_type[surrogate]: @(@(x23, "uint8"), x23.dtype)
cummax cummin: (x23, {0|1}, {bool})
cumlogsumexp: (1.0 * x23, {0|1}, {bool})
argmax argmin: (x23, {0|1}, "int32")
reduce_max reduce_min: (x23, {(0,)|(1,)|(0, 1)})
sort: ({x23|(i23, x23)|(x23, y23)}, {axis})
sort_key_val: (x23, y23, {axis})
top_k: (x23, {2|1, axis=0})
approx_max_k approx_min_k: (x34, 2, {axis})
reduce_window: (x34, {-np.inf, lax.max|np.inf, lax.min}, (2, 2), {(1, 1)|(1, 2)}, {"VALID"|"SAME"})
reduce_window: (x4, -np.inf, lax.max, (2,), (1,), [(1, 1)], (1,), {(1,)|(2,)})
scatter_min scatter_max: (x33, {i21|o21}, y23, lax.ScatterDimensionNumbers((1,), (0,), (0,)))
ragged_dot[no_vmap]: (x32, y222, jnp.array([1, 2]){|, preferred_element_type=x32.dtype})
ragged_dot_general[no_vmap]: (x32, y222, jnp.array([1, 2]), lax.RaggedDotDimensionNumbers((([1], [1]), ([],
  [])), [0], [0]))
"""

_BITS = """
bitwise_and bitwise_or bitwise_xor mulhi div rem: (x, y)
shift_left shift_right_arithmetic shift_right_logical[by_bits]: (x, p)
bitwise_not clz[by_bits] population_count[by_bits]: (x)
reduce_and reduce_or reduce_xor: (x23, {(0,)|(1,)})
"""

_ARITHMETIC = """
cumsum cumprod: (x23, {0|1}, {bool})
reduce_sum reduce_prod: (x23, {(0,)|(1,)|(0, 1)})
reduce: (x23, x23.dtype.type(0), lambda acc, new: acc + new + acc * new, {(0,)|(1,)})
associative_scan: (lax.mul, x33, {bool}, {0|1})
reduce_window: (x4, x4.dtype.type({0), lax.add|1), lax.mul}, (2,), {(1,)|(2,)}, [{(0, 0)|(1, 2)}],
  {(1,)|(2,)})
dot: ({x23, y32|x3, y3|x23, y3}, preferred_element_type={wide})
batch_matmul: (x223, y232)
dot_general: (x223, y322, {(([2], [0]), ([0], [1]))|(([0, 1], [2, 1]), ([], []))|(([], []), ([2], [0]))},
  preferred_element_type={wide})
scaled_dot[no_derivative]: (x23, y32)
conv: (x124, y222, {(1,)|(2,)}, {"VALID"|"SAME"}, preferred_element_type={wide})
conv_with_general_padding: (x124, y222, (1,), [{(1, 0)|(-1, 2)}], {(1,)|(2,)}, {(1,)|(2,)})
conv_general_dilated: ({x124, y212|x214, y212}, {(1,)|(2,)}, [{(1, 1)|(0, -1)}], {(1,)|(2,)}, {(1,)|(2,)},
  feature_group_count=x.shape[1], batch_group_count=x.shape[0], preferred_element_type={wide})
conv_general_dilated: (x1332, y2221, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
conv_general_dilated_local: (x123, y142, (1,), "VALID", (2,))
conv_general_dilated_patches: (x124, (2,), {(1,)|(2,)}, {"VALID"|"SAME"})
conv_transpose: (x132, y222, {(1,)|(2,)}, {"VALID"|"SAME"}, transpose_kernel={bool},
  preferred_element_type={wide})
scatter_mul: (x33, np.array([[2], [0]]), y23, lax.ScatterDimensionNumbers((1,), (0,), (0,)),
  unique_indices=True)
scatter_apply[no_derivative]: (x33, i21, lax.neg, lax.ScatterDimensionNumbers((1,), (0,), (0,)),
  update_shape=(2, 3))
composite[no_derivative,no_vmap]: @(lambda one, other: one * other + one, "own.product")(x3, y3)
dce_sink[no_derivative]: (@(x3), x3 * y3)[1]
platform_dependent: (x3, cpu=lax.square, default=lambda value: value * value)
"""

_MOVING = """
broadcast: (x23, (2,))
broadcast_in_dim: (x21, (2, 4, 3), {(0, 2)|(0, 1)})
broadcast_like: (x0, y23)
broadcast_to_rank: (x23, 4)
collapse: (x223, {0|1}, {2|3})
concatenate stack: ([x23, y23], {0|1})
split: (x33, (1, 2), {0|1})
unstack: (x23, {0|1})
tile: (x23, {(2, 1)|(2, 2)})
expand_dims: (x23, {(0,)|(1, 3)})
squeeze: (x131, {(0,)|(0, 2)})
reshape: (x23, (3, 2), {None|(1, 0)})
rev: (x23, {(0,)|(1,)|(0, 1)})
transpose: (x223, {(2, 0, 1)|(1, 2, 0)})
pad: (x23, y0, {[(1, 0, 1), (0, 2, 0)]|[(0, 0, 0), (-1, 1, 2)]})
slice: (x34, (0, 1), (3, 4), {None|(2, 2)})
slice_in_dim: (x34, 1, 3, {1|2}, {0|1})
index_in_dim: (x34, {1|-1}, {0|1}, {bool})
index_take: (x33, (i2,), {(0,)|(1,)})
dynamic_slice: (x34, {tuple(i2)|tuple(o2)}, (2, 2))
dynamic_slice_in_dim: (x34, {i0|o0}, 2, {0|1})
dynamic_index_in_dim: (x34, {i0|o0}, {0|1}, {bool})
dynamic_update_slice: (x34, y22, {tuple(i2)|tuple(o2)})
dynamic_update_slice_in_dim: (x33, {y23, o0, 0|y32, i0, 1})
dynamic_update_index_in_dim: (x33, y3, {i0|o0}, {0|1})
block_slice: (x44, (2, 2), tuple(i2 % 2))
block_update: (x44, y22, tuple(i2 % 2))
gather: (x33, {i21|o21}, lax.GatherDimensionNumbers((1,), (0,), (0,)), (1, 2),
  mode={"clip"|"fill", fill_value=0})
gather: (x23, i21, lax.GatherDimensionNumbers((), (1,), (1,), (0,), (0,)), (1, 1))
scatter: (x33, {i11|o11}, y13, lax.ScatterDimensionNumbers((1,), (0,), (0,)), unique_indices={bool},
  mode={None|"clip"})
select: ({b23|b0}, x23, y23)
select_n: ({i23|i0}, x23, y23, z23)
full: ((2, 3), x0)
full_like: (x23, y0)
"""

_ADDING = """
scatter_add scatter_sub: (x33, {i21|o21}, y23, lax.ScatterDimensionNumbers((1,), (0,), (0,)),
  mode={None|"clip"})
convert_element_type: (x3, jnp.promote_types(x3.dtype, {"float32"|"complex64"}))
fft: ({x24 + 1j * y24, "fft"|x24 + 1j * y24, "ifft"|x24, "rfft"|x23 + 1j * y23, "irfft"}, {(4,)|(2, 4)})
"""

# Generated programs nest these with all else. Here they meet the other dtypes.
_CONTROL_FLOW = """
cond: (b0, lax.mul, lax.sub, x3, y3)
switch: (o0, [lax.mul, lax.sub, lax.add], x3, y3)
scan: (lambda acc, new: (acc * new, acc + y0), y0, x3, reverse={bool})
map: (lambda new: new * y0, x3{|, batch_size=2})
fori_loop: (0, 2, lambda _, acc: acc * y3, x3)
while_loop[no_derivative]: @(lambda acc: acc[0] < n0, lambda acc: (acc[0] + 1, acc[1] * y3), (n0 * 0, x3))[1]
custom_linear_solve: (lambda new: g3 * new, x3, lambda _, new: new / g3, symmetric=True)
custom_root: (lambda new: 3 * new - x0, x0, lambda *_: x0 / 3,
  lambda line, new: new / line(jnp.ones_like(new)))
"""

_COLLECTIVES = """
psum pmean pmax[no_derivative] pmin[no_derivative]: jax.vmap(lambda row: @(row, "rows"),
  axis_name="rows")(x23)
all_gather: jax.vmap(lambda row: @(row, "rows", axis={0|1}, tiled=False), axis_name="rows")(x23)
psum_scatter: jax.vmap(lambda row: @(row, "rows", tiled={bool}), axis_name="rows")(x22)
all_to_all: jax.vmap(lambda row: @(row, "rows", 0, {0|1}), axis_name="rows")(x223)
pswapaxes: jax.vmap(lambda row: @(row, "rows", 0), axis_name="rows")(x22)
ppermute: jax.vmap(lambda row: @(row, "rows", [(0, 1), (1, 2), (2, 0)]), axis_name="rows")(x32)
pshuffle: jax.vmap(lambda row: @(row, "rows", [1, 2, 0]), axis_name="rows")(x32)
pbroadcast: jax.vmap(lambda row: @(row, "rows", 1), axis_name="rows")(x32)
axis_index axis_size: jax.vmap(lambda row: row * @("rows"), axis_name="rows")(x32)
"""

_LINALG = """
cholesky: ({S33|L33, symmetrize_input=False})
cholesky_update[no_derivative,no_vmap]: abs(@(jnp.triu(B33), x3))
eig[no_derivative]: jnp.poly(@(B33, compute_left_eigenvectors=False, compute_right_eigenvectors=False)[0])
eigh: [abs(part) for part in @({S33|L33, symmetrize_input=False}, lower={bool})]
hessenberg[no_derivative]: (A33)
tridiagonal[no_derivative]: (S33, lower={bool})
householder_product[no_derivative]: (x32, y2)
ormqr[no_derivative]: (x32, y2, z33, left={bool}, transpose={bool})
lu: (A{33|23|32})
lu_pivots_to_permutation: (i23, 4)
qdwh[no_derivative]: @(A{33|32})[:2]
qr: [abs(part) for part in @({A32|A33|A23}, full_matrices=False{|, pivoting=True})]
schur[no_derivative]: jnp.poly(@(B33)[0])
svd: [abs(part) for part in @(A{32|23|33}, full_matrices=False)]
svd: (A23, compute_uv=False)
symmetric_product[no_derivative]: (x32, S33, alpha=2.0, beta=0.5, symmetrize_output=True)
triangular_solve: (B33, x33, left_side={bool}, lower={bool}, transpose_a={bool}, conjugate_a={bool},
  unit_diagonal={bool})
tridiagonal_solve: (x3 * np.float16([0, 1, 1]), 5 + p3.astype(x3.dtype), y3 * np.float16([1, 1, 0]), z32)
"""

ROWS = [
    *table("lax", Takes.NUMBER, _ELEMENTWISE),
    *table("lax", Takes.REAL, _REAL),
    *table("lax", Takes.INTEGER, _BITS),
    *table("lax", Takes.NUMBER, _ARITHMETIC),
    *table("lax", Takes.ANY, _MOVING, only_moves=True),
    *table("lax", Takes.REAL, _ADDING, only_moves=True),
    *table("lax", Takes.INEXACT, _CONTROL_FLOW, only_moves=True),
    *table("lax", Takes.FLOAT, _COLLECTIVES, only_moves=True),
    *table("lax.linalg", Takes.INEXACT, _LINALG),
]
