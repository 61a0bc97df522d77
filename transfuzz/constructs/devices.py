"""`jax.pmap`, which means what a `vmap` does, with a device for each example."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from transfuzz.constructs.collectives import AXIS, in_step
from transfuzz.constructs.effects import Callback
from transfuzz.constructs.row_by_row import take_row
from transfuzz.constructs.vmap import Mapped, Stacked, Vmap, loop_vmap
from transfuzz.model.autodiff import Function
from transfuzz.program import walk
from transfuzz.program.construct import holds_refs
from transfuzz.program.nodes import option
from transfuzz.program.render.on_mesh import SET_DEVICES
from transfuzz.program.render.statements import arg_values, names, params, write_block
from transfuzz.program.render.text import call, display, pack, pack_arguments
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import Block, Program, Statement, Written
from transfuzz.program.traces import Kind, Nest, Refused, Value
from transfuzz.program.typecheck import Checker
from transfuzz.program.types import require
from transfuzz.refusals import REF_ON_ONE_DEVICE, Refusal
from transfuzz.trees import tree_map

PMAP_DEVICES = 2
# Whether a `shard_map` runs eagerly turns on the execution as well as on the program.
EAGER_ZEROS = Refusal(
    "symbolic_zeros support with shard_map is not implemented", ("shard_map.py",), ">=0.7.0"
)
_ORDERED_EFFECT = Refusal("ordered effects are not supported for more than 1 device", ("pxla.py",), "")
EAGER_REF = Refusal("Eager shard_map cannot return a `jax.Ref`", ("shard_map.py",), ">=0.10.0")


@dataclass(frozen=True, kw_only=True)
class OnDevices(Vmap):
    needs = "jax.P", f"{PMAP_DEVICES} devices"  # `jax.P` came after `jax.shard_map`
    in_step, only_stages, plainer = False, True, Vmap
    takes_ref_arguments = may_be_boxed = False
    always_named: ClassVar[bool] = False

    def enter(self, known: Checker, nest: Nest) -> Nest:
        around = nest.push(Kind.STAGING, on_devices=True)
        inner = self.enter_within(around, known, nest, has_name=self.named or self.always_named)
        require(self.size(known) == PMAP_DEVICES, "each device has one example")
        with known.acceptance():
            if nest.mesh or any(trace.on_devices for trace in nest.traces):
                raise Refused("the devices are taken")
        return inner

    def may_read_refs(self, known: Checker, nest: Nest) -> bool:
        return False

    def runs_as_python(self, known: Checker, nest: Nest) -> bool:
        return False

    def accept_in(self, program: Program, known: Checker) -> None:
        if holds_refs(self):
            known.refusals.add(EAGER_REF)
        if holds_refs(program):
            known.refusals.update(REF_ON_ONE_DEVICE)
        if any(callback.ordered for callback in walk.find(Callback, program)):
            known.refusals.add(_ORDERED_EFFECT)

    def write(self, w: Writer) -> Written:
        w.set_up(SET_DEVICES)
        return super().write(w)


@dataclass(frozen=True, kw_only=True)
class Pmap(OnDevices):
    keyword = "pmap"

    area, opens_area = "pmap", True
    without, made_of = "with a Python loop for pmap", ("jit", "shard_map")


@dataclass(frozen=True, kw_only=True)
class ShardMap(OnDevices):
    """As programs of format 1 have it, with one row on each device. `BlockMap` is what is drawn."""

    keyword = "shard_map"

    check_vma: bool = option(True)

    without, always_named = "with a Python loop for shard_map", True

    def accept(self, known: Checker, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        if self.check_vma and not may_check_vma(self.body, known):
            raise Refused("what varies over devices has another type, and nothing here casts it")

    def write(self, w: Writer) -> Written:
        if w.for_model:
            return super().write(w)
        w.set_up(SET_DEVICES)
        w.prelude(f"mesh = jax.sharding.Mesh(jax.devices()[:{PMAP_DEVICES}], [{AXIS}])")
        spec = w.callee(self, "jax.P", sharded_axis)

        def specs(ends: Iterable[Mapped | Stacked]) -> list[str]:
            return [spec(*([] if end.axis is None else [*[None] * end.axis, AXIS])) for end in ends]

        options = {
            "mesh": "mesh",
            "in_specs": pack_arguments(self.takes, specs(self.args)),
            "out_specs": pack(self.returns, specs(self.outputs)),
            **({} if self.check_vma else {"check_vma": False}),
        }
        mapped = w.callee(self, "jax.shard_map", loop_shard_map, "jnp")(self._on_blocks(w), **options)
        return names(self, self.outputs), call(mapped, *arg_values(w, self, self.args))

    def _on_blocks(self, w: Writer) -> str:
        """Its function takes and gives blocks of one row, where its body has the row."""
        signature, inner = w.parameters(params(self, self.args)), w.nested()
        for arg in self.args:
            if arg.axis is not None:
                w.spell(arg.param, f"{w.show(arg.param)}[{':, ' * arg.axis}0]")
        write_block(inner, self.body)
        blocks = [
            w.show(out.value) if out.axis is None else call("jnp.expand_dims", w.show(out.value), out.axis)
            for out in self.outputs
        ]
        result = display(pack(self.returns, blocks))
        return w.home(walk.captured(self)).function("each", signature, inner, result, self.twice)


def may_check_vma(body: Block, known: Checker) -> bool:
    return all(node.keeps_varying_types(known) for node in walk.find(Statement, body))


def sharded_axis(*names: str | None) -> int | None:
    return len(names) - 1 if names else None


def loop_shard_map(jnp: Any, f: Function, in_specs: Any, out_specs: Any, **_: Any) -> Function:
    def each(*rows: Any) -> Any:
        blocks = tree_map(lambda x, axis: x if axis is None else jnp.expand_dims(x, axis), rows, in_specs)
        return tree_map(lambda y, axis: take_row(jnp, y, axis, 0), f(*blocks), out_specs)

    return loop_vmap(jnp, each, in_specs, out_specs, together=in_step)
