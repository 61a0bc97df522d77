"""What the constructs share that stage their function, and mean no more than calling it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.known import Known
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Arg, Output
from transfuzz.program.nodes import option
from transfuzz.program.render.statements import arg_values, function, names, params, results
from transfuzz.program.syntax import Written
from transfuzz.program.text.expressions import call
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, TraceKind, Value
from transfuzz.program.types import Origin, require


@dataclass(frozen=True, kw_only=True)
class StagedCall(Construct):
    args: tuple[Arg, ...]
    static: tuple[Arg, ...] = ()
    descending: bool = option(False)  # `static_argnums` lists them so
    outputs: tuple[Output, ...] = ()

    takes_static: ClassVar[bool] = False
    only_stages = True

    def enter(self, known: Known, nest: Nest) -> Nest:
        inner = self.around(nest)
        known.bind(self.args, inner.since(nest))
        known.bind(self.static)
        return inner

    def around(self, nest: Nest) -> Nest:
        return nest.push(TraceKind.STAGING)

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(all(x.origin is Origin.PYTHON for x in known.passed(self.static)), "it is not hashable")
        require(self.takes_static or not self.static, "it has no static arguments")
        return [(out.name, Value(known.type(out.value))) for out in self.outputs]

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {out.name.id: known.placed.spec(out.value) for out in self.outputs}

    def function_and_arguments(self, w: Writer) -> tuple[str, list[Any]]:
        parameters = [*(arg.param for arg in self.static), *params(self, self.args)]
        f = function(w, self, "f", parameters, results(self, self.outputs))
        return f, [*(w.show(arg.value) for arg in self.static), *arg_values(w, self, self.args)]

    def write(self, w: Writer) -> Written:
        f, arguments = self.function_and_arguments(w)
        staged = call(call("jax.jit", f), *arguments) if w.for_model else self.write_call(w, f, arguments)
        return names(self, self.outputs), staged

    def write_call(self, w: Writer, f: str, arguments: list[Any]) -> str:
        raise NotImplementedError

    @property
    def static_argnums(self) -> tuple[int, ...]:
        return tuple(sorted(range(len(self.static)), reverse=self.descending))

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"jax.jit": no_jit}


def no_jit(f: Function, **_: Any) -> Function:
    return f
