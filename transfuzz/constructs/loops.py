"""`lax.fori_loop` and `lax.while_loop`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from transfuzz.constructs.row_by_row import bind_states, final_states, finals, state_specs, updates
from transfuzz.constructs.scan import Scan
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.known import Known, Values
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Def, Param, State, Use
from transfuzz.program.nodes import option
from transfuzz.program.render.statements import function, one_param, one_value
from transfuzz.program.syntax import Constant, Program, Statement, Written
from transfuzz.program.text.expressions import call, display, given
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value
from transfuzz.program.types import DType, Origin, Type, require
from transfuzz.trees import tree_map

FORI_AS_SCAN = "jax.lax.fori_loop(unroll)"
_MOST_ROUNDS = 6


@dataclass(frozen=True, kw_only=True)
class Loop(Construct):
    """Counts from `start`, or from 0, up to `stop`."""

    states: tuple[State, ...]
    counter: Param
    start: Use | None = option(None)
    stop: Use
    stopped: bool = option(
        False
    )  # its results go through `stop_gradient`, so it can stand under reverse mode

    on_mesh = may_be_boxed = takes_keys = in_python_loops = branches_in_python = only_stages = True
    wider_family, plainer = "staging", Scan

    @property
    def bounds(self) -> list[Use]:
        return [bound for bound in (self.start, self.stop) if bound]

    def is_unrollable(self, known: Known) -> bool:
        """Whether JAX makes a `scan` of it."""
        return False

    def enter(self, known: Known, nest: Nest) -> Nest:
        inner = nest.push(TraceKind.STAGING)
        bind_states(known, self.states, inner)
        # Once its predicate is batched, so is all that a loop carries.
        known[self.counter] = Value(Type(DType.INT), inner.owners(known[bound] for bound in self.bounds))
        return inner

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(set(map(known.type, self.bounds)) == {Type(DType.INT)}, "a loop's bounds are integers")
        require(not (self.boxed and self.stopped), "`stop_gradient` takes arrays")
        return final_states(known, self.states)

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        known.accept_branching(self.bounds, nest)
        if self.stopped and nest.of_kind(TraceKind.SOLVING):
            raise Refused("dynamics with an untrue derivative have none that solvers agree on")
        if not self.is_unrollable(known) and nest.may_transpose(inputs) and not self.stopped:
            raise Refused("reverse mode reaches a while_loop")

    def alike(self) -> Iterator[Sequence[Use]]:
        return ((state.value, state.update) for state in self.states)

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return state_specs(known, self.states)

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        """JAX does not batch a choice that has effects."""
        return not self.stopped and not any(
            known[bound].owned_by(TraceKind.BATCHING) for bound in self.bounds
        )

    def may_write_refs(self, known: Known) -> bool:
        return True

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return self.is_unrollable(known) or not (
            nest.derivatives or nest.of_kind(TraceKind.BATCHING) or nest.may_be_mapped
        )

    def write(self, w: Writer) -> Written:
        start, init = w.show(self.start) if self.start else "0", one_value(w, self, self.states)
        expression = self.write_loop(w, start, init)
        return finals(self, self.states), call(
            "lax.stop_gradient", expression
        ) if self.stopped else expression

    def write_loop(self, w: Writer, start: str, init: Any) -> str:
        raise NotImplementedError

    def can_be_replaced(self, program: Program, values: Values) -> bool:
        return all(values[bound.id].is_concrete for bound in self.bounds)

    def as_plainer(self, values: Values) -> Iterator[list[Statement]]:
        counter = Constant(Def(self.counter.id), Type(DType.INT), Origin.JAX, seed=0)
        yield [counter, self.turned_into(Scan, args=(), length=2)]

    def params_when_inlined(self) -> dict[int, int]:
        return super().params_when_inlined() | {self.counter.id: self.stop.id}


@dataclass(frozen=True, kw_only=True)
class ForiLoop(Loop):
    keyword = "fori_loop"

    unroll: int = option(1)

    may_use = (FORI_AS_SCAN,)
    without, made_of = "with a Python loop for fori_loop", ("scan|while_loop",)

    def is_unrollable(self, known: Known) -> bool:
        return not any(known[bound].owners for bound in self.bounds)

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        super().accept(known, nest, closure, inputs)
        if self.unroll > 1 and not self.is_unrollable(known):
            raise Refused("only a loop of known length is unrolled")

    def write_loop(self, w: Writer, start: str, init: Any) -> str:
        step = function(
            w, self, "step", (self.counter, one_param(self, self.states)), updates(self, self.states)
        )
        options = given(unroll=self.unroll > 1 and self.unroll)
        return w.callee(self, "lax.fori_loop", python_for)(start, w.show(self.stop), step, init, **options)

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        def fori_loop(start: Any, stop: Any, f: Function, carry: Any, **_: Any) -> Any:
            jnp.at_most(_MOST_ROUNDS, stop - start)
            return python_for(start, stop, f, carry)

        return {"lax.fori_loop": fori_loop}


@dataclass(frozen=True, kw_only=True)
class WhileLoop(Loop):
    keyword = "while_loop"

    in_place: bool = option(False, trait="update in place")  # it counts with `+=`

    without = "with a Python loop for while_loop"

    @property
    def closure(self) -> tuple[Use, ...]:
        return (self.stop,)

    def write_loop(self, w: Writer, start: str, init: Any) -> str:
        def counted(inner: Writer, result: str) -> str:
            if w.for_model or not self.in_place:
                return display((f"{w.show(self.counter)} + 1", result))
            inner.emit(f"state, count = {result}, {w.show(self.counter)}")
            inner.emit("count += 1")
            return "(count, state)"

        carry = self.counter, one_param(self, self.states)
        step = function(w, self, "step", [carry], updates(self, self.states), around=counted)
        goes_on = f"lambda carry: carry[0] < {w.show(self.stop)}"
        return w.callee(self, "lax.while_loop", python_while, "jnp")(goes_on, step, (start, init)) + "[1]"

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        def while_loop(goes_on: Function, f: Function, carry: Any) -> Any:
            rounds = 0
            while goes_on(carry):
                jnp.at_most(_MOST_ROUNDS, rounds := rounds + 1)
                carry = f(carry)
            return carry

        return {"lax.while_loop": while_loop}


def python_for(i: Any, stop: Any, f: Function, carry: Any, **_: Any) -> Any:
    while i < stop:
        i, carry = i + 1, f(i, carry)
    return carry


def python_while(jnp: Any, goes_on: Function, f: Function, carry: Any) -> Any:
    carry = tree_map(jnp.asarray, carry)  # which `+=` cannot change
    while goes_on(carry):
        carry = f(carry)
    return carry
