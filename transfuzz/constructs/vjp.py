"""`jax.vjp` and `jax.linear_transpose`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from transfuzz import anatomy
from transfuzz.constructs.branches import REF_IN_BRANCH
from transfuzz.constructs.derivative import Derivative, Wrt, check_directions, gradient_specs, write_direction
from transfuzz.constructs.scan import BATCHED_REF
from transfuzz.model import autodiff
from transfuzz.model.arrays import Arrays
from transfuzz.program.construct import Outputs
from transfuzz.program.flags import DIRECT_LINEARIZE
from transfuzz.program.known import Known
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Output, Result, Use
from transfuzz.program.nodes import choice
from transfuzz.program.old_names import NEW_REF
from transfuzz.program.render.statements import arg_values, function, names, params, results
from transfuzz.program.syntax import Program, Written
from transfuzz.program.text.expressions import call, display, filled, pack, pack_arguments
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value
from transfuzz.program.types import DType, require
from transfuzz.refusals import KNOWN_GAP, REF_ON_ONE_DEVICE, Refusal

_REF_OVER_DEVICES = (
    Refusal("gradient Ref", ("shard_map.py",), ">=0.12.0", KNOWN_GAP),
    Refusal("Eager shard_map doesn't support `jax.Ref` arguments", ("shard_map.py",), ">=0.12.0", KNOWN_GAP),
)
_NEEDS_REMAT3 = Refusal("with an external `grad=True` Ref requires", ("ad_checkpoint.py",), ">=0.11.2")


@dataclass(frozen=True)
class Pulled(Output):
    cotangent: Use | None = choice(tries=[None])  # None stands for ones


@dataclass(frozen=True, kw_only=True)
class Vjp(Derivative):
    keyword = "vjp"

    args: tuple[Wrt, ...]
    outputs: tuple[Pulled, ...] = ()

    modes, flags = (TraceKind.REVERSE,), DIRECT_LINEARIZE
    family, wider_family = "reverse", "derivative"
    on_mesh = in_step_on_devices = runs_once = True

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(self.outputs, "a vjp has outputs")
        origin = check_directions(known, [(out.cotangent, out.value) for out in self.outputs])
        pulled = [(arg.gradient, Value(known.type(arg.value), origin=origin)) for arg in self.args]
        return pulled + [(out.name, known[out.value]) for out in self.outputs]

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        for out in self.outputs:
            spec = known.placed.spec(out.value)
            if out.cotangent and (spec is None or known.placed.spec(out.cotangent) != spec.cotangent):
                raise Refused("a cotangent may not be sharded as JAX wants it")

    def fits_mesh(self, known: Known) -> bool:
        return all(out.cotangent for out in self.outputs)

    def cast_to_varying(self) -> Sequence[Use]:
        """The gradient by a value that all devices share would be summed over them."""
        ends = (x for out in self.outputs for x in (out.value, out.cotangent) if x)
        return [*(arg.value for arg in self.args), *ends]

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return gradient_specs(known, self.args, context) | {
            x.name.id: known.placed.spec(x.value) for x in self.outputs
        }

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return True

    def write(self, w: Writer) -> Written:
        f = function(w, self, "f", params(self, self.args), results(self, self.outputs))
        [out], pull_back = w.parameters([names(self, self.outputs)]), w.fresh("pull_back")
        w.emit(f"{out}, {pull_back} = {call('jax.vjp', f, *arg_values(w, self, self.args))}")
        cotangent = pack(self.returns, [write_direction(w, x.cotangent, x.value) for x in self.outputs])
        return pack_arguments(self.takes, [arg.gradient for arg in self.args]), self.pull(
            w, pull_back, cotangent
        )

    def pull(self, w: Writer, pull_back: str, cotangent: Any) -> str:
        return call(pull_back, cotangent)

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"jax.vjp": partial(autodiff.vjp, jnp)}


@dataclass(frozen=True, kw_only=True)
class Accumulate(Vjp):
    """Its gradients are added to refs."""

    keyword = "with_refs"

    needs = NEW_REF, "jax._src.api.VJP.with_refs", "not jax_vjp3=True"  # at first it took that flag
    area, plainer, made_of = "refs", Vjp, ("vjp",)
    opens_area = makes_refs = True
    on_mesh = False

    def fits_mesh(self, known: Known) -> bool:
        return False

    def accept_in(self, program: Program, known: Known) -> None:
        super().accept_in(program, known)
        if program.mesh:
            known.refusals.update(REF_ON_ONE_DEVICE)
        inside = anatomy.keywords(self)
        if "checkpoint" in inside:
            known.refusals.add(_NEEDS_REMAT3)
        if inside & {"cond", "switch"}:  # their transposes write to the ref
            known.refusals.add(REF_IN_BRANCH)
        if inside & {"scan", "map"}:
            known.refusals.add(BATCHED_REF)
        if inside & {"shard_map", "pmap"}:
            known.refusals.update(_REF_OVER_DEVICES)

    def pull(self, w: Writer, pull_back: str, cotangent: Any) -> str:
        if w.for_model:
            return super().pull(w, pull_back, cotangent)
        refs = [w.named(call(NEW_REF, filled("zeros", w.type(arg.value))), "total") for arg in self.args]
        w.emit(call(call(f"{pull_back}.with_refs", *pack_arguments(self.takes, refs)), cotangent))
        return display(pack_arguments(self.takes, [f"{ref}[...]" for ref in refs]))


@dataclass(frozen=True, kw_only=True)
class LinearTranspose(Derivative):
    """Its body has to be linear in `args`."""

    keyword = "linear_transpose"

    args: tuple[Wrt, ...]
    result: Result
    cotangent: Use | None = choice(None, tries=[None])  # None stands for ones

    def around(self, nest: Nest) -> Nest:
        return nest.push(TraceKind.REVERSE, linear=True).push(TraceKind.STAGING)

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        check_directions(known, [(self.cotangent, self.result)])
        require(known[self.result].is_linear, "the result is not linear")
        require(all(x.type.dtype is DType.FLOAT for x in known.passed(self.args)), "it takes real arrays")
        return [(arg.gradient, Value(known.type(arg.value))) for arg in self.args]

    def stages_in_python_loops(self, flags: Sequence[str]) -> bool:
        return True

    def write(self, w: Writer) -> Written:
        f = function(w, self, "linear", params(self, self.args), self.result)
        transposed = call("jax.linear_transpose", f, *arg_values(w, self, self.args))
        tree = pack_arguments(self.takes, [arg.gradient for arg in self.args])
        return tree, call(transposed, write_direction(w, self.cotangent, self.result))

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"jax.linear_transpose": lambda f, *primals: autodiff.vjp(jnp, f, *primals)[1]}
