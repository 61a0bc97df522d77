"""`jax.shard_map`, and the casts that `check_vma` asks for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from transfuzz.constructs.collectives import in_step, in_step_for, joined, part, places
from transfuzz.constructs.devices import EAGER_REF
from transfuzz.constructs.sharding import has_no_mesh
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function
from transfuzz.program import walk
from transfuzz.program.construct import Construct, Outputs, holds_refs
from transfuzz.program.known import Known, Values
from transfuzz.program.mesh import REPLICATED, MeshContext, Names, Spec
from transfuzz.program.names import Arg, Def, Output, Use
from transfuzz.program.nodes import option
from transfuzz.program.old_names import PCAST, SHARD_MAP
from transfuzz.program.render.statements import arg_values, function, names, params, results
from transfuzz.program.syntax import Program, Statement, Written
from transfuzz.program.text.expressions import call, pack, pack_arguments, quoted
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Axis, Limitation, Nest, Refused, TraceKind, Value, array
from transfuzz.program.types import require
from transfuzz.refusals import KNOWN_GAP, Refusal
from transfuzz.trees import tree_map

PARTLY_MANUAL = "jax.shard_map(axis_names)"
_PARTLY_MANUAL_CALLBACK = Refusal("when all mesh axes are partitioned manually", ("callback.py",), "")
_PARTLY_MANUAL_REDUCED = Refusal(
    "^NotImplementedError: .*unreduced/reduced .*(in full manual mode|when all mesh axes are manual)",
    ("shard_map.py", "utils.py"),
    reason=KNOWN_GAP,
)


@dataclass(frozen=True)
class Split(Arg):
    spec: Spec = option(REPLICATED)


@dataclass(frozen=True)
class Assembled(Output):
    spec: Spec = option(REPLICATED)


@dataclass(frozen=True, kw_only=True)
class BlockMap(Construct):
    keyword = "shard_map"

    axes: Names  # those that its specs and collectives may name
    args: tuple[Split, ...]
    outputs: tuple[Assembled, ...] = ()
    partly: bool = option(False, trait="partly manual")  # the other axes stay as they are
    check_vma: bool = option(True)

    needs, may_use, area = (SHARD_MAP,), (PARTLY_MANUAL, PCAST), "shard_map"
    on_mesh = opens_area = in_python_loops = only_stages = True

    def enter(self, known: Known, nest: Nest) -> Nest:
        context, inner = nest.context, nest.push(TraceKind.STAGING, on_devices=True)
        require(self.axes and self.axes == tuple(x for x in context.free if x in self.axes), "no such axes")
        require(not context.manual or self.check_vma == bool(context.varying), "all check, or none does")
        require(context.mesh.is_set or not context.manual, "only the mesh that is set has manual axes")
        traces = {}
        for name in self.axes:
            inner = inner.push(TraceKind.VARYING)
            traces[name] = inner.traces[-1]
        for arg in self.args:
            context.allow(arg.spec, self.axes)
            require(not arg.spec.unreduced and (self.check_vma or not arg.spec.reduced), "no such in_spec")
            known.bind([arg], [inner.since(nest)[0], *(traces[name] for name in arg.spec.sharding_axes)])
            value = known[arg.param]
            block = replace(value.type, shape=arg.spec.block(value.type.shape, context.mesh))
            known[arg.param] = replace(value, type=block)
        manual = self.axes if self.partly else tuple(context.mesh.sizes)
        within = replace(
            context,
            explicit=tuple(name for name in context.explicit if name not in manual),
            manual=(*context.manual, *manual),
            varying=(*context.varying, *self.axes) if self.check_vma else (),
        )
        axes = tuple(Axis(name, context.mesh.sizes[name], trace) for name, trace in traces.items())
        return replace(inner, mesh=within, axes=axes)

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        mesh, found = inner.context.mesh, []
        for out in self.outputs:
            value, named = known[out.value], out.spec.axes
            require(len({*named}) == len(named) and {*named} <= {*self.axes}, "no such mesh axis")
            require(len(out.spec.dims) <= len(value.type.shape), "a spec has more dimensions than its array")
            varying = {axis.name for axis in inner.axes if axis.trace in value.owners}
            require(varying <= {*out.spec.sharding_axes, *out.spec.unreduced}, "its devices may not agree")
            shape = tuple(n * mesh.devices(out.spec.at(dim)) for dim, n in enumerate(value.type.shape))
            found.append((out.name, array(replace(value.type, shape=shape))))
        return found

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        context, placed = nest.context, known.placed
        if any(placed.spec(arg.value) != arg.spec.over(context.explicit) for arg in self.args):
            raise Refused("an argument is not sharded as its spec says")
        if context.explicit and not all(map(has_no_mesh, closure)):
            raise Limitation("a closure keeps the axis types that it was made under")
        may_be_reduced = any(arg.spec.reduced for arg in self.args)
        for out in self.outputs:
            cast = next(
                (x for x in self.body.statements if isinstance(x, Vary) and x.name.id == out.value.id), None
            )
            require(
                not out.spec.reduced and out.spec.unreduced == (cast.unreduced if cast else ()), "no cast"
            )
            require({*out.spec.unreduced} <= {*context.explicit}, "only explicit axes are unreduced")
            if may_be_reduced and not cast:
                raise Refused("an output may be reduced, and its spec is not")
            if placed.spec(out.value) != REPLICATED:
                raise Refused("an output may be sharded over the other axes")
        needs_casts = not all(node.keeps_varying_types(known) for node in walk.find(Statement, self.body))
        if self.check_vma and SHARD_MAP in known.old and needs_casts:
            raise Refused("this JAX has no casts")

    def accept_in(self, program: Program, known: Known) -> None:
        pending = {x.name.id for x in self.body.statements if isinstance(x, Vary) and x.unreduced}
        require(pending.isdisjoint(use.id for use in walk.find(Use, self.body)), "a pending sum is an output")
        require(
            all(out.spec.unreduced for out in self.outputs if out.value.id in pending), "it is not summed"
        )
        if holds_refs(self):
            known.refusals.add(EAGER_REF)
        if self.partly:
            known.refusals.update((_PARTLY_MANUAL_CALLBACK, _PARTLY_MANUAL_REDUCED))

    def param_specs(self, known: Known) -> Mapping[int, Spec | None]:
        return {arg.param.id: REPLICATED for arg in self.args}

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {out.name.id: out.spec.over(context.explicit) for out in self.outputs}

    def write(self, w: Writer) -> Written:
        for_loops = w.mesh is None
        f = function(w, self, "each", params(self, self.args), results(self, self.outputs))

        def specs(ends: tuple[Split, ...] | tuple[Assembled, ...]) -> list[object]:
            return [repr((end.spec.dims, end.spec.unreduced)) if for_loops else end.spec for end in ends]

        options = {
            "in_specs": pack_arguments(self.takes, specs(self.args)),
            "out_specs": pack(self.returns, specs(self.outputs)),
        }
        if for_loops:
            axes = repr({name: size for name, size in w.mesh_sizes.items() if name in self.axes})
            mapped = w.callee(self, "jax.shard_map", loop_blocks, "jnp")(f, axes, **options)
        else:
            mapped = call(w.spelling(SHARD_MAP), f, **options, **dict(self._options(w)))
        return names(self, self.outputs), call(mapped, *arg_values(w, self, self.args))

    def _options(self, w: Writer) -> Iterator[tuple[str, object]]:
        is_old = w.spelling(SHARD_MAP) != SHARD_MAP
        if is_old or not (w.mesh and w.mesh.is_set):
            yield "mesh", "mesh"
        if self.partly:
            yield "axis_names", "{" + ", ".join(quoted(self.axes)) + "}"
        if not self.check_vma:
            yield "check_rep" if is_old else "check_vma", False

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"jax.shard_map": partial(loop_blocks, jnp, together=in_step_for(jnp))}

    def can_be_replaced(self, program: Program, values: Values) -> bool:
        return False


@dataclass(frozen=True)
class Vary(Statement):
    """Casts a value to one that varies over all manual axes, or is a pending sum over some of them."""

    name: Def
    operand: Use
    axes: Names
    unreduced: Names = option(())

    crosses_examples = is_gated = True

    def typecheck(self, known: Known, nest: Nest) -> None:
        require(self.axes and self.axes == nest.context.varying, "these are not the axes that types show")
        operand = known[self.operand]
        owners = nest.owners([operand]).union(nest.of_kind(TraceKind.VARYING))
        known[self.name] = Value(operand.type, owners, operand.surely)
        known.placed.varying[self.name.id] = () if self.unreduced else self.axes

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {self.name.id: known.placed.spec(self.operand)}

    def keeps_varying_types(self, known: Known) -> bool:
        return False

    def write(self, w: Writer) -> Written:
        if w.mesh is None:
            return self.name, w.show(self.operand)
        helper = vary if w.spelling(PCAST) == PCAST else pvary
        varied = w.stand_in(helper)(w.show(self.operand), *quoted(self.axes))
        return self.name, call(
            "lax.pcast", varied, quoted(self.unreduced), to='"unreduced"'
        ) if self.unreduced else varied


def vary(x: Any, *axes: str) -> Any:
    import jax

    type = jax.typeof(x)
    varying = type.mat.varying if hasattr(type, "mat") else type.vma
    reduced = type.mat.reduced if hasattr(type, "mat") else type.sharding.spec.reduced
    for name in sorted(axes, key=lambda name: name not in reduced):
        x = x if name in varying else jax.lax.pcast(x, name, to="varying")
    return x


def pvary(x: Any, *axes: str) -> Any:
    import jax

    return vars(jax.lax)["pvary"](x, tuple(name for name in axes if name not in jax.typeof(x).vma))


def loop_blocks(
    jnp: Any, f: Function, axes: dict[str, int], in_specs: Any, out_specs: Any, together: Function = in_step
) -> Function:
    mesh = places(axes)

    def block(place: dict[str, int], x: Any, spec: Any) -> Any:
        for dim, over in enumerate(spec[0]):
            for name in over:
                x = part(x, dim, place[name], axes[name])
        return x

    def assemble(first: Any, spec: Any, *rest: Any) -> Any:
        def whole(place: dict[str, int], steps: list[tuple[int | None, str]]) -> Any:
            if not steps:
                return (first, *rest)[mesh.index(place)]
            dim, name = steps[0]
            parts = [whole({**place, name: i}, steps[1:]) for i in range(axes[name])]
            return jnp.sum(jnp.stack(parts, 0), 0) if dim is None else joined(jnp, parts, dim)

        dims = [*enumerate(spec[0]), (None, spec[1])]
        return whole(mesh[0], [(dim, name) for dim, names in dims for name in names])

    def mapped(*args: Any) -> Any:
        outs = together(lambda i: f(*tree_map(partial(block, mesh[i]), args, in_specs)), len(mesh), axes)
        return tree_map(assemble, outs[0], out_specs, *outs[1:])

    return mapped
