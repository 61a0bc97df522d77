"""What is known of the part of each value's type that has to do with the mesh.

JAX's sharding rules for ops are not modelled. A sharding is known only where the program states it, where
nothing sharded went in, or where a construct promises it. Wherever JAX demands that two types agree, both
have to be known, so the strategies put a `reshard` or a `pcast` there, and the shrinker has to leave it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.mesh import REPLICATED, MeshContext, Names, Spec
from transfuzz.program.syntax import Def, Program, Statement, Use
from transfuzz.program.traces import Refused
from transfuzz.program.types import require

if TYPE_CHECKING:
    from transfuzz.program.typecheck import Checker


class Placements:
    def __init__(self) -> None:
        self.specs: dict[int, Spec | None] = {}  # over the explicit axes; None where only JAX knows
        self.varying: dict[int, Names] = {}  # the manual axes that it is sure to vary over
        self.stated: set[int] = set()  # by the program, which has so put it on the mesh
        self.promised: dict[int, Spec] = {}  # by the construct that defines it

    def spec(self, name: Def | Use) -> Spec | None:
        return self.specs.get(name.id, REPLICATED)

    def varies(self, name: Def | Use, context: MeshContext) -> bool:
        return self.varying.get(name.id, ()) == context.varying

    def enter(self, node: Construct, known: Checker) -> None:
        for arg in walk.arguments(node):
            self.specs[arg.param.id] = self.spec(arg.value)
            self.varying[arg.param.id] = self.varying.get(arg.value.id, ())
            self.stated.update([arg.param.id] * (arg.value.id in self.stated))
        self.specs |= node.param_specs(known)

    def bind(self, node: Statement, known: Checker, context: MeshContext) -> None:
        stated = node.output_specs(known, context)
        default = REPLICATED if self._are_replicated(_ends(node)) else None
        for i in walk.defined(node):
            self.specs[i] = spec = stated.get(i, default)
            if isinstance(node, Construct) and i in stated and spec is not None and context.explicit:
                self.promised[i] = spec

    def accept(self, node: Construct, known: Checker, context: MeshContext) -> None:
        if not node.fits_mesh(known) and (context.varying or not self._are_replicated(_ends(node))):
            raise Refused("it makes values of its own, whose types would have to match")
        for values in node.alike():
            specs = {self.spec(value) for value in values}
            if None in specs or len(specs) > 1:
                raise Refused("shardings that must agree may not")
        if not all(self.varies(value, context) for value in node.cast_to_varying()):
            raise Refused("what must vary over the devices may not")

    def accept_results(self, program: Program) -> None:
        """NumPy cannot read a sum that is pending."""
        if any(spec.reduced or spec.unreduced for spec in walk.find(Spec, program)):
            specs = map(self.spec, program.results)
            require(all(spec is not None and not spec.unreduced for spec in specs), "it may be unreduced")

    def _are_replicated(self, ids: Iterable[int]) -> bool:
        return all(self.spec(Use(i)) == REPLICATED for i in ids)


def _ends(node: Statement) -> list[int]:
    """All that goes into it, and all that its functions return."""
    return [*walk.operands(node), *walk.captured(node), *(result.id for result in walk.results(node))]
