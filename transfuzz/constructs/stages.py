"""Ways to run a function that take its staging apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transfuzz.constructs.call import StagedCall, no_jit
from transfuzz.constructs.export import SymbolicMap
from transfuzz.constructs.jit import Jit
from transfuzz.model.autodiff import Function
from transfuzz.program import walk
from transfuzz.program.known import Known
from transfuzz.program.text.expressions import call, given
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, Value


@dataclass(frozen=True, kw_only=True)
class Staged(StagedCall):
    area, plainer = "staging", Jit
    opens_area = in_python_loops = True

    def write_call(self, w: Writer, f: str, arguments: list[Any]) -> str:
        runner = w.stand_in(no_jit if w.replaces(self.keyword) else self.runner())
        return call(runner(f, **given(static_argnums=self.static_argnums)), *arguments)

    def runner(self) -> Function:
        """Takes a function, and gives one that runs it in this way."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Compiled(Staged):
    keyword = "lower"

    needs, without = ("jax.stages.Compiled",), "without compiling ahead of time"
    on_mesh = takes_static = needs_jit = True

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        if nest.traces:
            raise Refused("what is compiled is not transformed")

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return True

    def runner(self) -> Function:
        return compiled


@dataclass(frozen=True, kw_only=True)
class MakeJaxpr(Staged):
    keyword = "make_jaxpr"

    needs, without = ("jax.core.eval_jaxpr", "jax.make_jaxpr(return_shape)"), "without the make_jaxpr"
    on_mesh = takes_static = True

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return True

    def runner(self) -> Function:
        return through_jaxpr


@dataclass(frozen=True, kw_only=True)
class EvalShape(Staged):
    """Calls its function too, which has to give what was foreseen."""

    keyword = "eval_shape"

    needs, without, on_mesh = ("jax.eval_shape",), "without the eval_shape", True

    def runner(self) -> Function:
        return as_foreseen


@dataclass(frozen=True, kw_only=True)
class CompileTimeEval(Staged):
    keyword = "ensure_compile_time_eval"

    needs, without = ("jax.ensure_compile_time_eval",), "without the ensure_compile_time_eval"

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        super().accept(known, nest, closure, inputs)
        if any(walk.find(SymbolicMap, self)):
            raise Refused("an array whose shape is a symbol has no value at compile time")

    def runner(self) -> Function:
        return at_compile_time


def compiled(f: Function, static_argnums: Sequence[int] = ()) -> Function:
    import jax

    def run(*args: Any) -> Any:
        return jax.jit(f, static_argnums=static_argnums).lower(*args).compile()(*args[len(static_argnums) :])

    return run


def through_jaxpr(f: Function, static_argnums: Sequence[int] = ()) -> Function:
    import jax

    def run(*args: Any) -> Any:
        closed, shapes = jax.make_jaxpr(f, static_argnums, return_shape=True)(*args)
        leaves = map(jax.numpy.asarray, jax.tree_util.tree_leaves(args[len(static_argnums) :]))
        outs = jax.core.eval_jaxpr(closed.jaxpr, closed.consts, *leaves)
        return jax.tree_util.tree_structure(shapes).unflatten(outs)

    return run


def as_foreseen(f: Function) -> Function:
    import jax

    def types(tree: Any) -> Any:
        leaves, structure = jax.tree_util.tree_flatten(tree)
        return structure, [(getattr(x, "shape", ()), jax.numpy.result_type(x)) for x in leaves]

    def run(*args: Any) -> Any:
        foreseen, out = jax.eval_shape(f, *args), f(*args)
        assert types(foreseen) == types(out), f"eval_shape gives other types: {foreseen}, not {types(out)}"
        return out

    return run


def at_compile_time(f: Function) -> Function:
    import jax

    def run(*args: Any) -> Any:
        with jax.ensure_compile_time_eval():
            return f(*args)

    return run
