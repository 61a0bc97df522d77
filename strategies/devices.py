"""`jax.pmap` and `jax.shard_map`."""

from collections.abc import Sequence
from dataclasses import replace

from transfuzz.constructs.devices import Pmap, ShardMap, may_check_vma
from transfuzz.program.syntax import Use
from transfuzz.program.traces import Nest, Value
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope
from transfuzz.strategies.vmap import mapping
from transfuzz.worker import CPU_DEVICES


def _has_devices(nest: Nest, threads: Sequence[Value]) -> bool:
    return not any(trace.on_devices for trace in nest.traces)


@draws(Pmap, 0.15, 0.4, fits=_has_devices)
def draw_pmap(kind: type[Pmap], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    return scope.emit(mapping(kind, scope, threads, draw_body, CPU_DEVICES))


@draws(ShardMap, 0.5, 1.2, fits=_has_devices)
def draw_shard_map(kind: type[ShardMap], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    node = mapping(kind, scope, threads, draw_body, CPU_DEVICES)
    return scope.emit(
        replace(node, check_vma=may_check_vma(node.body, scope.checker) and not scope.odd(weight=0.3))
    )
