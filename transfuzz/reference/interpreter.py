"""Runs a function without compiling it: JAX lowers it, and jaxlib's StableHLO interpreter runs that."""

from __future__ import annotations

import contextlib
import re
from functools import lru_cache, reduce
from operator import mul
from typing import Any, Callable, Iterator, Sequence

import numpy as np

# The interpreter aborts the process on an op that it lacks, so these are named, and any other goes to XLA.
_KNOWN = set(
    """
    abs add and atan2 bitcast_convert broadcast_in_dim case cbrt ceil clamp compare complex concatenate
    constant convert convolution cosine divide dot_general dynamic_slice dynamic_update_slice exponential
    exponential_minus_one floor fma gather if imag iota is_finite log log_plus_one logistic maximum minimum
    multiply negate not optimization_barrier or pad power real reduce reduce_precision reduce_window
    remainder reshape return reverse round_nearest_afz round_nearest_even rsqrt scatter select
    select_and_scatter shift_left shift_right_arithmetic shift_right_logical sign sine slice sort sqrt
    subtract tan tanh transpose while xor
    """.split()  # noqa: SIM905
)
_NOT_ON_EMPTY_ARRAYS = {
    "convolution",
    "dot_general",
    "reduce_window",
    "scatter",
    "select_and_scatter",
    "sort",
}
_OP = re.compile(r"""(?:= |^ *)"?(\w+)\.(\w+)""", re.MULTILINE)
_SHAPE = re.compile(r"tensor<((?:\d+x)+)")
_SHARDING = re.compile(r"sdy\.(sharding_constraint|reshard)|@Sharding\b")
_FOR_XLA = re.compile(r"sdy\.manual_computation|unreduced=")  # what they mean is the partitioner's to say
_MAIN = re.compile(r"@main\((.*)")
_EXPAND = "builtin.module(func.func(chlo-legalize-to-stablehlo,shape-legalize-to-stablehlo))"
LARGEST = 200  # elements of one array; it takes them one by one, and XLA soon catches up
_HOT = 150  # calls of a primitive, which cost about as much as compiling it


@lru_cache(maxsize=None)
def exists() -> bool:
    try:
        from jaxlib.mlir.dialects.stablehlo import eval_module, register_stablehlo_passes  # noqa: F401
    except ImportError:
        return False
    return True


class Interpreted:
    """A function of arrays of these types, from NumPy's to a list of NumPy's. XLA runs what it has to."""

    def __init__(self, f: Callable[..., Sequence[Any]], types: Sequence[Any] = ()) -> None:
        import jax
        import jax.numpy as jnp

        self.results: list[Any] = []  # the type of each

        def on_parts(*parts: Any) -> list[Any]:
            remaining = iter(parts)
            self.results[:] = map(
                jnp.asarray, f(*(_whole(remaining, x.dtype, jax.lax.complex) for x in types))
            )
            found = [part for each in self.results for part in _parts(each)]
            self.results[:] = map(_type_of, self.results)
            return found

        samples = [part for each in types for part in _parts(np.zeros(each.shape, each.dtype))]
        self._lowered = jax.jit(on_parts, keep_unused=True).lower(*samples)
        self._module = _prepared(self._lowered.compiler_ir(), len(samples))
        self._compiled: Any = None
        self._calls = 0

    def __call__(self, *arrays: Any) -> list[Any]:
        parts = [np.asarray(part, order="C") for each in arrays for part in _parts(each)]
        self._calls += 1
        if self._module is None or self._calls > _HOT:
            self._compiled = self._compiled or self._lowered.compile()
            found = map(np.asarray, self._compiled(*parts))
        else:
            found = map(np.asarray, _evaluate(self._module, parts))
        return [_whole(found, each.dtype, _complex) for each in self.results]


@contextlib.contextmanager
def interpreted_primitives() -> Iterator[None]:
    """Takes the place of XLA for the single primitives that JAX would compile one by one.

    Under `disable_jit` a program meets dozens that are new in some shape or dtype, and XLA takes five times
    as long to compile one as JAX takes to lower it. This replaces a private function of JAX's, so its result
    is only a reason to skip the real execution. It does nothing on a JAX that lacks what it takes.
    """
    import jax

    dispatch: Any = getattr(jax._src, "dispatch", None)
    jitted = getattr(dispatch, "xla_primitive_callable", None)
    if jitted is None or not exists():
        yield
        return

    def stand_in(primitive: Any, **params: Any) -> Callable[..., Any]:
        f = jitted(primitive, **params)
        return lambda *args: _eagerly(f, primitive.multiple_results, tuple(map(_type_of, args)))(*args)

    dispatch.xla_primitive_callable = stand_in
    try:
        yield
    finally:
        dispatch.xla_primitive_callable = jitted


