"""A user's primitive, through `jax.experimental.hijax`. `program/boxes.py` has a user's type."""

from dataclasses import dataclass
from typing import Any

from transfuzz.constructs.call import StagedCall, no_jit
from transfuzz.constructs.jit import Jit
from transfuzz.constructs.sealed import rederived
from transfuzz.model.autodiff import Function
from transfuzz.program import walk
from transfuzz.program.boxes import BOXES
from transfuzz.program.known import Known
from transfuzz.program.names import Packing
from transfuzz.program.old_names import HI_PRIMITIVE
from transfuzz.program.text.expressions import call
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Limitation, Nest, Value
from transfuzz.program.types import require


@dataclass(frozen=True, kw_only=True)
class HiPrimitive(StagedCall):
    """It expands to its body, and each of its rules transforms that."""

    keyword = "hi_primitive"

    area, needs, may_use = "hijax", (HI_PRIMITIVE,), (BOXES,)
    plainer, without = Jit, "without the hijax primitive"
    opens_area = in_python_loops = maps_unseen = True

    def enter(self, known: Known, nest: Nest) -> Nest:
        inner = rederived(nest, known.passed(self.args))
        owners = nest.owners(known.passed(self.args))  # its batching rule maps all that any `vmap` does
        known.bind(self.args, [*inner.since(nest), *(t for t in owners if not t.differentiates)])
        return inner

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        ends = [known.type(use) for use in (*(x.value for x in self.args), *walk.results(self))]
        require(self.args and all(type.is_inexact for type in ends), "its rules are for floats")
        require(self.takes is self.returns is Packing.PLAIN, "its rules are for bare arrays")
        if any(value.owners for value in closure):
            raise Limitation("a primitive closes over a tracer")

    def write_call(self, w: Writer, f: str, arguments: list[Any]) -> str:
        if w.replaces(self.keyword):
            return call(w.stand_in(no_jit)(f), *arguments)
        return call(w.stand_in(as_primitive)(f, w.spelling(HI_PRIMITIVE)), *arguments)


def as_primitive(f: Function, base: Any) -> Function:
    import jax
    from jax.experimental import hijax

    def dense(tree: Any) -> Any:
        return jax.tree.map(hijax.instantiate_zeros, tree, is_leaf=lambda x: isinstance(x, hijax.Zero))

    class Primitive(base):  # type: ignore[misc]
        def __init__(self, *args: Any) -> None:
            traced, shapes = jax.make_jaxpr(f, return_shape=True)(*args)
            self.in_avals = tuple(map(jax.typeof, args))
            self.out_aval = jax.tree.structure(shapes).unflatten(traced.out_avals)
            self.params = {"f": f}
            super().__init__()

        def expand(self, *args: Any) -> Any:
            return jax.tree.map(jax.numpy.asarray, f(*args))

        def jvp(self, primals: Any, tangents: Any) -> Any:
            return self(*primals), self.linearized(primals, *tangents)

        def lin(self, nonzero: Any, *primals: Any) -> Any:
            return self(*primals), primals

        def linearized(self, primals: Any, *tangents: Any) -> Any:
            return jax.jvp(f, tuple(primals), dense(tangents))[1]

        vjp_fwd = lin

        def vjp_bwd_retval(self, primals: Any, cotangent: Any) -> Any:
            return jax.vjp(f, *primals)[1](dense(cotangent))

        def batch_dim_rule(self, axis: Any, dims: Any) -> Any:
            return jax.tree.map(lambda _: 0, self.out_aval)

        def batch(self, axis: Any, args: Any, dims: Any) -> Any:
            if all(dim is None for dim in dims):  # JAX asks all the same
                return self(*args), jax.tree.map(lambda _: None, self.out_aval)
            if hasattr(base, "batch_dim_rule"):
                return super().batch(axis, args, dims)
            mapped = jax.vmap(f, tuple(dims), axis_size=axis.size)
            return as_primitive(mapped, base)(*args), self.batch_dim_rule(axis, dims)

    def run(*args: Any) -> Any:
        arrays = [jax.numpy.asarray(x) for x in args]
        return Primitive(*arrays)(*arrays)

    return run
