"""What is known of the part of each value's type that has to do with the mesh.

JAX's sharding rules for ops are not modelled. A sharding is known only where the program states it, where
nothing sharded went in, or where a construct promises it. Wherever JAX demands that two types agree, both
have to be known, so the strategies put a `reshard` or a `pcast` there, and the shrinker has to leave it.
"""

from collections.abc import Iterable

from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.known import Known
from transfuzz.program.mesh import REPLICATED, MeshContext, Spec
from transfuzz.program.names import Use
from transfuzz.program.syntax import Program, Statement
from transfuzz.program.traces import Refused
from transfuzz.program.types import require


def enter(node: Construct, known: Known) -> None:
    placed = known.placed
    for arg in walk.arguments(node):
        placed.specs[arg.param.id] = placed.spec(arg.value)
        placed.varying[arg.param.id] = placed.varying.get(arg.value.id, ())
        placed.stated.update([arg.param.id] * (arg.value.id in placed.stated))
    placed.specs |= node.param_specs(known)


def bind(node: Statement, known: Known, context: MeshContext) -> None:
    stated = node.output_specs(known, context)
    default = REPLICATED if _are_replicated(_ends(node), known) else None
    for i in walk.defined(node):
        known.placed.specs[i] = spec = stated.get(i, default)
        if isinstance(node, Construct) and i in stated and spec is not None and context.explicit:
            known.placed.promised[i] = spec


def accept(node: Construct, known: Known, context: MeshContext) -> None:
    varies = context.varying and not node.takes_varying
    if not node.fits_mesh(known) and (varies or not _are_replicated(_ends(node), known)):
        raise Refused("it makes values of its own, whose types would have to match")
    for values in node.alike():
        specs = set(map(known.placed.spec, values))
        if None in specs or len(specs) > 1:
            raise Refused("shardings that must agree may not")
    if not all(known.placed.varies(value, context) for value in node.cast_to_varying()):
        raise Refused("what must vary over the devices may not")


def accept_results(program: Program, known: Known) -> None:
    """NumPy cannot read a sum that is pending."""
    if any(spec.reduced or spec.unreduced for spec in walk.find(Spec, program)):
        specs = map(known.placed.spec, program.results)
        require(all(spec is not None and not spec.unreduced for spec in specs), "it may be unreduced")


def _are_replicated(ids: Iterable[int], known: Known) -> bool:
    return all(known.placed.spec(Use(i)) == REPLICATED for i in ids)


def _ends(node: Statement) -> list[int]:
    """All that goes into it, and all that its functions return."""
    return [*walk.operands(node), *walk.captured(node), *(result.id for result in walk.results(node))]
