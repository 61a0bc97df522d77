"""`jax.custom_batching.custom_vmap`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from transfuzz.constructs.call import StagedCall
from transfuzz.constructs.custom_rules.closures import accept_flags
from transfuzz.constructs.jit import Jit
from transfuzz.constructs.vmap import Vmap, loop_vmap
from transfuzz.program.known import Known
from transfuzz.program.nodes import option
from transfuzz.program.syntax import Program
from transfuzz.program.text.expressions import call, display, pack
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Limitation, Nest, Refused, TraceKind, Value
from transfuzz.program.types import require
from transfuzz.refusals import BATCHED_CALLBACK


@dataclass(frozen=True, kw_only=True)
class CustomVmap(StagedCall):
    """Its rule is `vmap` of the body, or else that of `sequential_vmap`."""

    keyword = "custom_vmap"

    sequential: bool = option(False, trait="sequential_vmap")

    needs = ("jax.custom_batching.sequential_vmap",)
    imports: ClassVar = {r"\bjax\.custom_batching\.": "import jax.custom_batching"}
    becomes_scan, plainer = True, Jit

    def around(self, nest: Nest) -> Nest:
        return nest.push(TraceKind.BATCHING).push(TraceKind.STAGING)

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        require(self.args, "a custom function has arguments")
        if any(value.owners for value in closure):
            raise Limitation("a batching rule closes over a tracer")
        if nest.may_split(inputs):
            raise Refused("custom_vmap has only forward mode")
        if nest.perturbing(inputs):  # its rule batches the primal along with the tangent
            known.refusals.add(BATCHED_CALLBACK)

    def accept_in(self, program: Program, known: Known) -> None:
        accept_flags(self, program, known)

    def stages_in_python_loops(self, flags: Sequence[str]) -> bool:
        return True

    def write_call(self, w: Writer, f: str, arguments: list[Any]) -> str:
        if self.sequential:
            return call(call("jax.custom_batching.sequential_vmap", f), *arguments)
        f, name, rule = w.named(f, "f"), w.fresh("custom"), w.nested()
        rule.emit(
            "in_axes = jax.tree_util.tree_map(lambda is_batched: 0 if is_batched else None, tuple(batched))"
        )
        vmap = w.stand_in(loop_vmap, "jnp") if w.replaces(Vmap.keyword) else partial(call, "jax.vmap")
        result = (
            call(vmap(f, "in_axes", axis_size="size"), "*args"),
            pack(self.returns, [True] * len(self.outputs)),
        )
        w.emit(f"{name} = {call('jax.custom_batching.custom_vmap', f)}")
        w.emit(
            call(
                f"{name}.def_vmap",
                w.function("vmap_rule", ["size", "batched", "*args"], rule, display(result)),
            )
        )
        return call(name, *arguments)
