"""`jax.pmap`, which means what a `vmap` does, with a device for each example."""

from dataclasses import dataclass

from transfuzz.constructs.effects import Callback
from transfuzz.constructs.vmap import Vmap
from transfuzz.program import walk
from transfuzz.program.construct import holds_refs
from transfuzz.program.known import Known
from transfuzz.program.render.on_mesh import SET_DEVICES
from transfuzz.program.syntax import Program, Written
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind
from transfuzz.program.types import require
from transfuzz.refusals import KNOWN_GAP, REF_ON_ONE_DEVICE, Refusal

PMAP_DEVICES = 2
# Whether a `shard_map` runs eagerly turns on the execution as well as on the program.
EAGER_ZEROS = Refusal(
    "symbolic_zeros support with shard_map is not implemented", ("shard_map.py",), ">=0.7.0", KNOWN_GAP
)
_ORDERED_EFFECT = Refusal("ordered effects are not supported for more than 1 device", ("pxla.py",), "")
EAGER_REF = Refusal("Eager shard_map cannot return a `jax.Ref`", ("shard_map.py",), ">=0.10.0")


@dataclass(frozen=True, kw_only=True)
class Pmap(Vmap):
    keyword = "pmap"

    area, opens_area = "pmap", True
    without, made_of = "with a Python loop for pmap", ("jit", "shard_map")
    needs = "jax.P", f"{PMAP_DEVICES} devices"  # `jax.P` came after `jax.shard_map`
    in_step, only_stages, plainer = False, True, Vmap
    takes_ref_arguments = may_be_boxed = False

    def enter(self, known: Known, nest: Nest) -> Nest:
        around = nest.push(TraceKind.STAGING, on_devices=True)
        inner = self.enter_within(around, known, nest, has_name=self.named)
        require(self.size(known) == PMAP_DEVICES, "each device has one example")
        with known.acceptance():
            if nest.mesh or any(trace.on_devices for trace in nest.traces):
                raise Refused("the devices are taken")
        return inner

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return False

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return False

    def accept_in(self, program: Program, known: Known) -> None:
        if holds_refs(self):
            known.refusals.add(EAGER_REF)
        if holds_refs(program):
            known.refusals.update(REF_ON_ONE_DEVICE)
        if any(callback.ordered for callback in walk.find(Callback, program)):
            known.refusals.add(_ORDERED_EFFECT)

    def write(self, w: Writer) -> Written:
        w.set_up(SET_DEVICES)
        return super().write(w)
