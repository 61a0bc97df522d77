"""The public functions that have no row, and why."""

MODULES = {
    "jnp": "jax.numpy",
    "jnp.linalg": "jax.numpy.linalg",
    "jnp.fft": "jax.numpy.fft",
    "lax": "jax.lax",
    "lax.linalg": "jax.lax.linalg",
    **{f"jax.{name}": f"jax.{name}" for name in ("nn", "random", "image", "ops")},
    **{
        f"jax.scipy.{name}": f"jax.scipy.{name}"
        for name in ("special", "linalg", "signal", "stats", "ndimage", "sparse.linalg", "fft", "integrate")
    },
}

NO_ARRAY_FUNCTION = "it takes no array, or gives none"

_REASONS = {
    NO_ARRAY_FUNCTION: {
        "jnp": """array_repr array_str bartlett blackman broadcast_shapes can_cast diag_indices einsum_path
            empty eye frombuffer fromfile fromiter fromstring get_printoptions hamming hanning identity
            indices iscomplexobj isdtype isrealobj isscalar issubdtype iterable kaiser load mask_indices ndim
            ones printoptions promote_types result_type save savez set_printoptions shape size tri
            tril_indices triu_indices zeros""",
        "lax": """after_all broadcast_shapes broadcasted_iota conv_dimension_numbers conv_general_permutations
            conv_general_shape_tuple conv_shape_tuple conv_transpose_shape_tuple create_token dtype
            empty iota padtype_to_pads reduce_window_shape_tuple shape_as_value DotDimensionNumbers""",
        "jax.nn": "get_scaled_dot_general_config",
        "jax.random": "key_dtype key_impl",
        "jax.scipy.special": "bernoulli",
        "jax.scipy.linalg": "dft hadamard helmert hilbert invhilbert invpascal pascal",
    },
    "it reads only the shape of its array": {
        "jnp": "diag_indices_from empty_like tril_indices_from triu_indices_from"
    },
    "it takes no tracer": {"jnp": "arange from_dlpack trim_zeros"},
    "it needs a mesh, so only generated programs call it": {"lax": "pcast with_sharding_constraint"},
    "it is for the kernels and number formats of accelerators": {
        "lax": "dot_general_ext nd_loop psum_scatter_start ragged_all_to_all",
        "jax.nn": "scaled_dot_general scaled_matmul",
    },
    "its result differs from call to call": {"lax": "rng_uniform"},
    "JAX documents that `vmap` changes its result": {"lax": "rng_bit_generator"},
}

LEFT_OUT = {
    f"{module}.{name}": reason
    for reason, modules in _REASONS.items()
    for module, names in modules.items()
    for name in names.split()
}

# Rules in these files are for accelerators.
BACK_ENDS = "/mosaic", "/cudnn/", "/triton/", "tpu_custom_call"
