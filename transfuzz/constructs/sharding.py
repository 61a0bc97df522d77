"""Explicit and automatic sharding. None of it changes a number."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from transfuzz.constructs.call import StagedCall
from transfuzz.constructs.jit import Jit
from transfuzz.program.known import Known
from transfuzz.program.mesh import REPLICATED, MeshContext, Names, Spec
from transfuzz.program.names import Output, Use
from transfuzz.program.old_names import AUTO_AXES, RESHARD
from transfuzz.program.syntax import Operation, Written
from transfuzz.program.text.expressions import call, pack, quoted
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Limitation, Nest, Refused, TraceKind, Value
from transfuzz.program.types import DType, Origin, require
from transfuzz.refusals import KNOWN_GAP, Refusal

PLACEMENTS = "reshard", "with_sharding_constraint", "device_put"
REDUCED = "jax.sharding.PartitionSpec.reduced"
# Most ops, and arrays from the host, learnt of pending sums only lately.
_UNREDUCED_GAPS = (
    Refusal(r"^NotImplementedError: (un)?reduced(/reduced)? rule for \w+ is not", (), "<0.12.0", KNOWN_GAP),
    Refusal("device_indices_map doesn't work with unreduced", ("sharding.py",), "<0.12.1", KNOWN_GAP),
)


@dataclass(frozen=True)
class Place(Operation):
    """Gives a value a sharding."""

    operand: Use
    spec: Spec

    area, is_gated = "sharding", True

    @property
    def is_input(self) -> bool:
        return self.op == "device_put"

    def typecheck(self, known: Known, nest: Nest) -> None:
        context, operand = nest.context, known[self.operand]
        context.allow(self.spec, axes_for(self.op, context))
        require(self.op != "device_put" or not nest.traces, "it is for inputs")
        require(self.op != "reshard" or context.explicit, "there is no explicit axis")
        require(context.mesh.is_set or not context.manual, "the mesh that is passed has no manual axes")
        self.spec.block(operand.type.shape, context.mesh)
        with known.acceptance():
            if self.spec.unreduced and operand.type.dtype is DType.BOOL:
                raise Refused("booleans have no sum that could be pending")
        if self.spec.reduced or self.spec.unreduced:
            known.refusals.update(_UNREDUCED_GAPS)
        known[self.name] = Value(operand.type, nest.owners([operand]), operand.surely, operand.passed_origin)
        known.placed.stated.add(self.name.id)
        known.placed.varying[self.name.id] = known.placed.varying.get(self.operand.id, ())

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {self.name.id: self.spec.over(context.explicit)}

    def write(self, w: Writer) -> Written:
        x = w.show(self.operand)
        if w.mesh is None:
            return self.name, x
        name = {"reshard": w.spelling(RESHARD), "device_put": "jax.device_put"}.get(self.op, f"lax.{self.op}")
        sharding = self.spec if w.mesh.is_set else call("jax.sharding.NamedSharding", "mesh", self.spec)
        return self.name, call(name, x, sharding)


def axes_for(op: str, context: MeshContext) -> Names:
    """A constraint is for a mesh that is all automatic."""
    if op == "with_sharding_constraint":
        require(context.free and not context.explicit, "it needs an automatic axis, and no explicit one")
    return tuple(name for name in context.free if op != "reshard" or name in context.explicit)


@dataclass(frozen=True)
class Placed(Output):
    spec: Spec = REPLICATED


@dataclass(frozen=True, kw_only=True)
class AutoAxes(StagedCall):
    """Leaves its function's shardings to the compiler, along some explicit axes."""

    keyword = "auto_axes"

    axes: Names
    outputs: tuple[Placed, ...] = ()

    needs, area = (AUTO_AXES,), "sharding"
    plainer, more_traits = Jit, PLACEMENTS
    on_mesh = in_python_loops = True

    def around(self, nest: Nest) -> Nest:
        context = nest.context
        require(self.axes and {*self.axes} <= {*context.explicit} & {*context.free}, "no such explicit axis")
        require(not context.mapped, "a mapped axis stays explicit")
        explicit = tuple(name for name in context.explicit if name not in self.axes)
        return replace(nest.push(TraceKind.STAGING), mesh=replace(context, explicit=explicit))

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        for out in self.outputs:
            nest.context.allow(out.spec, nest.context.explicit)
            out.spec.block(known.type(out.value).shape, nest.context.mesh)
        specs = [*(known.placed.spec(arg.value) for arg in self.args), *(out.spec for out in self.outputs)]
        specs += [known.placed.spec(out.value) for out in self.outputs]
        if any(spec is None or spec.reduced or spec.unreduced for spec in specs):
            raise Limitation("the compiler has no reduced or unreduced values")
        if not all(map(has_no_mesh, closure)):
            raise Limitation("a closure keeps the axis types that it was made under")

    def param_specs(self, known: Known) -> Mapping[int, Spec | None]:
        specs = {arg.param.id: known.placed.spec(arg.value) for arg in self.args}
        return {i: spec and spec.over({*spec.axes} - {*self.axes}) for i, spec in specs.items()}

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {out.name.id: out.spec for out in self.outputs}

    def write_call(self, w: Writer, f: str, arguments: list[Any]) -> str:
        if w.mesh is None:
            return call(f"({f})", *arguments)
        axes, specs = quoted(self.axes), [out.spec for out in self.outputs]
        auto = call(w.spelling(AUTO_AXES), f, axes=axes, out_sharding=pack(self.returns, specs))
        return call(auto, *arguments)


def has_no_mesh(value: Value) -> bool:
    return value.origin in (Origin.PYTHON, Origin.NUMPY) and not value.owners
