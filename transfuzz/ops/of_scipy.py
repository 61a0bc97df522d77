"""`jax.scipy`."""

from transfuzz.ops.rows import Takes, table

_SPECIAL = """
cosm1 dawsn digamma erf erfc erfcx expi expit fresnel gamma gammaln gammasgn i0 i0e i1 i1e log_ndtr ndtr sici
  wofz: (x)
entr factorial spence: (e)
exp1 loggamma: (p)
erfcinv logit ndtri: (u)
erfinv: (s)
ndtri_exp: (-p)
beta betaln kl_div rel_entr: (p, q)
gammainc[no_derivative] gammaincc[no_derivative]: (p, e)
gammaincinv gammainccinv: (p, u)
betainc[no_derivative] betaincinv[no_derivative]: (p, q, u)
boxcox boxcox1p poch: (p, x)
xlogy xlog1py: (x, p)
comb: (4 + p, u)
expn polygamma: (n, p)
kn yn: ({0|2}, p)
jn iv: ({0|2}, x)
hyp1f1: (p, q, s)
hyp2f1: (p, q, r, s / 2)
multigammaln: (g, 2)
owens_t: (x, y)
zeta: (g, p)
sph_harm_y: (np.array([1, 2, 3]), np.array([0, 1, -2]), 3 * u3, 6 * v3, n_max=3)
softmax log_softmax: (x23, axis={axes})
logsumexp: (x23, {axes}, {None|e23|y23, return_sign=True})
"""

_INCOMPLETE = "cdf[no_derivative] logcdf[no_derivative] sf[no_derivative] logsf[no_derivative]"
# Each with all its parameters, at points that may lie outside its support.
_DISTRIBUTIONS = {
    "cauchy norm": ("pdf logpdf cdf logcdf sf logsf", "ppf isf", "s, g"),
    "expon": ("pdf logpdf cdf logcdf sf logsf", "ppf", "-3, p"),
    "gumbel_l gumbel_r": ("pdf logpdf cdf logcdf sf logsf", "ppf", "s, g"),
    "laplace": ("pdf logpdf cdf", "", "s, g"),
    "logistic": ("pdf logpdf cdf sf", "ppf isf", "s, g"),
    "uniform": ("pdf logpdf cdf", "ppf", "-q, 3 + p"),
    "chi2 gamma": (f"pdf logpdf {_INCOMPLETE}", "", "p, -3, q"),
    "pareto": ("pdf logpdf cdf logcdf sf logsf", "ppf", "p, -6, u"),
    "beta": (f"pdf logpdf {_INCOMPLETE}", "", "p, q, -3, 6"),
    "gennorm": ("pdf logpdf cdf[no_derivative]", "", "p"),
    "t": ("pdf logpdf", "", "p, 0.5, q"),
    "truncnorm": ("pdf logpdf cdf logcdf sf logsf", "ppf isf", "-2.4 - p, 2.4 + q"),
    "vonmises": ("pdf logpdf", "", "p"),
}
_CONTINUOUS = "\n".join(
    f"{distribution}.{method}: ({point}, {parameters})"
    for distributions, (forward, inverse, parameters) in _DISTRIBUTIONS.items()
    for distribution in distributions.split()
    for point, methods in (("x", forward), ("u", inverse))
    for method in methods.split()
)

_STATS = """
wrapcauchy.pdf wrapcauchy.logpdf: (6 * u, 0.9 * v)
bernoulli.pmf bernoulli.logpmf bernoulli.cdf: (i % 2, u)
bernoulli.ppf[unlike_numpy]: (v, u)
binom.pmf binom.logpmf nbinom.pmf nbinom.logpmf: (i, 2 + n, u)
betabinom.pmf betabinom.logpmf: (i, 2 + n, p, q)
geom.pmf geom.logpmf: (n, u)
poisson.pmf poisson.logpmf poisson.cdf: (i, p)
poisson.entropy[iterates]: (p)
dirichlet.pdf dirichlet.logpdf: (w3, p3)
multinomial.pmf multinomial.logpmf: (i3, i3.sum(), w3)
multivariate_normal.pdf multivariate_normal.logpdf: (x23, y3, S33)
gaussian_kde: @(x4{|, weights=p4}).{pdf|logpdf}(y2)
mode: (i34, {axis})
rankdata: (x23, {"average"|"min"|"ordinal"}, axis={axes})
sem: (x23, {axis})
"""

