"""`jax.vmap`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

from transfuzz.constructs.collectives import (
    AXIS,
    BATCH,
    COLLECTIVES,
    Collective,
    in_step,
    in_step_for,
    meanings,
)
from transfuzz.constructs.row_by_row import row_specs, stack_rows, take_row, takes_rows_of_refs
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function
from transfuzz.program import walk
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.known import Known, Values
from transfuzz.program.mesh import MeshContext, Names, Spec
from transfuzz.program.names import Arg, Output, Packing, Use
from transfuzz.program.nodes import option
from transfuzz.program.render.statements import arg_values, function, names, params, results
from transfuzz.program.syntax import Program, Statement, Written
from transfuzz.program.text.expressions import call, pack, pack_arguments, quoted
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Axis, Nest, Refused, TraceKind, Value
from transfuzz.program.types import require
from transfuzz.refusals import Refusal
from transfuzz.trees import tree_leaves, tree_map

AXIS_NAME = "jax.vmap(axis_size)"  # by then, it had the common collectives
ALL_UNDER_VMAP = "jax.lax.axis_size"  # and by then, all
SPMD = "jax.vmap(spmd_axis_name)"
# A sequential batching rule is a `scan` over the mapped axis.
_SHARDED_ROWS = Refusal("0th dimension of all xs should be replicated", ("loops.py",), ">=0.4.36")


@dataclass(frozen=True)
class Mapped(Arg):
    axis: int | None = option(0, required=True)


@dataclass(frozen=True)
class Stacked(Output):
    axis: int | None = option(0, required=True)


@dataclass(frozen=True, kw_only=True)
class Vmap(Construct):
    keyword = "vmap"

    args: tuple[Mapped, ...]
    outputs: tuple[Stacked, ...] = ()
    named: bool = option(False)
    over: Names = option((), trait="vmap over a sharded axis")  # of the mesh; explicit, or else by `spmd`
    spmd: bool = option(False, trait="spmd_axis_name")

    may_use = AXIS_NAME, ALL_UNDER_VMAP, SPMD
    on_mesh = transposable = in_step = in_python_loops = keeps_zeros_symbolic = True
    takes_ref_arguments = goes_by_rows = may_be_boxed = takes_keys = keeps_weak_types = True
    without = "with a Python loop for vmap"
    more_traits: ClassVar[tuple[str, ...]] = COLLECTIVES

    def enter(self, known: Known, nest: Nest) -> Nest:
        return self.enter_within(nest, known, nest, has_name=self.named)

    def enter_within(self, around: Nest, known: Known, nest: Nest, *, has_name: bool) -> Nest:
        """`around` is `nest`, with what else the construct opens before it maps."""
        inner = around.push(TraceKind.BATCHING, named=has_name)
        for arg in self.args:
            known.bind([arg], (around if arg.axis is None else inner).since(nest), arg.axis)
        require(not has_name or not any(trace.named for trace in nest.traces), "only one axis has a name")
        size = self.size(known)
        require(size or not self.named, "an axis with a name is not empty")
        require(size or not any(x.is_ref for x in known.passed(self.args)), "a ref has no rows")
        rows = (
            () if nest.of_kind(TraceKind.BATCHING) else (x.param.id for x in self.args if x.axis is not None)
        )
        inner = replace(inner, rows=frozenset(rows))
        require(self.over or not self.spmd, "it names no mesh axis")
        if self.over:
            context = nest.context
            context.allow(Spec((self.over,)), context.free if self.spmd else context.explicit)
            require(len({name in context.explicit for name in self.over}) == 1, "the axes are of two types")
            require(size % context.mesh.devices(self.over) == 0, "the shards are uneven")
            inner = replace(inner, mesh=replace(context, mapped=context.mapped + self.over))
        return replace(inner, axes=(Axis(BATCH, size, inner.traces[-1]),)) if self.named else inner

    def size(self, known: Known) -> int:
        sizes = {known.type(arg.value).shape[arg.axis] for arg in self.args if arg.axis is not None}
        require(len(sizes) == 1, "a vmap maps axes of one size")
        return sizes.pop()

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        size, found = self.size(known), []
        for out in self.outputs:
            value = known[out.value]
            if out.axis is None:
                require(inner.traces[-1] not in value.owners, "a batched output needs an axis")
            else:
                value = replace(value, type=value.type.with_axis(out.axis, size))
            found.append((out.name, value))
        return found

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        if not nest.mesh:
            return
        over, spec = tuple(x for x in self.over if x in nest.mesh.explicit), known.placed.spec
        mapped = [(spec(arg.value), arg.axis) for arg in self.args if arg.axis is not None]
        if any(each is None or each.at(axis) != over for each, axis in mapped):
            raise Refused("the mapped axes may be sharded differently")
        if over and any(goes_row_by_row(node) for node in walk.find(Statement, self)):
            known.refusals.add(_SHARDED_ROWS)
        shared = [*(arg.value for arg in self.args if arg.axis is None), *map(Use, walk.captured(self))]
        if over and any(each is None or {*each.axes} & {*over} for each in map(spec, shared)):
            raise Refused("a mesh axis that is mapped over may shard something else")

    def param_specs(self, known: Known) -> Mapping[int, Spec | None]:
        return row_specs(known, ((arg, arg.axis) for arg in self.args if arg.axis is not None))

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        over, found = tuple(name for name in self.over if name in context.explicit), {}
        for out in self.outputs:
            spec, value = known.placed.spec(out.value), known[out.value]
            if out.axis is not None:  # a constant that has no mesh is broadcast without one
                is_sure = not over or any(
                    t.kind is TraceKind.BATCHING for t in value.owners - known[out.name].owners
                )
                spec = spec.with_dim(out.axis, over) if spec and is_sure else None
            found[out.name.id] = spec
        return found

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return not nest.mesh

    def may_write_argument(self, known: Known, arg: Arg) -> bool:
        """Each example has its own part of it. The Python loops start again at each collective."""
        return isinstance(arg, Mapped) and arg.axis is not None and not self.named

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return not self.named and all(x.type.size for x in known.passed(self.args))

    def keeps_varying_types(self, known: Known) -> bool:
        return True

    def write(self, w: Writer) -> Written:
        f = function(
            w, self, "each", params(self, self.args), results(self, self.outputs), boxes_result=False
        )
        options: dict[str, Any] = {}
        if self.named and w.replaces(self.keyword):
            w.stand_in(in_step)
            options["together"] = in_step.__name__
        elif self.named:
            options["axis_name"] = AXIS
        if self.spmd and w.mesh:
            options["spmd_axis_name"] = pack(Packing.PLAIN, quoted(self.over))
        is_boxed = w.boxes(self)

        def axis(end: Mapped) -> object:
            is_box = is_boxed and end.axis is not None and w.type(end.value).is_inexact
            return call("Along", end.axis) if is_box else end.axis

        if is_boxed or any(arg.axis != 0 for arg in self.args):
            options["in_axes"] = pack_arguments(self.takes, list(map(axis, self.args)))
        if any(out.axis != 0 for out in self.outputs):  # these are no boxes, which JAX could not broadcast
            options["out_axes"] = pack(self.returns, [out.axis for out in self.outputs])
        if is_boxed:
            options["axis_size"] = next(
                w.type(x.value).shape[x.axis] for x in self.args if x.axis is not None
            )
        return names(self, self.outputs), call(self.mapped(w, f, options), *arg_values(w, self, self.args))

    def mapped(self, w: Writer, f: str, options: dict[str, Any]) -> str:
        return w.callee(self, "jax.vmap" if w.for_model else f"jax.{self.keyword}", loop_vmap, "jnp")(
            f, **options
        )

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        def vmap(f: Function, in_axes: Any = 0, out_axes: Any = 0, axis_name: str = "") -> Function:
            def together(run: Function, size: int) -> list[Any]:
                return in_step_for(jnp)(run, size, {axis_name: size})

            return loop_vmap(jnp, f, in_axes, out_axes, together=axis_name and together)

        return {"jax.vmap": vmap, **meanings(jnp)}

    def can_be_replaced(self, program: Program, values: Values) -> bool:
        """Its examples wait for one another only if nothing else traces them."""
        return not (program.mesh or any(walk.find(Collective, program)) or takes_rows_of_refs(self))


def loop_vmap(
    jnp: Any,
    f: Function,
    in_axes: Any = 0,
    out_axes: Any = 0,
    axis_size: int = 0,
    together: Any = None,
    **_: Any,
) -> Function:
    def spread(axes: Any, tree: Any) -> Any:
        return axes if isinstance(axes, (tuple, list, dict, partial)) else tree_map(lambda _: axes, tree)

    def looped(*args: Any) -> Any:
        axes = spread(in_axes, args)
        sizes = tree_leaves(tree_map(lambda x, axis: None if axis is None else x.shape[axis], args, axes))
        size = sizes[0] if sizes else axis_size

        def run(i: int) -> Any:
            return f(*tree_map(lambda x, axis: take_row(jnp, x, axis, i), args, axes))

        def stack(first: Any, axis: int | None, *rest: Any) -> Any:
            return first if axis is None else stack_rows(jnp, [first, *rest], axis, size)

        outs = together(run, size) if together else [run(i) for i in range(size or 1)]
        return tree_map(stack, outs[0], spread(out_axes, outs[0]), *outs[1:])

    return looped


def goes_row_by_row(node: Statement) -> bool:
    return node.op_name == "pure_callback" or getattr(node, "sequential", False)
