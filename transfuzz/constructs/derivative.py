"""What all derivatives share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from transfuzz.program.construct import Construct
from transfuzz.program.known import Known
from transfuzz.program.mesh import REPLICATED, MeshContext, Spec
from transfuzz.program.names import Arg, Def, Use
from transfuzz.program.text.expressions import filled
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, TraceKind
from transfuzz.program.types import Origin, require


@dataclass(frozen=True)
class Wrt(Arg):
    gradient: Def


@dataclass(frozen=True, kw_only=True)
class Derivative(Construct):
    args: tuple[Arg, ...]

    keeps_zeros_symbolic = takes_keys = True
    modes: ClassVar[tuple[TraceKind, ...]]  # outermost first
    runs_once: ClassVar[bool] = False  # its function, in the model too

    def enter(self, known: Known, nest: Nest) -> Nest:
        require(self.args, "a derivative has arguments")
        require(all(x.type.is_inexact for x in known.passed(self.args)), "integers have no derivatives")
        inner = self.around(nest)
        known.bind(self.args, inner.since(nest))
        return inner

    def around(self, nest: Nest) -> Nest:
        for mode in self.modes:
            nest = nest.push(mode)
        return replace(nest, plumbing=nest.readable)

    def may_write_refs(self, known: Known) -> bool:
        return self.runs_once

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return self.runs_once


def check_directions(known: Known, pairs: Sequence[tuple[Use | None, Use]]) -> Origin | None:
    """Checks tangents or cotangents against their primals. One may come out again as it went in."""
    require(all(known.type(primal).is_inexact for _, primal in pairs), "an integer's tangent")
    chosen = [(known[direction], known[primal]) for direction, primal in pairs if direction]
    require(all(direction.type == primal.type for direction, primal in chosen), "a tangent of another type")
    return Origin.JAX if all(direction.origin is Origin.JAX for direction, _ in chosen) else None


def gradient_specs(known: Known, args: Sequence[Wrt], context: MeshContext) -> dict[int, Spec | None]:
    """A NumPy array or a weak scalar is on no mesh, and its gradient may come in any sharding."""

    def cotangent(primal: Use) -> Spec | None:
        spec = known.placed.spec(primal)
        is_free = context.explicit and spec == REPLICATED and primal.id not in known.placed.stated
        return None if is_free or spec is None else spec.cotangent

    return {arg.gradient.id: cotangent(arg.value) for arg in args}


def write_direction(w: Writer, direction: Use | None, primal: Use) -> str:
    """None stands for ones."""
    return w.show(direction) if direction else filled("ones", w.type(primal))
