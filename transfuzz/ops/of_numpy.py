"""`jax.numpy`, with its `linalg` and `fft`, and the methods of `.at`."""

from transfuzz.ops.rows import Takes, table

_ELEMENTWISE = """
abs absolute angle conj conjugate cos cosh exp exp2 expm1 imag negative positive real reciprocal sign sin sinc
  sinh square tan tanh arcsinh asinh arctan atan isfinite isinf isnan iscomplex isreal: (x)
log log10 log2 sqrt: (e)
log1p: ({e|s})
arccos acos arcsin asin arctanh atanh: (s)
arccosh acosh: (g)
add subtract multiply divide true_divide logaddexp logaddexp2 equal not_equal isclose: (x, y)
power pow float_power: ({p, x|x, 3|x, n|2, x|e, 2.5})
round around: (x, {0|1})
nan_to_num: (jnp.where(b, {np.nan|np.inf}, x), posinf=2.0)
where: (b, x, y)
"""

_REAL = """
cbrt ceil floor trunc rint deg2rad degrees rad2deg radians fabs frexp modf signbit i0 spacing[by_bits]
  isneginf isposinf: (x)
arctan2 atan2 copysign divmod floor_divide fmax fmin fmod mod remainder heaviside hypot maximum minimum
  nextafter[by_bits] greater greater_equal less less_equal logical_and logical_or logical_xor: (x, y)
logical_not: (x)
ldexp: (x, o)
clip: (x, {-p, q|None, y|y, None})
amax amin max min ptp median nanmedian argmax argmin nanargmax nanargmin minmax: (x23, {axes},
  keepdims={bool})
max min: (x23, {axis}, initial=0, where=b23)
nanmax nanmin nanmedian: (jnp.where(np.eye(2, 3), np.nan, x23), {axis})
quantile nanquantile: (x24, u{0|2}, {axes}, method={"linear"|"lower"|"midpoint"|"nearest"})
percentile nanpercentile: (x24, 100 * u2, {axes}, keepdims={bool})
sort argsort: (x23, {axes}{|, descending=True})
partition: @(x4, 1)[1]
argpartition: @(x4, 1)[1]
top_k: (x23, 1, axis={axis})
lexsort: (jnp.stack([x4, i4]))
searchsorted: (t4, x3, {"left"|"right"}{|, method="sort"|, method="compare_all"|, method="scan_unrolled"})
digitize: (x3, t4, {bool})
interp: (x3, t4, y4{|, left=z0|, period=5.0|, "extrapolate", "extrapolate"})
histogram: (x4, {3|t4}, weights={None|y4})
histogram2d: (x4, y4, 2, weights=z4)
histogramdd: (x42, 2, weights=y4)
histogram_bin_edges: (x4, 3)
bincount: (i4, x4, {length=4|length=2})
unwrap: (3 * x24, axis={axis})
unique unique_values unique_counts unique_inverse unique_all: ({x4|i4}, size=5, fill_value=7)
union1d intersect1d setdiff1d setxor1d: (x3, jnp.append(x3[:1], y2), size=4, fill_value=7)
isin: (i4, n2, invert={bool})
array_equal array_equiv allclose: (x3, {x3|y3})
nonzero flatnonzero argwhere: (x23 * b23, size=4)
where: (b23, size=4)
count_nonzero all any: (x23 * b23, {axes})
geomspace: (p2, q2, 3, endpoint={bool})
piecewise: (x4, [x4 < 0.2], [{jnp.sin|1.5}, jnp.square])
"""

_BITS = """
bitwise_and bitwise_or bitwise_xor gcd lcm: (x, y)
left_shift right_shift bitwise_left_shift bitwise_right_shift: (x, p)
bitwise_not bitwise_invert invert bitwise_count: (x)
packbits: (b23, {axes}, {"big"|"little"})
unpackbits: (i23.astype("uint8"), {axes})
ravel_multi_index: ((i3, o3), (3, 4), {"clip"|"wrap"}, {"C"|"F"})
unravel_index: (n3, (2, 3))
"""

