"""All that the engine asks of a construct. `transfuzz/constructs/` has the answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from transfuzz.program import walk
from transfuzz.program.known import Known, Values
from transfuzz.program.mesh import Spec
from transfuzz.program.names import Arg, Def, Output, Packing, Result, State, Use
from transfuzz.program.nodes import option
from transfuzz.program.syntax import Block, Program, Statement
from transfuzz.program.traces import Nest, Value

C = TypeVar("C", bound="Construct")
Outputs = list[tuple[Def, Value]]

CONSTRUCTS: dict[str, type[Construct]] = {}  # by keyword, in the order in which they are drawn from


def register(kind: type[C]) -> type[C]:
    CONSTRUCTS[kind.keyword] = kind
    return kind


@dataclass(frozen=True, kw_only=True)
class Construct(Statement):
    """A transformation or higher-order function, its function and the one call of it.

    A new one needs a `keyword`, `enter`, `output_values`, `write` and `meaning`. Every other default is the
    cautious one, with which less is drawn around it and inside it.
    """

    keyword: ClassVar[str]

    body: Block = Block()
    takes: Packing = option(Packing.PLAIN)
    returns: Packing = option(Packing.PLAIN)
    twice: bool = option(False, trait="called twice")  # it is called once before, only to fill JAX's caches
    boxed: bool = option(False, trait="hijax type")  # its floats go in and out as `boxes.py` says
    by_keyword: bool = option(False, trait="keyword argument")  # it is how the last argument is passed

    # What it needs of JAX. `language.py` says what a feature is.

    opens_area: ClassVar[bool] = False  # a program of its area is built around it, or another such
    needs: ClassVar[tuple[str, ...]] = ()
    may_use: ClassVar[tuple[str, ...]] = ()  # the features behind its options
    flags: ClassVar[tuple[str, ...]] = ()  # those that bear on it
    imports: ClassVar[Mapping[str, str]] = {}  # for each pattern in its text, the line that provides it

    # Its structure.

    @property
    def closure(self) -> tuple[Use, ...]:
        """The operands that are not passed, but read by a function that goes with the body."""
        return ()

    @property
    def held(self) -> set[int]:
        """All that its functions hold without being given it as an array."""
        return walk.captured(self) | {use.id for use in self.closure}

    def functions(self) -> list[tuple[Block, list[Result]]]:
        return [(self.body, walk.results(self))]

    # Its typing, and what JAX accepts.

    transposable: ClassVar[bool] = False  # as it stands, if its function is linear
    in_step: ClassVar[bool] = False  # all examples of a map around it run the same statements, underived
    in_step_on_devices: ClassVar[bool] = False  # and so do all devices, though it differentiates
    takes_ref_arguments: ClassVar[bool] = False
    goes_by_rows: ClassVar[bool] = False  # of its arguments
    may_be_boxed: ClassVar[bool] = False
    takes_keywords: ClassVar[bool] = False
    takes_keys: ClassVar[bool] = False  # typed keys of `jax.random`
    keeps_weak_types: ClassVar[bool] = False  # an output is weakly typed just if its function's result is
    maps_unseen: ClassVar[bool] = False  # JAX builds it with a `vmap`

    def enter(self, known: Known, nest: Nest) -> Nest:
        """Binds its params, and gives the traces around its body, which may not have been drawn yet."""
        raise NotImplementedError

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        """The type of each output, and whether it is sure to be a JAX array."""
        raise NotImplementedError

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        """Raises if JAX refuses it by design, or notes that JAX may. `inputs` are operands and `closure`."""

    def accept_in(self, program: Program, known: Known) -> None:
        """The same, for what turns on the whole program."""

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        """Those that its function closes over."""
        return False

    def may_write_refs(self, known: Known) -> bool:
        return False

    def may_write_argument(self, known: Known, arg: Arg) -> bool:
        """A ref that it is passed."""
        return self.may_write_refs(known)

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        """Whether an effect in its function happens just as often as in the Python loops."""
        return False

    def keeps_varying_types(self, known: Known) -> bool:
        """Carries, branches, tangents and refs must agree in how they vary."""
        return False

    # Its types on a mesh.

    on_mesh: ClassVar[bool] = False  # it takes sharded and varying values, if `alike` and the next hold
    takes_varying: ClassVar[bool] = False  # it takes varying values, though no sharded ones

    def fits_mesh(self, known: Known) -> bool:
        """With these options."""
        return self.on_mesh

    def alike(self) -> Iterator[Sequence[Use]]:
        """Values whose shardings JAX wants the same."""
        yield from ()

    def cast_to_varying(self) -> Sequence[Use]:
        """Values that have to vary over all manual axes, for their types to agree."""
        return [value for values in self.alike() for value in values]

    def param_specs(self, known: Known) -> Mapping[int, Spec | None]:
        """Of the params that are not sharded as their arguments are."""
        return {}

    # Its meaning, and its references. `write` names the plain Python that stands in for it.

    without: ClassVar[str] = ""  # the row of the "works if" table, if plain Python can stand in
    in_python_loops: ClassVar[bool] = False  # that stand-in means the same, so the reference uses it
    branches_in_python: ClassVar[bool] = False  # and needs a concrete predicate
    needs_jit: ClassVar[bool] = False  # `disable_jit` refuses it
    becomes_scan: ClassVar[bool] = False  # at least under a map
    keeps_zeros_symbolic: ClassVar[bool] = False  # or else it may instantiate a zero tangent

    @classmethod
    def meaning(cls, jnp: Any) -> dict[str, Any]:
        """What the names in its text, such as `lax.scan`, are to the model, whose `Arrays` is `jnp`."""
        raise NotImplementedError

    def stages_in_python_loops(self, flags: Sequence[str]) -> bool:
        """Whether it traces its function even there."""
        return self.is_reimplemented(flags)

    def is_reimplemented(self, flags: Sequence[str]) -> bool:
        """Whether it gets one of JAX's coming implementations of custom rules, which trace first."""
        return any(flag.startswith("jax_custom_") for flag in flags if flag in self.flags)

    def may_scan_no_rows(self, values: Values) -> bool:
        """Even if no array is empty."""
        return False

    def can_be_replaced(self, program: Program, values: Values) -> bool:
        """By its stand-in, while the other constructs stay."""
        return True

    # Its simplifications.

    plainer: ClassVar[type[Construct] | None] = None  # a commoner construct that may do as well
    only_stages: ClassVar[bool] = False  # perhaps: all that matters may be that its body is traced

    def as_plainer(self, values: Values) -> Iterator[list[Statement]]:
        """Statements that define what it does, though perhaps in other types."""
        if self.plainer:
            yield [self.turned_into(self.plainer)]

    def turned_into(self, kind: type[C], **changes: Any) -> C:
        shared = {
            name: getattr(self, name) for name in walk.field_names(self) if name in kind.__dataclass_fields__
        }
        return kind(**shared | changes)

    def params_when_inlined(self) -> dict[int, int]:
        """The value that stands for each param, if its body takes its place."""
        return {arg.param.id: arg.value.id for arg in walk.arguments(self)}

    def outputs_when_inlined(self, function: int) -> dict[int, int]:
        """The result that then stands for each output, where one does."""
        states = {state.name.id: state.update.id for state in walk.find(State, self, into_blocks=False)}
        return states | {out.name.id: out.value.id for out in walk.find(Output, self, into_blocks=False)}

    # How findings are told apart.

    made_of: ClassVar[tuple[str, ...]] = ()  # what JAX builds it from, outermost first; `a|b` is either
    family: ClassVar[str] = ""  # constructs of one family can stand in for one another in one bug
    wider_family: ClassVar[str] = ""  # and so can these, if a traceback pins the cause down
    more_traits: ClassVar[tuple[str, ...]] = ()  # besides those of its fields

    def traits(self, values: Values) -> Iterator[str]:
        """Those of `more_traits` that hold."""
        yield from ()


def constructs_in(block: Block) -> list[Construct]:
    return [statement for statement in block.statements if isinstance(statement, Construct)]


def holds_refs(node: object) -> bool:
    return any(inner.makes_refs for inner in walk.find(Statement, node))
