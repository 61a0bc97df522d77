"""Ways to run a function that take its staging apart."""

from transfuzz.constructs.stages import Compiled, CompileTimeEval, EvalShape, MakeJaxpr, Staged
from transfuzz.program.names import Use
from transfuzz.strategies.call import draw_call, draw_static
from transfuzz.strategies.registry import draws
from transfuzz.strategies.scope import DrawBody, Scope


@draws(Compiled, 0.5, 0, cost=1, fits=lambda nest, threads: not nest.traces)
@draws(MakeJaxpr, 0.3, 0.5, cost=1)
@draws(EvalShape, 0.2, 0.3)
@draws(CompileTimeEval, 0.2, 0.3, cost=1)
def draw_staged(kind: type[Staged], scope: Scope, threads: list[Use], draw_body: DrawBody) -> list[Use]:
    passed, closure = scope.route(threads)
    static = draw_static(scope, weight=1) if kind.takes_static else ()
    header = kind(
        args=scope.args(passed), static=static, descending=scope.odd(), **scope.common_options(kind)
    )
    return draw_call(scope, header, closure, draw_body)
