"""A Pallas kernel in interpret mode, whose grid goes over the rows that a `vmap` would."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transfuzz.constructs.custom_rules.closures import custom_vjp_may_take
from transfuzz.constructs.sealed import accept_sealed, rederived
from transfuzz.constructs.vmap import Vmap
from transfuzz.model.autodiff import Function
from transfuzz.program import walk
from transfuzz.program.construct import Construct, holds_refs
from transfuzz.program.known import Known
from transfuzz.program.names import Packing
from transfuzz.program.nodes import option
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value
from transfuzz.program.types import DType, require

RULES = None, "custom_jvp", "custom_vjp"


@dataclass(frozen=True, kw_only=True)
class PallasCall(Vmap):
    keyword = "pallas_call"

    rule: str | None = option(None, trait="kernel with a custom rule")  # which differentiates a `vmap`

    area, needs, plainer = "pallas", ("jax.experimental.pallas.pallas_call", "jax.export.export"), Vmap
    without, more_traits = "with a Python loop for the kernel", ()
    opens_area = becomes_scan = True
    keeps_weak_types = False  # its outputs have the types that it declares
    on_mesh = transposable = in_step = keeps_zeros_symbolic = takes_ref_arguments = may_be_boxed = False

    def enter(self, known: Known, nest: Nest) -> Nest:
        require(not self.named and self.takes is self.returns is Packing.PLAIN, "it has no options")
        return self.enter_within(rederived(nest, known.passed(self.args)), known, nest, has_name=False)

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        types = [known.type(use) for use in (*(x.value for x in self.args), *walk.results(self))]
        require(all(type.size and type.dtype is DType.FLOAT for type in types), "it takes and gives floats")
        require(self.rule in RULES and all(out.axis is not None for out in self.outputs), "no such kernel")
        accept_sealed(self, nest, closure)
        if any(inner.area == "hijax" for inner in walk.find(Construct, self)):
            raise Refused(
                "a kernel holds no array constants, and a primitive may bring some as it is expanded"
            )
        if holds_refs(self) or any(inner.area != "core" for inner in walk.find(Vmap, self)):
            raise Refused("a kernel has only the refs that it is given")
        if not rule_will_do(self.rule, nest, inputs):
            raise Refused("its rule does not give this derivative")

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return False

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return False

    def mapped(self, w: Writer, f: str, options: dict[str, Any]) -> str:
        if w.for_model or w.replaces(self.keyword):
            return super().mapped(w, f, options)
        axes = tuple(arg.axis for arg in self.args), tuple(out.axis for out in self.outputs)
        helper = {"custom_jvp": kernel_with_jvp, "custom_vjp": kernel_with_vjp}.get(self.rule or "", kernel)
        return w.stand_in(helper)(f, *axes)


def rule_will_do(rule: str | None, nest: Nest, args: Sequence[Value]) -> bool:
    """A kernel has forward mode by itself."""
    if rule == "custom_vjp":
        return custom_vjp_may_take(nest, args, calls_itself=True)
    return rule == "custom_jvp" or not (nest.may_split(args) or nest.of_kind(TraceKind.SOLVING))


def kernel(f: Function, in_axes: Sequence[int | None], out_axes: Sequence[int]) -> Function:
    """A kernel may hold no array constants, so those of `f` become further inputs."""
    import jax
    from jax.experimental import pallas

    def block(shape: Sequence[int], axis: int | None) -> Any:
        sizes = tuple(None if dim == axis else size for dim, size in enumerate(shape))
        return pallas.BlockSpec(sizes, lambda i: tuple(i if size is None else 0 for size in sizes))

    def run(*args: Any) -> Any:
        arrays = [jax.numpy.asarray(x) for x in args]
        [size] = {x.shape[axis] for x, axis in zip(arrays, in_axes, strict=True) if axis is not None}
        rows = [x if axis is None else x.take(0, axis) for x, axis in zip(arrays, in_axes, strict=True)]
        traced, shapes = jax.make_jaxpr(f, return_shape=True)(*rows)
        consts = list(map(jax.numpy.asarray, traced.consts))
        inputs = [
            *(x if x.size else jax.numpy.zeros((), x.dtype) for x in consts),
            *arrays,
        ]  # no block is empty
        count = len(consts)
        outs = [
            jax.ShapeDtypeStruct((*x.shape[:axis], size, *x.shape[axis:]), x.dtype)
            for x, axis in zip(jax.tree_util.tree_leaves(shapes), out_axes, strict=True)
        ]

        def body(*refs: Any) -> None:
            values = [ref[...] for ref in refs[: len(inputs)]]
            held = [jax.numpy.broadcast_to(x, y.shape) for x, y in zip(values, consts, strict=False)]
            results = jax.core.eval_jaxpr(traced.jaxpr, held, *values[count:])
            for ref, result in zip(refs[len(inputs) :], results, strict=True):
                ref[...] = result

        in_specs = [block(x.shape, axis) for x, axis in zip(inputs, [*[None] * count, *in_axes], strict=True)]
        out_specs = [block(x.shape, axis) for x, axis in zip(outs, out_axes, strict=True)]
        call = pallas.pallas_call(
            body, outs, grid=size, in_specs=in_specs, out_specs=out_specs, interpret=True
        )
        return jax.tree_util.tree_structure(shapes).unflatten(call(*inputs))

    return run


def _as_vmap(f: Function, in_axes: Sequence[int | None], out_axes: Sequence[int]) -> Any:
    import jax

    return jax.vmap(f, in_axes, out_axes if len(out_axes) > 1 else out_axes[0])


def kernel_with_jvp(f: Function, *axes: Any) -> Any:
    import jax

    custom: Any = jax.custom_jvp(kernel(f, *axes))
    custom.defjvp(lambda xs, tangents: (custom(*xs), jax.jvp(_as_vmap(f, *axes), xs, tangents)[1]))
    return custom


def kernel_with_vjp(f: Function, *axes: Any) -> Any:
    import jax

    custom: Any = jax.custom_vjp(kernel(f, *axes))
    custom.defvjp(lambda *xs: (custom(*xs), xs), lambda xs, ct: jax.vjp(_as_vmap(f, *axes), *xs)[1](ct))
    return custom
