"""A user's hijax type, a box around one array of floats, in which a construct's values may travel.

`box_type` is pasted into the programs that have it.
"""

from typing import Any

BOXES = "jax.experimental.hijax.MappingSpec"


def box_type(primitive: Any) -> Any:
    """Gives what boxes the floats of a pytree, what unboxes them, and the `vmap` axis of a box."""
    from dataclasses import make_dataclass

    import jax
    from jax.experimental import hijax

    Box = make_dataclass("Box", ["array"], frozen=True)
    Along = make_dataclass("Along", ["axis"], bases=(hijax.MappingSpec,), frozen=True)

    class BoxType(make_dataclass("Fields", ["array"], frozen=True), hijax.HiType):  # type: ignore[misc]
        def lo_ty(self) -> Any:
            return [self.array]

        def lower_val(self, box: Any) -> Any:
            return [box.array]

        def raise_val(self, array: Any) -> Any:
            return Box(array)

        def to_tangent_aval(self) -> Any:
            return self

        def normalize(self) -> Any:
            """Arrays that are not sharded match whatever their meshes are, and so must their boxes."""
            spec = self.array.sharding.spec
            is_sharded = any(getattr(spec, "partitions", spec))
            return self if is_sharded else BoxType(jax.core.ShapedArray(self.array.shape, self.array.dtype))

        def vspace_zero(self) -> Any:
            return boxed(jax.numpy.zeros(self.array.shape, self.array.dtype))

        def vspace_add(self, x: Any, y: Any) -> Any:
            return boxed(unboxed(x) + unboxed(y))

        def dec_rank(self, size: int, along: Any) -> Any:
            shape = self.array.shape
            return (
                BoxType(self.array.update(shape=shape[: along.axis] + shape[along.axis + 1 :]))
                if along
                else self
            )

        def inc_rank(self, size: int, along: Any) -> Any:
            shape = self.array.shape
            return (
                BoxType(self.array.update(shape=(*shape[: along.axis], size, *shape[along.axis :])))
                if along
                else self
            )

        def leading_axis_spec(self) -> Any:
            return Along(0)

        def str_short(self, *_: Any, **__: Any) -> str:
            return f"Box[{self.array.str_short()}]"

    class Convert(primitive):  # type: ignore[misc]
        def __init__(self, type: Any) -> None:
            self.opens = isinstance(type, BoxType)
            self.in_avals, self.out_aval = (type,), type.array if self.opens else BoxType(type)
            self.params = {"type": type}
            super().__init__()

        def expand(self, x: Any) -> Any:
            return x.array if self.opens else Box(x)

        def jvp(self, primals: Any, tangents: Any) -> Any:
            return convert(*primals), convert(*tangents)

        def lin(self, nonzero: Any, x: Any) -> Any:
            return convert(x), None

        def linearized(self, _: None, tangent: Any) -> Any:
            return convert(tangent)

        vjp_fwd = lin

        def vjp_bwd_retval(self, _: None, cotangent: Any) -> Any:
            return (convert(cotangent),)

        def transpose(self, cotangent: Any, total: Any) -> None:
            total.accum(convert(cotangent))

        def batch(self, axis: Any, args: Any, dims: Any) -> Any:
            [dim] = dims
            return convert(*args), None if dim is None else dim.axis if self.opens else Along(dim)

    def convert(x: Any) -> Any:
        x = hijax.instantiate_zeros(x)
        if not isinstance(jax.typeof(x), BoxType):
            x = jax.lax.convert_element_type(x, jax.numpy.result_type(x))  # a weak type would be another box
        return Convert(jax.typeof(x))(x)

    def is_inexact(x: Any) -> Any:
        return jax.numpy.issubdtype(jax.numpy.result_type(x), jax.numpy.inexact)

    def boxed(tree: Any) -> Any:
        return jax.tree.map(lambda x: convert(x) if is_inexact(x) else x, tree)

    def unboxed(tree: Any) -> Any:
        return jax.tree.map(lambda x: convert(x) if isinstance(jax.typeof(x), BoxType) else x, tree)

    hijax.register_hitype(Box, lambda box: BoxType(jax.typeof(box.array)))
    return boxed, unboxed, Along
