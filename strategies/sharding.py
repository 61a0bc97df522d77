"""`jax.sharding.auto_axes`."""

from collections.abc import Sequence
from dataclasses import replace

from transfuzz.constructs.sharding import AutoAxes, Placed, has_no_mesh
from transfuzz.program.mesh import Spec
from transfuzz.program.names import Result, Use
from transfuzz.program.traces import Nest, Value
from transfuzz.strategies.placing import draw_spec, resharded, stated
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope, inside


def _has_explicit_axes(nest: Nest, threads: Sequence[Value]) -> bool:
    return bool(nest.mesh and nest.mesh.explicit and not nest.mesh.mapped)


@draws(AutoAxes, 0.6, 1.2, cost=1, fits=_has_explicit_axes)
def draw_auto_axes(kind: type[AutoAxes], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    explicit = scope.nest.context.explicit
    chosen, _ = scope.choose.split(explicit, 0.7, at_least=1)
    passed, closure = scope.route(threads, may_capture=has_no_mesh)
    args = scope.args([_only_sharded(scope, value) for value in passed])
    header = kind(args=args, axes=tuple(x for x in explicit if x in chosen), **scope.common_options(kind))
    inner = scope.enter(header, may_capture=has_no_mesh)
    results = [_only_sharded(inner, x) for x in draw_body(inner, inside(header, closure))]
    outputs = tuple(
        Placed(scope.name(), Result(x.id), draw_spec(scope, scope[x].type.shape, explicit)) for x in results
    )
    return scope.emit(replace(header, body=inner.block(), outputs=outputs))


def _only_sharded(scope: Scope, value: Use) -> Use:
    value = stated(scope, value)
    return resharded(scope, value, Spec((scope.spec(value) or Spec()).dims))
