"""`jax.export`: a function is exported, perhaps goes through bytes, and is called."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transfuzz.constructs.call import StagedCall, no_jit
from transfuzz.constructs.jit import Jit
from transfuzz.constructs.sealed import accept_sealed, rederived
from transfuzz.constructs.vmap import Vmap, goes_row_by_row
from transfuzz.model.autodiff import Function
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.known import Known
from transfuzz.program.names import Packing
from transfuzz.program.nodes import option
from transfuzz.program.syntax import Statement
from transfuzz.program.text.expressions import call, given
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value
from transfuzz.program.types import require
from transfuzz.refusals import KNOWN_GAP, Refusal

EXPORT, BYTES = "jax.export.export", "flatbuffers"
# Under `disable_jit`, the `scan` of a sequential batching rule is a Python loop.
_SYMBOLIC_LOOP = Refusal("'_DimExpr' object cannot be interpreted as an integer", ("loops.py",))
# The batching rule of a convolution multiplies its groups by the number of examples.
_SYMBOLIC_GROUPS = Refusal("Convolutions with non-static strides", ("convolution.py",), reason=KNOWN_GAP)


@dataclass(frozen=True, kw_only=True)
class Exported(StagedCall):
    keyword = "export"

    vjp_order: int | None = option(None, trait="serialized")  # None if it does not go through bytes

    area, needs, may_use = "staging", (EXPORT,), (BYTES,)
    plainer, without = Jit, "without the export"
    opens_area = in_python_loops = True

    def enter(self, known: Known, nest: Nest) -> Nest:
        inner = rederived(nest, known.passed(self.args))
        known.bind(self.args, inner.since(nest))
        return inner

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        order = _accept_exported(self, nest, closure, inputs)
        require(self.vjp_order in (None, order), "it is serialized with just the derivatives that are taken")

    def write_call(self, w: Writer, f: str, arguments: list[Any]) -> str:
        if w.replaces(self.keyword):
            return call(w.stand_in(no_jit)(f), *arguments)
        options = {} if self.vjp_order is None else {"vjp_order": self.vjp_order}
        return call(w.stand_in(exported)(f, **options), *arguments)


@dataclass(frozen=True, kw_only=True)
class SymbolicMap(Vmap):
    """A `vmap` that is exported for any number of examples, so that each batching rule meets a symbol."""

    keyword = "symbolic_shape"

    area, needs, plainer, made_of = "staging", (EXPORT,), Vmap, ("export", "vmap")
    without, more_traits = "with a Python loop for the exported vmap", ()
    opens_area = True
    on_mesh = transposable = in_step = keeps_zeros_symbolic = takes_ref_arguments = may_be_boxed = False
    keeps_weak_types = False  # it is exported for types that are not weak

    def enter(self, known: Known, nest: Nest) -> Nest:
        require(not self.named and self.takes is Packing.PLAIN, "it has no options")
        return self.enter_within(rederived(nest, known.passed(self.args)), known, nest, has_name=False)

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        require(self.size(known), "a symbol stands for 1 or more")
        _accept_exported(self, nest, closure, inputs)
        known.refusals.add(_SYMBOLIC_GROUPS)
        if any(map(goes_row_by_row, walk.find(Statement, self))):
            known.refusals.add(_SYMBOLIC_LOOP)

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return False

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return False

    def mapped(self, w: Writer, f: str, options: dict[str, Any]) -> str:
        if w.for_model or w.replaces(self.keyword):
            return super().mapped(w, f, options)
        axes = tuple(arg.axis for arg in self.args)
        return w.stand_in(exported)(call("jax.vmap", f, **options), **given(symbolic_axes=axes))


def _accept_exported(node: Construct, nest: Nest, closure: list[Value], inputs: list[Value]) -> int:
    """Gives the order of the derivatives that reach it."""
    accept_sealed(node, nest, closure)
    if nest.of_kind(TraceKind.BATCHING, TraceKind.FORWARD, TraceKind.SOLVING) or nest.may_be_mapped:
        raise Refused("what is exported has only reverse mode")
    if Packing.PARTIAL in (node.takes, node.returns):
        raise Refused("a class has to be registered for serialization")
    return len(nest.perturbing(inputs))


def exported(f: Function, vjp_order: int | None = None, symbolic_axes: Sequence[int | None] = ()) -> Function:
    import jax
    from jax import export

    def type_of(x: Any, axis: int | None = None) -> Any:
        shape = ["n" if dim == axis else str(size) for dim, size in enumerate(jax.numpy.shape(x))]
        return jax.ShapeDtypeStruct(
            export.symbolic_shape(",".join(shape), scope=scope), jax.numpy.result_type(x)
        )

    def run(*args: Any) -> Any:
        types = map(type_of, args, symbolic_axes) if symbolic_axes else jax.tree_util.tree_map(type_of, args)
        function = export.export(jax.jit(f))(*types)
        if vjp_order is not None:
            function = export.deserialize(function.serialize(vjp_order))
        return function.call(*args)

    scope = export.SymbolicScope()
    return run
