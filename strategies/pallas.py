"""A Pallas kernel."""

from dataclasses import replace
from typing import Any

from transfuzz.constructs.pallas import RULES, PallasCall, rule_will_do
from transfuzz.program.names import Packing, Use
from transfuzz.program.types import DType
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope, is_untraced
from transfuzz.strategies.vmap import mapping


@draws(PallasCall, 0.3, 0.6, fits=lambda nest, threads: not nest.mesh)
def draw_kernel(kind: type[PallasCall], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    def of_floats(inner: Scope, inputs: list[Use]) -> list[Use]:
        return [inner.cast(x, DType.FLOAT) for x in draw_body(inner, inputs)]

    floats = [scope.cast(x, DType.FLOAT) for x in threads]
    rules = [rule for rule in RULES if rule_will_do(rule, scope.nest, [scope[x] for x in floats])]
    options: dict[str, Any] = {
        "takes": Packing.PLAIN,
        "returns": Packing.PLAIN,
        "rule": scope.choose.one_of(rules),
    }
    node = mapping(kind, scope, floats, of_floats, may_capture=is_untraced, **options)
    return scope.emit(replace(node, outputs=tuple(replace(out, axis=out.axis or 0) for out in node.outputs)))
