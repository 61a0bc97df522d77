"""`jax.pmap`."""

from collections.abc import Sequence

from transfuzz.constructs.devices import PMAP_DEVICES, Pmap
from transfuzz.program.names import Use
from transfuzz.program.traces import Nest, Value
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope
from transfuzz.strategies.vmap import mapping


def _has_devices(nest: Nest, threads: Sequence[Value]) -> bool:
    return not nest.mesh and not any(trace.on_devices for trace in nest.traces)


@draws(Pmap, 0.15, 0.4, fits=_has_devices)
def draw_pmap(kind: type[Pmap], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    return scope.emit(mapping(kind, scope, threads, draw_body, PMAP_DEVICES))
