"""Mutable refs. Each other construct says whether its function may read and write those around it."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any, Self

from transfuzz.model.arrays import Arrays
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.nodes import choice, option
from transfuzz.program.render.statements import write_block
from transfuzz.program.render.text import call
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import Arg, Def, Output, Statement, Use, Written
from transfuzz.program.traces import Nest, Refused, Value, accept_choice, array
from transfuzz.program.typecheck import Checker
from transfuzz.program.types import DType, Origin, Type, require

REF_DTYPES = DType.FLOAT, DType.COMPLEX, DType.INT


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

    needs = ("jax.new_ref",)
    in_step = makes_refs = True

    def enter(self, known: Checker, nest: Nest) -> Nest:
        require(self.args and not self.twice, "it makes refs, once")
        for arg in self.args:
            require(known.type(arg.value).dtype in REF_DTYPES, "no such ref")
            known[arg.param] = Value(known.type(arg.value), nest.carried, is_ref=True)
        made = {arg.param.id for arg in self.args}
        return replace(nest, readable=nest.readable | made, writable=nest.writable | made)

    def output_values(self, known: Checker, inner: Nest) -> Outputs:
        ends = [(arg.final, array(known.type(arg.value))) for arg in self.args if arg.final]
        return ends + [(out.name, known[out.value]) for out in self.outputs]

    def may_read_refs(self, known: Checker, nest: Nest) -> bool:
        return True

    def may_write_refs(self, known: Checker) -> bool:
        return True

    def write(self, w: Writer) -> Written:
        for arg in self.args:
            w.spell(arg.param, w.named(call("jax.new_ref", w.show(arg.value)), "ref"))
        write_block(w, self.body)
        *ends, last = [
            *((out.name, w.show(out.value)) for out in self.outputs),
            *((arg.final, call("jax.freeze", w.show(arg.param))) for arg in self.args if arg.final),
        ]
        for name, expression in ends:
            w.bind(name, expression)
        return last

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        def new_ref(value: Any) -> Ref:
            jnp.cells.append(ref := Ref(jnp, value))
            return ref

        accesses = {"jax.ref.swap": Ref.swap, "jax.ref.addupdate": Ref.addupdate}
        return {"jax.new_ref": new_ref, "jax.freeze": lambda ref: ref.value, **accesses}

    def outputs_when_inlined(self, function: int) -> dict[int, int]:
        starts = {arg.final.id: arg.value.id for arg in self.args if arg.final}
        return starts | super().outputs_when_inlined(function)


@dataclass(frozen=True)
class Access(Statement):
    """Reads a ref if it has a `name`, and writes it if it has a `value`; with both it swaps."""

    ref: Use
    name: Def | None = choice(None, tries=[None])
    value: Use | None = choice(None, tries=[None])
    row: Use | None = option(None)  # an index of any size, which wraps around; None stands for the whole
    adds: bool = option(False)

    takes_refs = True

    @property
    def written_ref(self) -> Use | None:
        return self.ref if self.value else None

    def typecheck(self, known: Checker, nest: Nest) -> None:
        require(self.name or self.value, "it neither reads nor writes")
        require(not self.adds or not self.name, "adding gives nothing")
        with known.acceptance():
            if self.ref.id not in (nest.writable if self.value else nest.readable):
                raise Refused("this ref is out of reach")
            accept_choice([known[self.row]] if self.row else [])
        ref, others = known[self.ref], [known[use] for use in (self.value, self.row) if use]
        require(not any(value.is_ref or value.is_linear for value in others), "it takes arrays")
        type = ref.type
        if self.row:
            require(known.type(self.row) == Type(DType.INT) and type.shape[:1] > (0,), "there is no such row")
            type = type.without_axis(0)
        require(not self.value or known.type(self.value) == type, "a ref keeps its type")
        if self.name:
            known[self.name] = Value(type, nest.owners([ref, *others]), origin=Origin.JAX)

    def write(self, w: Writer) -> Written:
        ref = w.show(self.ref)
        index = f"{w.show(self.row)} % {w.type(self.ref).shape[0]}" if self.row else "..."
        if not self.value:
            return self.name, f"{ref}[{index}]"
        if self.name or self.adds:
            update = "jax.ref.swap" if self.name else "jax.ref.addupdate"
            return self.name, call(update, ref, index, w.show(self.value))
        return None, f"{ref}[{index}] = {w.show(self.value)}"


@dataclass
class Ref:
    """It holds a value of the model, so derivatives flow through it as through a variable."""

    jnp: Arrays
    value: Any

    def __getitem__(self, row: Any) -> Any:
        return self.value if row is ... else self.value[int(row)]

    def __setitem__(self, row: Any, new: Any) -> None:
        if row is not ...:
            new = self.jnp.stack([new if i == row else self[i] for i in range(self.value.shape[0])], 0)
        self.value = new

    def swap(self, row: Any, new: Any) -> Any:
        old, self[row] = self[row], new
        return old

    def addupdate(self, row: Any, more: Any) -> None:
        self[row] = self.jnp.add(self[row], more)