@lru_cache(maxsize=4096)
def _eagerly(f: Callable[..., Any], multiple_results: bool, types: tuple[Any, ...]) -> Callable[..., Any]:
    import jax

    if not all(map(is_plain, types)):
        return f
    traced = f.trace(*types).jaxpr  # type: ignore[attr-defined]
    # There is no public way to make a weakly typed array of a result.
    if traced.effects or not all(is_plain(out) and not out.weak_type for out in traced.out_avals):
        return f
    with jax.disable_jit(False):
        interpreted = Interpreted(
            lambda *args: jax.core.eval_jaxpr(traced.jaxpr, traced.consts, *args), types
        )

    def run(*args: Any) -> Any:
        outs = interpreted(*(np.asarray(arg, each.dtype) for arg, each in zip(args, types)))
        return list(map(jax.device_put, outs)) if multiple_results else jax.device_put(outs[0])

    return run


def is_plain(aval: Any, largest: int = LARGEST) -> bool:
    """Whether it is a small array of a dtype that NumPy has too, and on no mesh."""
    is_numpy = isinstance(getattr(aval, "dtype", None), np.dtype) and type(aval).__name__ == "ShapedArray"
    mesh = getattr(getattr(aval, "sharding", None), "mesh", None)
    return is_numpy and aval.dtype.itemsize > 0 < aval.size <= largest and getattr(mesh, "empty", True)


def _type_of(array: Any) -> Any:
    import jax

    return (getattr(jax, "typeof", None) or jax.core.get_aval)(array)


def _parts(array: Any) -> list[Any]:
    """Arrays of the few dtypes that can be passed to the interpreter, and read from it."""
    if array.dtype.kind == "c":
        return [array.real, array.imag]
    if array.dtype.itemsize < 4:
        return [array.astype("float32")]
    return [array.view(f"i{array.dtype.itemsize}") if array.dtype.kind == "u" else array]


def _whole(parts: Iterator[Any], dtype: Any, join: Callable[[Any, Any], Any]) -> Any:
    array = join(next(parts), next(parts)) if dtype.kind == "c" else next(parts)
    if dtype.kind == "u" and dtype.itemsize >= 4:
        return array.view(dtype)
    return array if array.dtype == dtype else array.astype(dtype)


def _complex(real: Any, imaginary: Any) -> Any:
    """Multiplying by 1j would turn an infinity into a NaN."""
    array = np.array(real, np.result_type(real, 1j))
    array.imag = imaginary
    return array


def _prepared(module: Any, arguments: int) -> Any | None:
    """The module in a form that `_evaluate` takes. None if it has none, or takes other arguments."""
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo

    text = module.operation.get_asm(large_elements_limit=8)
    sizes = [reduce(mul, map(int, shape.split("x")[:-1])) for shape in set(_SHAPE.findall(text))]
    if _MAIN.findall(text)[0].count("%arg") != arguments or any(size > LARGEST for size in sizes):
        return None
    if _SHARDING.search(text) and not _FOR_XLA.search(text):
        module = _unsharded(module)
        text = module.operation.get_asm(large_elements_limit=8)
    if "chlo." in text:
        with module.context, ir.Location.unknown():
            stablehlo.register_stablehlo_passes()
            module = ir.Module.parse(str(module))
            passmanager.PassManager.parse(_EXPAND).run(module.operation)
        text = module.operation.get_asm(large_elements_limit=8)
    known = _KNOWN if all(sizes) else _KNOWN - _NOT_ON_EMPTY_ARRAYS
    ops = {op for dialect, op in _OP.findall(text) if dialect != "func" and (dialect, op) != ("sdy", "mesh")}
    return module if ops <= known else None


def _unsharded(module: Any) -> Any:
    """A copy without the ops that only say where a value is to be."""
    from jaxlib.mlir import ir

    def strip(parent: Any) -> None:
        for op in [op for region in parent.regions for block in region for op in block]:
            target = op.attributes["call_target_name"].value if "call_target_name" in op.attributes else ""
            if op.operation.name in ("sdy.sharding_constraint", "sdy.reshard") or target == "Sharding":
                op.results[0].replace_all_uses_with(op.operands[0])
                op.operation.erase()
            else:
                strip(op)

    with module.context, ir.Location.unknown():
        copy = ir.Module.parse(str(module))
        strip(copy.operation)
    return copy


def _evaluate(module: Any, arguments: Sequence[Any]) -> list[Any]:
    """From NumPy arrays to NumPy arrays, of integers and floats of 32 or 64 bits."""
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

    with module.context, ir.Location.unknown():
        results = stablehlo.eval_module(module, [ir.DenseElementsAttr.get(each) for each in arguments])
        return [np.array(result) for result in results]
