"""`lax.scan` and `lax.map`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from transfuzz.constructs.row_by_row import (
    bind_states,
    final_states,
    finals,
    row_specs,
    stack_rows,
    state_specs,
    take_row,
    takes_rows_of_refs,
    updates,
)
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function
from transfuzz.ops.apply import Apply
from transfuzz.program import walk
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.flags import CONSTANT_FOLDING
from transfuzz.program.known import Known, Values
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Arg, Output, State, Use
from transfuzz.program.nodes import choice, option
from transfuzz.program.render.statements import function, names, one_param, one_value, results
from transfuzz.program.syntax import Program, Statement, Written
from transfuzz.program.text.expressions import given
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value, array
from transfuzz.program.types import require
from transfuzz.refusals import Refusal
from transfuzz.trees import tree_leaves, tree_map

BATCH_SIZE = "jax.lax.map(batch_size)"

# The program does not choose the axis along which a `vmap` batches a ref that is made inside it.
BATCHED_REF = Refusal("a scan over a Ref batched along its leading axis", ("loops.py",), ">=0.12.0")


class OverRows(Construct):
    args: tuple[Arg, ...]
    outputs: tuple[Output, ...]

    on_mesh = goes_by_rows = takes_keys = True

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        if any((spec := known.placed.spec(arg.value)) is None or spec.at(0) for arg in self.args):
            raise Refused("a loop does not go over an explicitly sharded axis")
        if any(value.is_ref for value in inputs):
            known.refusals.add(BATCHED_REF)

    def can_be_replaced(self, program: Program, values: Values) -> bool:
        return not takes_rows_of_refs(self)

    def param_specs(self, known: Known) -> Mapping[int, Spec | None]:
        return row_specs(known, ((arg, 0) for arg in self.args))

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {y.name.id: (spec := known.placed.spec(y.value)) and spec.with_dim(0) for y in self.outputs}


@dataclass(frozen=True, kw_only=True)
class Scan(OverRows):
    """`args` are the `xs`, and `outputs` the `ys`."""

    keyword = "scan"

    states: tuple[State, ...]
    args: tuple[Arg, ...]
    outputs: tuple[Output, ...] = ()
    length: int = choice(tries=[1])
    reverse: bool = option(False)
    unroll: int = option(1)

    flags = (CONSTANT_FOLDING,)
    transposable = in_step = in_python_loops = becomes_scan = only_stages = True
    takes_ref_arguments = may_be_boxed = True
    without, wider_family = "with a Python loop for scan", "staging"

    def enter(self, known: Known, nest: Nest) -> Nest:
        inner = nest.push(TraceKind.STAGING)
        known.bind(self.args, inner.since(nest), axis=0)
        bind_states(known, self.states, inner)
        return inner

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(self.length >= 0 and self.unroll > 0, "a negative count")
        require(not any(known[state.value].is_ref for state in self.states), "a ref is not carried")
        require(self.length or not any(x.is_ref for x in known.passed(self.args)), "a ref has no rows")
        return final_states(known, self.states) + _rows(known, self.args, self.outputs, self.length)

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return True

    def may_write_refs(self, known: Known) -> bool:
        """The Python loops run a body once even for no rows, to see what it returns."""
        return self.length > 0

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return self.length > 0

    def keeps_varying_types(self, known: Known) -> bool:
        return not self.states

    def alike(self) -> Iterator[Sequence[Use]]:
        return ((state.value, state.update) for state in self.states)

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {**super().output_specs(known, context), **state_specs(known, self.states)}

    def write(self, w: Writer) -> Written:
        parameters = one_param(self, self.states), one_param(self, self.args)
        step = function(
            w, self, "step", parameters, (updates(self, self.states), results(self, self.outputs))
        )
        options: dict[str, object] = {} if self.args and not w.boxes(self) else {"length": self.length}
        options |= given(reverse=self.reverse, unroll=self.unroll > 1 and self.unroll)
        scan = w.callee(self, "lax.scan", loop_scan, "jnp")
        expression = scan(step, one_value(w, self, self.states), one_value(w, self, self.args), **options)
        return (finals(self, self.states), names(self, self.outputs)), expression

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"lax.scan": partial(loop_scan, jnp)}

    def may_scan_no_rows(self, values: Values) -> bool:
        return not self.length

    def with_lengths(self, change: Callable[[int], int]) -> Self:
        return replace(self, length=change(self.length))


@dataclass(frozen=True, kw_only=True)
class Map(OverRows):
    keyword = "map"

    args: tuple[Arg, ...]
    outputs: tuple[Output, ...] = ()
    batch_size: int | None = option(None, trait="batch_size")

    may_use = (BATCH_SIZE,)
    transposable = in_step = in_python_loops = becomes_scan = only_stages = True
    without, wider_family, plainer = "with a Python loop for map", "staging", Scan
    made_of = "scan", "vmap"  # with a `batch_size`

    def enter(self, known: Known, nest: Nest) -> Nest:
        inner = (nest.push(TraceKind.BATCHING) if self.batch_size else nest).push(TraceKind.STAGING)
        known.bind(self.args, inner.since(nest), axis=0)
        return inner

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(self.args, "a map has xs")
        length = known.type(self.args[0].value).shape[0]
        require(self.batch_size is None or (self.batch_size > 0 and length), "a batch of nothing")
        return _rows(known, self.args, self.outputs, length)

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return not self.batch_size

    def may_write_refs(self, known: Known) -> bool:
        return all(x.type.shape[:1] > (0,) for x in known.passed(self.args))

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return not self.batch_size and self.may_write_refs(known)

    def keeps_varying_types(self, known: Known) -> bool:
        return True

    def write(self, w: Writer) -> Written:
        f = function(w, self, "each", [one_param(self, self.args)], results(self, self.outputs))
        mapped = w.callee(self, "lax.map", loop_map, "jnp")
        return names(self, self.outputs), mapped(
            f, one_value(w, self, self.args), **given(batch_size=self.batch_size)
        )

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"lax.map": partial(loop_map, jnp)}

    def may_scan_no_rows(self, values: Values) -> bool:
        """Some releases map over the rows that no whole batch takes, even if there are none."""
        length = values[self.args[0].value.id].type.shape[0]
        return self.batch_size is not None and (self.batch_size > length or is_mapped_in_turn(self))

    def as_plainer(self, values: Values) -> Iterator[list[Statement]]:
        yield [self.turned_into(Scan, states=(), length=values[self.args[0].value.id].type.shape[0])]


def is_mapped_in_turn(node: object) -> bool:
    """Whether it holds something that is no loop, and that a map makes a `scan` of."""
    inner = (each for each in walk.find(Construct, node) if not isinstance(each, Scan | Map))
    return any(each.becomes_scan for each in inner) or any(
        x.op == "pure_callback" for x in walk.find(Apply, node)
    )


def _rows(known: Known, xs: Iterable[Arg], ys: Iterable[Output], length: int) -> Outputs:
    require(all(x.type.shape[0] == length for x in known.passed(xs)), "xs of other length")
    return [(y.name, array(known.type(y.value).with_axis(0, length))) for y in ys]


def loop_scan(
    jnp: Any, f: Function, carry: Any, xs: Any, length: int = 0, reverse: bool = False, **_: Any
) -> Any:
    size = length if xs is None else tree_leaves(xs)[0].shape[0]
    ys = [None] * (size or 1)
    for i in sorted(range(len(ys)), reverse=reverse):
        updated, ys[i] = f(carry, tree_map(lambda x, i=i: take_row(jnp, x, 0, i), xs))
        carry = updated if size else carry
    return carry, tree_map(lambda *rows: stack_rows(jnp, rows, 0, size), *ys)


def loop_map(jnp: Any, f: Function, xs: Any, **_: Any) -> Any:
    return loop_scan(jnp, lambda carry, x: (carry, f(x)), None, xs)[1]