_ARITHMETIC = """
sum prod mean nansum nanprod nanmean: (x23, {axes}, keepdims={bool}{|, where=np.arange(3) != np.c_[:2]})
std var nanstd nanvar: (x34, {axes}, ddof={0|1}{|, where=np.arange(4) != np.c_[:3]})
nansum nanprod nanmean nanvar nancumsum nancumprod: (jnp.where(np.eye(3), np.nan, x33), {axis})
cumsum cumprod nancumsum nancumprod: (x23, {axes})
cumulative_sum cumulative_prod: (x23, axis={axis}, include_initial={bool})
average: (x23, 1, {None|p3}, {bool})
cov: (x24{|, y24|, aweights=p4|, fweights=n4}, bias={bool})
corrcoef: (x33, rowvar={bool})
dot matmul: ({x23, y32|x3, y32|x223, y3}, preferred_element_type={wide})
dot matmul: (x23, y32)
inner vecdot: (x23, y3)
vdot outer kron: (x3, y3)
matvec: (x23, y3)
vecmat: (x2, y23)
tensordot: (x23, y32, {1|([0, 1], [1, 0])|0})
einsum: ({"ij,jk->ki", x23, y32|"ii->i", x33|"bi,bj,j", x23, y22, z2|"...i,i->...", x223, y3})
cross: (x23, y3)
convolve correlate: ({x4, y3|x2, y4}, {overlap})
trace: (x33, {0|1})
trapezoid: (x23{|, t3|, dx=p0})
gradient: (x33{|, p0|, t3}, axis={axis})
linspace logspace: (x2, y2, 3, endpoint={bool}, axis={axis})
vander: (x3, {None|2}, {bool})
poly[no_derivative]: ({x3|B33})
polyadd polysub polymul[unlike_numpy] polyval: (x3, y2)
polyder polyint: (x4, {1|2})
polydiv: @(x4, p2)[0]
polyfit: (t4, y4, 2, 1e-4{|, w=g4})
roots[no_derivative]: jnp.poly(@(jnp.append(1, x3), strip_zeros=False))
sort_complex: (x4)
apply_along_axis: (jnp.cumprod, {axis}, x23)
apply_over_axes: (jnp.prod, x223, (0, 2))
vectorize: @(jnp.dot, signature="(n),(n)->()")(x23, y3)
frompyfunc: @(lambda acc, new: acc * new + new, 2, 1).{reduce(x23, 1)|accumulate(x4)|outer(x2, y3)}
fromfunction: (lambda row, column: x0 * row + column, (2, 3), dtype=x0.dtype)
add multiply logaddexp: @.{reduce(x23, 1)|accumulate(x4)|outer(x2, y3)|reduceat(x4, np.array([0, 2]))}
"""

_MOVING = """
append: (x23, y23, {axes})
concat concatenate stack: ([x23, y23], axis={axis})
column_stack dstack hstack vstack: ([{x23, y23|x3, y3}])
block: ([[x22, y21], [y21, x22]])
array asarray: ({x23|[x3, y3]})
copy fliplr flipud matrix_transpose atleast_1d atleast_2d atleast_3d: (x23)
array_split split: (x34, {2|[1]}, -1)
hsplit vsplit dsplit: (x222, 2)
unstack: (x23, axis={axis})
broadcast_arrays: (x21, y3)
broadcast_to: (x21, (2, 2, 3))
meshgrid: (x2, y3, indexing={"xy"|"ij"}, sparse={bool})
reshape: (x23, (3, -1), order={"C"|"F"})
ravel: (x23, {"C"|"F"})
resize: (x23, (2, 4))
expand_dims: (x23, {axis})
squeeze: (x131, {axes})
flip: (x23, {axes})
rot90: (x23, {1|2|3})
roll: (x23, {1|o0}, {axes})
moveaxis swapaxes rollaxis: (x223, 2, {0|1})
transpose permute_dims: (x223, {(2, 0, 1)|(1, 2, 0)})
tile: (x23, {2|(2, 1, 2)})
repeat: (x23, {2|np.array([1, 0, 2])|i3, total_repeat_length=4}, axis=1)
take: (x33, {i2, 0|i22, 1|o2, None, mode="wrap"|o2, 1, mode="clip"})
take_along_axis: (x33, i33, {axis})
choose: (o3, [x3, y3], mode={"clip"|"wrap"})
select: ([b3, c3], [x3, y3], z0)
compress extract: (b4, x4, size=3, fill_value=y0)
delete: (x33, {1|np.array([0, 2])}, {axis})
insert: (x33, {1|i0}, y3, {axis})
diag: ({x3|x23}, {0|1|-1})
diagflat diagonal tril triu: (x23, {0|1|-1})
fill_diagonal: (x33, y{0|3}, inplace=False)
place: (x4, b4, y2, inplace=False)
put: (x23, np.array([4, 1]), y2, inplace=False)
put_along_axis: (x33, i31, y31, 1, inplace=False)
pad: (x23, {1|((0, 1), (3, 2))}, {"constant"|"edge"|"reflect"|"symmetric"|"wrap"})
full: ((2, 3), x{0|3})
full_like: (x23, y0)
zeros_like ones_like: (x23)
ix_: (i2, j3)
"""

