"""`lax.cond` and `lax.switch`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function
from transfuzz.ops.apply import Apply
from transfuzz.program import walk
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.flags import CONSTANT_FOLDING
from transfuzz.program.known import Known, Values
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Arg, Def, Output, Result, Use
from transfuzz.program.nodes import choice, option
from transfuzz.program.render.statements import arg_values, function, names, one_param, one_value, params
from transfuzz.program.syntax import Block, Program, Statement, Written
from transfuzz.program.text.expressions import pack
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, TraceKind, Value, array
from transfuzz.program.types import DType, Type, require
from transfuzz.refusals import KNOWN_GAP, Refusal

SEVERAL_OPERANDS = "jax.lax.switch(operands)"
# Jacobians and custom rules bring a `vmap` or a partial evaluation of their own, unseen in the nest.
REF_IN_BRANCH = Refusal("State effect not supported in", ("conditionals.py",), ">=0.7.2", KNOWN_GAP)


@dataclass(frozen=True)
class Merged(Output):
    otherwise: Result


@dataclass(frozen=True, kw_only=True)
class Cond(Construct):
    """`body` is the true branch. Both branches bind the same params."""

    keyword = "cond"

    predicate: Use
    args: tuple[Arg, ...]
    otherwise: Block = Block()
    outputs: tuple[Merged, ...] = ()
    spread: bool = option(False)  # its operands are separate arguments, and not one pytree

    may_use = (SEVERAL_OPERANDS,)
    flags: ClassVar[tuple[str, ...]] = (CONSTANT_FOLDING,)
    on_mesh = transposable = in_python_loops = branches_in_python = only_stages = True
    takes_ref_arguments = may_be_boxed = takes_keys = True
    without, wider_family = "with a Python if for cond", "staging"
    decided_by: ClassVar[DType] = DType.BOOL

    def functions(self) -> list[tuple[Block, list[Result]]]:
        return [
            (self.body, [out.value for out in self.outputs]),
            (self.otherwise, [out.otherwise for out in self.outputs]),
        ]

    def enter(self, known: Known, nest: Nest) -> Nest:
        inner = nest.push(TraceKind.STAGING)
        known.bind(self.args, inner.since(nest))
        return inner

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(known.type(self.predicate) == Type(self.decided_by), "bad predicate")
        require(all(known.type(o.value) == known.type(o.otherwise) for o in self.outputs), "branches differ")
        return [(out.name, array(known.type(out.value))) for out in self.outputs]

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        known.accept_branching([self.predicate], nest)
        if any(known[use].is_ref for use in walk.find(Use, self)):
            known.refusals.add(REF_IN_BRANCH)

    def alike(self) -> Iterator[Sequence[Use]]:
        return ((out.value, out.otherwise) for out in self.outputs)

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return {out.name.id: known.placed.spec(out.value) for out in self.outputs}

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        """JAX does not batch a choice that has effects."""
        return not nest.of_kind(TraceKind.BATCHING)

    def may_write_refs(self, known: Known) -> bool:
        return True

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return not (nest.of_kind(TraceKind.BATCHING) or nest.may_be_mapped)

    def write(self, w: Writer) -> Written:
        parameters = params(self, self.args) if self.spread else [one_param(self, self.args)]
        operands = arg_values(w, self, self.args) if self.spread else [one_value(w, self, self.args)]
        if_true, if_false = (
            function(w, self, stem, parameters, pack(self.returns, returned), block)
            for stem, (block, returned) in zip(["if_true", "if_false"], self.functions(), strict=True)
        )
        return names(self, self.outputs), self.write_choice(w, if_true, if_false, operands)

    def write_choice(self, w: Writer, if_true: str, if_false: str, operands: Sequence[Any]) -> str:
        return w.callee(self, "lax.cond", python_if)(w.show(self.predicate), if_true, if_false, *operands)

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        def switch(index: Any, branches: list[Function], *operands: Any) -> Any:
            """Under `vmap` JAX runs every branch, so those not taken have to be tame as well."""
            cells, ends = list(jnp.cells), []
            before = [cell.value for cell in cells]
            for branch in branches:
                ends.append((branch(*operands), [cell.value for cell in cells]))
                _assign(cells, before)
            out, after = ends[int(np.clip(index, 0, len(ends) - 1))]
            _assign(cells, after)
            return out

        def cond(predicate: Any, if_true: Function, if_false: Function, *operands: Any) -> Any:
            return switch(int(predicate), [if_false, if_true], *operands)

        return {"lax.cond": cond, "lax.switch": switch}

    def can_be_replaced(self, program: Program, values: Values) -> bool:
        return values[self.predicate.id].is_concrete

    def outputs_when_inlined(self, function: int) -> dict[int, int]:
        return {out.name.id: (out.otherwise if function else out.value).id for out in self.outputs}


@dataclass(frozen=True, kw_only=True)
class Switch(Cond):
    """Its predicate is an index into `branches`, each of which is `body` if true, and else `otherwise`."""

    keyword = "switch"

    branches: tuple[bool, ...] = choice((False, True), tries=[(False, True)])

    flags, decided_by = (), DType.INT
    without, plainer, made_of = "with a Python if for switch", Cond, ("cond",)

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(len(set(self.branches)) == 2, "a branch is not used")
        return super().output_values(known, inner)

    def write_choice(self, w: Writer, if_true: str, if_false: str, operands: Sequence[Any]) -> str:
        branches = [if_true if is_true else if_false for is_true in self.branches]
        return w.callee(self, "lax.switch", python_switch)(w.show(self.predicate), branches, *operands)

    def as_plainer(self, values: Values) -> Iterator[list[Statement]]:
        fresh = Def(max(values) + 1)
        for op in ("greater", "less"):
            yield [Apply(fresh, op, (self.predicate,)), self.turned_into(Cond, predicate=Use(fresh.id))]


def _assign(cells: list[Any], values: list[Any]) -> None:
    for cell, value in zip(cells, values, strict=True):
        cell.value = value


def python_if(predicate: Any, if_true: Function, if_false: Function, *operands: Any) -> Any:
    return if_true(*operands) if predicate else if_false(*operands)


def python_switch(index: Any, branches: list[Function], *operands: Any) -> Any:
    return branches[sum(bool(index > i) for i in range(len(branches) - 1))](*operands)