_LINALG = """
block_diag: (x22, y12)
circulant fiedler: (x3)
companion fiedler_companion: (jnp.append(p0, x3))
convolution_matrix: (x3, 4, {overlap})
hankel toeplitz: (x3{|, y2})
leslie: (x3, y2)
cholesky: (L33, {bool})
cho_factor: jnp.tril(@(L33, True)[0])
cho_solve: ((B33, {bool}), x{3|32})
det inv expm sqrtm[no_derivative]: (B33)
expm_frechet: (B22, x22)
funm[no_derivative]: (S33, jnp.exp)
eigh: ({L33|L33, S33}, lower={bool}, eigvals_only=True)
eigh_tridiagonal: (t3, u2, eigvals_only=True)
hessenberg[no_derivative]: abs(@(A33))
lu: (A{33|23|32}, {bool})
lu_factor: (A33)
lu_solve: ((B33, np.int32([1, 2, 2])), x{3|32}, {0|1|2})
polar[no_derivative]: ({A32|A23, "left"|A33, method="svd"})
qr: [abs(part) for part in @({A33|A32, mode="economic"|A33, mode="r"|A33, pivoting=True})]
qr_multiply[no_derivative]: [abs(part) for part in @(A32, x3)]
schur[no_derivative]: jnp.poly(@(B33, {"real"|"complex"})[0])
rsf2csf[no_derivative]: (jnp.triu(B33), x33)
solve: ({A33, x3|L33, x32, assume_a="pos"|S33, x3, assume_a="her"})
solve_sylvester[no_derivative]: (B22, B22.T, x22{|, method="eigen"})
solve_triangular: (B33, x{3|32}, {0|1|2}, {bool}, {bool})
svd: [abs(part) for part in @(A{32|23}, False)]
"""

_SIGNAL = """
convolve correlate: ({x4, y3|x33, y22}, {overlap})
convolve2d correlate2d: (x33, y22, {overlap})
fftconvolve: ({x4, y3|x33, y22}, {overlap})
detrend: (x34, {axis}, {"linear"|"constant"})
stft: @(x8, nperseg=4{|, boundary="even"|, detrend="constant"})[2]
istft: @(x34, nperseg=4)[1]
welch: @(x8, nperseg=4, scaling={"density"|"spectrum"}, average={"mean"|"median"})[1]
csd: @(x8, y8, nperseg=4)[1]
"""

_OTHERS = """
ndimage.map_coordinates: (x33, [2 * u3, 2 * v3], order={0|1})
ndimage.map_coordinates: (x33, [y3, 2 * p3], order=1, mode={"nearest"|"mirror"|"reflect"})
sparse.linalg.cg: @(S33, x3)[0]
sparse.linalg.bicgstab sparse.linalg.gmres: @(B33, x3)[0]
fft.dct fft.idct: (x24, n={None|3|5}, axis={axis}, norm={None|"ortho"})
fft.dctn fft.idctn: (x23, norm={None|"ortho"})
integrate.trapezoid: (x23{|, t3})
"""

ROWS = [
    *table("jax.scipy.special", Takes.REAL, _SPECIAL),
    *table("jax.scipy.stats", Takes.FLOAT, _CONTINUOUS + _STATS),
    *table("jax.scipy.linalg", Takes.INEXACT, _LINALG),
    *table("jax.scipy.signal", Takes.INEXACT, _SIGNAL),
    *table("jax.scipy", Takes.FLOAT, _OTHERS),
]