_ADDING = """
diff: (x33, {1|2}, {axis}{|, y0})
ediff1d: (x4{|, y0, z2})
pad: (x23, 2, {"linear_ramp"|"mean"|"reflect", reflect_type="odd"})
astype: (x3, {x3.dtype|jnp.promote_types(x3.dtype, "float32")|jnp.promote_types(x3.dtype, "complex64")})
"""

_AT = """
get: x33.at[{i2|i2, j2|:, i0|np.s_[::-2], None, i22}].get()
get: x4.at[o3].get(mode={"clip"|"fill", fill_value=2})
set: x33.at[{i0|:, i0|np.array([2, 0]), j0}].set(y{0|1})
add subtract: x4.at[{i3|o3|1:}].@(y3, mode={None|"clip"|"drop"})
multiply divide power: p4.at[np.array([3, 1])].@(y2, unique_indices=True)
min max: x4.at[{i3|o3}].@(y3)
apply[no_derivative]: x4.at[i2].apply(jnp.square)
"""

_LINALG = """
cholesky: ({S33|L33, symmetrize_input=False}, upper={bool})
cond: (A33, {None|1|"fro"})
cross vecdot: (x23, y23)
det: ({A33|A22|A244|Z33|Z44})
slogdet: (A33{|, method="qr"})
inv: (A{33|222})
solve: (A33, {x3|x32})
diagonal trace: (x233, offset={0|1})
eig[no_derivative]: jnp.poly(@(B33)[0])
eigvals[no_derivative]: jnp.poly(@(B33))
eigh: (lambda values, vectors: [values, abs(vectors)])(*@({S33|L33, symmetrize_input=False},
  UPLO={"L"|"U"}))
eigvalsh: ({S33|L33, symmetrize_input=False}, UPLO={"L"|"U"})
lstsq: @({A32, x3|A23, x22|A33, x3}, 1e-4)[0]
matmul: (x23, y32)
matrix_norm: (A23, ord={"fro"|"nuc"|2|-1|np.inf})
vector_norm norm: (x23, axis={axis}, ord={2|1|3|np.inf|-1})
matrix_power: (A33, {3|-2|0})
matrix_rank: ({A23|Z33})
matrix_transpose: (x23)
multi_dot: ([x23, y32, z2])
outer: (x2, y3)
pinv: ({A23|A32|S33, hermitian=True})
qr: [abs(part) for part in @({A32|A33|A23|A33, "complete"})]
svd: [abs(part) for part in @({A32, False|A23, False|A33|S33, hermitian=True})]
svdvals: (A{23|32})
tensordot: (x23, y32, axes=1)
tensorinv: (A44.reshape(2, 2, 4))
tensorsolve: (A44.reshape(2, 2, 4), x22)
"""

_FFT = """
fft ifft hfft irfft: (x24, {None|3|5}, {axis}, {norm})
fft2 ifft2 fftn ifftn irfft2 irfftn: (x23, {None|(3, 2)}, {(0, 1)|(1, 0)}, {norm})
fftshift ifftshift: (x23, {axes})
"""

_REAL_FFT = """
rfft ihfft: (x24, {None|3|5}, {axis}, {norm})
rfft2 rfftn: (x23, {None|(3, 4)}, {(0, 1)|(1, 0)}, {norm})
fftfreq rfftfreq: ({4|5}, p0)
"""

ROWS = [
    *table("jnp", Takes.NUMBER, _ELEMENTWISE),
    *table("jnp", Takes.REAL, _REAL),
    *table("jnp", Takes.INTEGER, _BITS),
    *table("jnp", Takes.NUMBER, _ARITHMETIC),
    *table("jnp", Takes.ANY, _MOVING, only_moves=True),
    *table("jnp", Takes.NUMBER, _ADDING, only_moves=True),
    *table("jnp.ndarray.at", Takes.FLOAT, _AT, only_moves=True),
    *table("jnp.linalg", Takes.INEXACT, _LINALG),
    *table("jnp.fft", Takes.NUMBER, _FFT, only_moves=True),
    *table("jnp.fft", Takes.REAL, _REAL_FFT, only_moves=True),
]
