"""Mutable refs. Each other construct says whether its function may read and write those around it."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from transfuzz.constructs.subscripts import (
    DYNAMIC_SLICE,
    Computed,
    Span,
    Subscript,
    is_basic,
    picked,
    subscript_text,
)
from transfuzz.model.arrays import Arrays
from transfuzz.model.mutable import Ref
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.known import Known
from transfuzz.program.mesh import REPLICATED, Spec
from transfuzz.program.names import Arg, Def, Output, Use
from transfuzz.program.nodes import choice, option
from transfuzz.program.old_names import FREEZE, NEW_REF
from transfuzz.program.render.statements import write_block
from transfuzz.program.syntax import Program, Statement, Written
from transfuzz.program.text.expressions import call
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, Value, accept_choice, array
from transfuzz.program.types import DType, Origin, Type, require
from transfuzz.refusals import KNOWN_GAP, REF_ON_ONE_DEVICE, Refusal

REF_DTYPES = DType.FLOAT, DType.COMPLEX, DType.INT
# Whether JAX batches a ref or an index is its own choice.
SEVERAL_INDEXERS = (
    Refusal("Batching with multiple indexers not supported", ("primitives.py",), ">=0.7.0", KNOWN_GAP),
    Refusal("Multiple indexers are not supported for `addupdate`", ("discharge.py",), ">=0.11.2", KNOWN_GAP),
    Refusal("Only single indexer is supported", ("discharge.py",), ">=0.7.0,<0.11.2", KNOWN_GAP),
)
_EAGER_VIEW = Refusal("^NotImplementedError: $", ("core.py",), "<0.12.0", KNOWN_GAP)
BATCHED_SLICE = Refusal(
    "No support for vmapping over nontrivial slices", ("primitives.py",), ">=0.7.0", KNOWN_GAP
)


@dataclass(frozen=True)
class Held(Arg):
    """Its param is a ref, which starts as `value` and ends as `final`."""

    final: Def | None

    def falls_with(self, name: int) -> bool:
        return self.param.id == name  # it can do without its final value

    def pruned(self, used: Container[int]) -> Self:
        return replace(self, final=None) if self.final and self.final.id not in used else self


@dataclass(frozen=True, kw_only=True)
class NewRef(Construct):
    """The life of some refs. Its body is no function, and runs where it stands."""

    keyword = "new_ref"

    args: tuple[Held, ...]
    outputs: tuple[Output, ...] = ()
    freezes: bool = choice(True, tries=[False])  # or else it only reads them at the end

    area, needs, may_use = "refs", (NEW_REF,), (DYNAMIC_SLICE,)
    opens_area = on_mesh = in_step = makes_refs = True

    def enter(self, known: Known, nest: Nest) -> Nest:
        require(self.args and not self.twice, "it makes refs, once")
        for arg in self.args:
            require(known.type(arg.value).dtype in REF_DTYPES, "no such ref")
            known[arg.param] = Value(known.type(arg.value), nest.carried, is_ref=True)
        made = {arg.param.id for arg in self.args}
        return replace(nest, readable=nest.readable | made, writable=nest.writable | made)

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        ends = [(arg.final, array(known.type(arg.value))) for arg in self.args if arg.final]
        return ends + [(out.name, known[out.value]) for out in self.outputs]

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return True

    def may_write_refs(self, known: Known) -> bool:
        return True

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return True

    def accept_in(self, program: Program, known: Known) -> None:
        if program.mesh:
            known.refusals.update(REF_ON_ONE_DEVICE)

    def cast_to_varying(self) -> Sequence[Use]:
        return [arg.value for arg in self.args]

    def write(self, w: Writer) -> Written:
        for arg in self.args:
            w.spell(arg.param, w.named(call(w.spelling(NEW_REF), w.show(arg.value)), "ref"))
        write_block(w, self.body)
        final = w.spelling(FREEZE) + "({})" if self.freezes else "{}[...]"
        *ends, last = [
            *((out.name, w.show(out.value)) for out in self.outputs),
            *((arg.final, final.format(w.show(arg.param))) for arg in self.args if arg.final),
        ]
        for name, expression in ends:
            w.bind(name, expression)
        return last

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        def new_ref(value: Any) -> Ref:
            jnp.cells.append(cell := SimpleNamespace(value=value))
            return Ref(jnp, cell, jnp.labels(value))

        return {
            NEW_REF: new_ref,
            FREEZE: lambda ref: ref[...],
            "jax.ref.swap": Ref.swap,
            "jax.ref.addupdate": Ref.addupdate,
            DYNAMIC_SLICE: lambda start, size: slice(int(start), int(start) + size),
        }

    def outputs_when_inlined(self, function: int) -> dict[int, int]:
        starts = {arg.final.id: arg.value.id for arg in self.args if arg.final}
        return starts | super().outputs_when_inlined(function)


@dataclass(frozen=True)
class Access(Statement):
    """Reads a ref if it has a `name`, and writes it if it has a `value`; with both it swaps."""

    ref: Use
    name: Def | None = choice(None, tries=[None])
    value: Use | None = choice(None, tries=[None])
    row: Use | None = option(None)  # as format 1 has it, for an `index` that is one computed row
    adds: bool = option(False)
    view: tuple[Subscript, ...] = option(())  # taken first, with `.at`
    index: tuple[Subscript, ...] = option(())
    from_end: bool = option(False)  # the index starts with `...`
    stopped: bool = option(False)  # the value goes through `stop_gradient`

    area = "refs"
    takes_refs = is_gated = True

    @property
    def written_ref(self) -> Use | None:
        return self.ref if self.value else None

    @property
    def subscripts(self) -> tuple[Subscript, ...]:
        return (Computed(self.row),) if self.row else self.index

    def elements(self, type_of: Callable[[Use], Type]) -> tuple[Any, Any]:
        """The labels of those in its view, and of those that it reads or writes."""
        type = type_of(self.ref)
        require(all(map(is_basic, self.view)), "a view is of slices and single rows")
        view = picked(np.arange(type.size).reshape(type.shape), self.view, type_of)
        skipped = [Span()] * (view.ndim - len(self.subscripts)) if self.from_end else []
        return view, picked(view, [*skipped, *self.subscripts], type_of)

    def sharding_to_write(self, known: Known) -> Spec:
        spec = known.placed.spec(self.ref)
        if spec is None or (spec != REPLICATED and (self.view or self.subscripts)):
            raise Refused("the sharding of these elements is not known")
        return spec

    def typecheck(self, known: Known, nest: Nest) -> None:
        require(self.name or self.value, "it neither reads nor writes")
        require(not self.adds or not self.name, "adding gives nothing")
        indices = [known[x.index] for x in self.subscripts if isinstance(x, Computed)]
        with known.acceptance():
            if self.ref.id not in (nest.writable if self.value else nest.readable):
                raise Refused("this ref is out of reach")
            if self.value and self.ref.id in nest.plumbing and not self.stopped:
                raise Refused("a ref from outside a derivative takes no tangent")
            if self.value and known.placed.spec(self.value) != self.sharding_to_write(known):
                raise Refused("JAX refuses another sharding only once it discharges the write")
            accept_choice(indices)
        if self.view:
            known.refusals.update([*SEVERAL_INDEXERS, _EAGER_VIEW])
        if any(isinstance(x, Computed) and x.size for x in self.index):
            known.refusals.add(BATCHED_SLICE)
        ref, others = known[self.ref], [*indices, *([known[self.value]] if self.value else [])]
        require(ref.is_ref and not any(x.is_ref or x.is_linear for x in others), "it takes arrays")
        _, elements = self.elements(known.type)
        type = replace(ref.type, shape=np.shape(elements))
        require(type.size or not (self.view or self.subscripts), "it takes no element")
        if self.value:
            require(known.type(self.value) == type, "a ref keeps its type")
            require(self.adds or np.unique(elements).size == type.size, "two writes may go to one element")
        if self.name:
            known[self.name] = Value(type, nest.owners([ref, *others]), origin=Origin.JAX)

    def write(self, w: Writer) -> Written:
        ref, shape = w.show(self.ref), self.elements(w.type)[0].shape
        if self.view:
            ref += f".at[{', '.join(subscript_text(self.view, w.type(self.ref).shape, w.show))}]"
        lengths = shape[len(shape) - len(self.subscripts) :] if self.from_end else shape
        parts = subscript_text(self.subscripts, lengths, w.show)
        index = ", ".join(["...", *parts] if self.from_end or not parts else parts)
        if not self.value:
            return self.name, f"{ref}[{index}]"
        value = call("lax.stop_gradient", w.show(self.value)) if self.stopped else w.show(self.value)
        if not (self.name or self.adds or w.is_gated):
            return None, f"{ref}[{index}] = {value}"
        key = f"np.s_[{index}]" if "," in index or ":" in index else index
        return self.name, call("jax.ref.addupdate" if self.adds else "jax.ref.swap", ref, key, value)
