"""Functions outside the main modules that have rules of their own: sparse arrays, refs and annotations."""

import re

from transfuzz.ops.rows import Takes, table

_SPARSE_MODULE = "jax.experimental.sparse"
# Matrices of 2x3 with three entries, which are those of the operand in brackets.
_MATRICES = {
    "BCOO": "BCOO.fromdense({} * np.tri(2, 3, dtype=bool), nse=3)",
    "BCSR": "BCSR.fromdense({} * np.tri(2, 3, dtype=bool), nse=3)",
    "COO": "COO(({}, np.int32([0, 1, 1]), np.int32([2, 0, 1])), shape=(2, 3))",
    "CSR": "CSR(({}, np.int32([2, 0, 1]), np.int32([0, 1, 3])), shape=(2, 3))",
}

_SPARSE = """
bcoo_todense todense: (BCOO[x23])
bcoo_fromdense bcsr_fromdense coo_fromdense[no_vmap] csr_fromdense[no_vmap]: @(x23 * np.eye(2, 3, 1, bool),
  nse=2).data
bcoo_extract: @(BCOO[x23], x23 * y23, assume_unique={bool}).data
bcoo_transpose: @(BCOO[x23], permutation=(1, 0)).todense()
bcoo_sort_indices: @(BCOO[x23]).data
bcoo_sum_duplicates: @(BCOO[x23], nse=3).data
bcoo_reduce_sum: @(BCOO[x23], axes=({0|1},)).todense()
bcoo_multiply_dense: (BCOO[x23], x23 * y23)
bcoo_dot_general[no_derivative]: ({BCOO[x23], y32|y23, BCOO[x23].T}, dimension_numbers=(([1], [0]), ([], [])))
bcoo_dot_general[no_derivative]: @(BCOO[x23], BCOO[y23], dimension_numbers=(([1], [1]), ([], []))).todense()
bcoo_dot_general_sampled: (x23, y32, np.int32([[0, 1], [1, 1]]), dimension_numbers=(([1], [0]), ([], [])))
bcsr_todense: (BCSR[x23])
bcsr_extract: (*(lambda own: (own.indices, own.indptr))(BCSR[x23]), x23)
bcsr_dot_general: (BCSR[x23], y{3|32}, dimension_numbers=(([1], [0]), ([], [])))
coo_todense[no_vmap]: (COO[x3])
coo_matvec[no_vmap,one_dtype]: (COO[x3], {y3|y2, transpose=True})
coo_matmat[no_vmap,one_dtype]: (COO[x3], {y32|y22, transpose=True})
csr_todense[no_vmap]: (CSR[x3])
csr_matvec[no_vmap,one_dtype]: (CSR[x3], {y3|y2, transpose=True})
csr_matmat[no_vmap,one_dtype]: (CSR[x3], {y32|y22, transpose=True})
linalg.spsolve[no_vmap]: (g3, np.int32([0, 0, 1]), np.int32([0, 1, 3]), y2)
"""
_SPARSE = re.sub(
    r"(B?C(?:OO|SR))\[(\w+)\]",
    lambda found: f"{_SPARSE_MODULE}.{_MATRICES[found[1]].format(found[2])}",
    _SPARSE,
)

# Each takes a function, and must not change what that gives.
_WRAPPERS = """
xla_metadata.xla_metadata_call: @({function}, label="on")(x3, y3)
overlap.program_order: @({function}, enforce={bool})(x3, y3)
compute_on.compute_on: @({function}, compute_type="device", out_memory_spaces=jax.memory.Space.Device)(x3, y3)
"""

_ANNOTATIONS = """
xla_metadata.set_xla_metadata: (x3, label="on")
checkify.check: jax.experimental.checkify.checkify(lambda one: (@(one.sum() < 1e9, "large"), one)[1])(x3)[1]
pallas.pallas_call[no_derivative]: @(lambda one, other, out: out.set(one[...] * other[...]),
  jax.ShapeDtypeStruct((3,), (x3 * y3).dtype), interpret=True)(x3, y3)
"""

_OTHERS = """
ad_checkpoint.checkpoint_name: (x3, "kept")
debug.print: (@("\\173\\175", x3), x3)[1]
debug.callback: (@(lambda _: None, x3), x3)[1]
debug.inspect_array_sharding: (@(x3, callback=lambda _: None), x3)[1]
custom_derivatives.linear_call[no_vmap]: (lax.mul, lax.mul, np.float16(3).astype(x3.dtype), x3)
ref.empty_ref[makes_refs]: jax.jit(lambda one: (lambda ref: (ref.set(one), ref[...])[1])(
  @(jax.typeof(one))))(x3)
new_ref[makes_refs]: @(x3)[...]
ref.get[makes_refs]: (jax.new_ref(x33), {i0|np.s_[:, i2]})
ref.swap[makes_refs]: (lambda ref: [@(ref, {i0|np.s_[:, j0]}, y3), ref[...]])(jax.new_ref(x33))
ref.addupdate[makes_refs]: (lambda ref: (@(ref, {i0|np.s_[:, j0]}, y3), ref[...])[1])(jax.new_ref(x33))
"""

ROWS = [
    *table(_SPARSE_MODULE, Takes.INEXACT, _SPARSE, only_moves=True),
    *table("jax.experimental", Takes.FLOAT, _WRAPPERS + _ANNOTATIONS, only_moves=True),
    *table("jax", Takes.FLOAT, _OTHERS, only_moves=True),
]
