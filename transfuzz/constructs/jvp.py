"""`jax.jvp` and `jax.linearize`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from transfuzz.constructs.derivative import Derivative, check_directions, write_direction
from transfuzz.model import autodiff
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function, zeros_like
from transfuzz.program.construct import Outputs
from transfuzz.program.flags import DIRECT_LINEARIZE
from transfuzz.program.known import Known
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Arg, Def, Output, Use
from transfuzz.program.nodes import choice
from transfuzz.program.render.statements import arg_values, function, names, params, results
from transfuzz.program.syntax import Written
from transfuzz.program.text.expressions import call, pack, pack_arguments
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, TraceKind, Value
from transfuzz.program.types import require
from transfuzz.trees import tree_map


@dataclass(frozen=True)
class Dual(Arg):
    tangent: Use | None = choice(tries=[None])  # None stands for ones


@dataclass(frozen=True)
class Pushed(Output):
    tangent: Def


@dataclass(frozen=True, kw_only=True)
class Jvp(Derivative):
    keyword = "jvp"

    args: tuple[Dual, ...]
    outputs: tuple[Pushed, ...] = ()

    modes, wider_family = (TraceKind.FORWARD,), "derivative"
    on_mesh = in_step_on_devices = runs_once = True

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(all(known.type(out.value).is_inexact for out in self.outputs), "an integer's tangent")
        origin = check_directions(known, [(arg.tangent, arg.value) for arg in self.args])
        pushed = [(out.tangent, Value(known.type(out.value), origin=origin)) for out in self.outputs]
        return pushed + [(out.name, known[out.value]) for out in self.outputs]

    def fits_mesh(self, known: Known) -> bool:
        return all(arg.tangent for arg in self.args)

    def alike(self) -> Iterator[Sequence[Use]]:
        return ((arg.value, arg.tangent) for arg in self.args if arg.tangent)

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {x.id: known.placed.spec(out.value) for out in self.outputs for x in (out.name, out.tangent)}

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return True

    def write(self, w: Writer) -> Written:
        f = function(w, self, "f", params(self, self.args), results(self, self.outputs))
        tangents = pack_arguments(self.takes, [write_direction(w, x.tangent, x.value) for x in self.args])
        return self.write_push(w, f, tangents, pack(self.returns, [out.tangent for out in self.outputs]))

    def write_push(self, w: Writer, f: str, tangents: tuple[Any, ...], pushed: Any) -> Written:
        return (names(self, self.outputs), pushed), call(
            "jax.jvp", f, arg_values(w, self, self.args), tangents
        )

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"jax.jvp": partial(autodiff.jvp, jnp)}

    def outputs_when_inlined(self, function: int) -> dict[int, int]:
        return super().outputs_when_inlined(function) | {out.tangent.id: out.value.id for out in self.outputs}


@dataclass(frozen=True, kw_only=True)
class Linearize(Jvp):
    keyword = "linearize"

    flags, plainer, made_of = DIRECT_LINEARIZE, Jvp, ("jvp",)
    runs_once = False

    def around(self, nest: Nest) -> Nest:
        return nest.push(TraceKind.FORWARD, splits=True)

    def write_push(self, w: Writer, f: str, tangents: tuple[Any, ...], pushed: Any) -> Written:
        [out], push = w.parameters([names(self, self.outputs)]), w.fresh("push")
        w.emit(f"{out}, {push} = {call('jax.linearize', f, *arg_values(w, self, self.args))}")
        return pushed, call(push, *tangents)

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        def linearize(f: Function, *primals: Any) -> tuple[Any, Function]:
            out, _ = autodiff.jvp(jnp, f, primals, tree_map(zeros_like, primals))
            return out, lambda *tangents: autodiff.jvp(jnp, f, primals, tangents)[1]

        return {"jax.linearize": linearize}
