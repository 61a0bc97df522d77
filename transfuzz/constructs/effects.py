"""Callbacks, whose calls are part of a program's result, and `checkify`."""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from transfuzz.constructs.call import StagedCall
from transfuzz.constructs.jit import Jit
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function
from transfuzz.program.construct import Outputs
from transfuzz.program.known import Known
from transfuzz.program.names import Def, Use
from transfuzz.program.nodes import choice, option
from transfuzz.program.render.statements import names
from transfuzz.program.syntax import Statement, Written
from transfuzz.program.text.expressions import call, given
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value, array
from transfuzz.program.types import DType, Origin, Type, require
from transfuzz.refusals import KNOWN_GAP, Refusal

CALLBACKS = {"debug_callback": "jax.debug.callback", "io_callback": "jax.experimental.io_callback"}
BATCHED_LOOP = Refusal(
    "Checkify does not support batched while-loops", ("checkify.py",), ">=0.3.0", KNOWN_GAP
)


@dataclass(frozen=True)
class Callback(Statement):
    """Records the sum of a value."""

    op: str
    operand: Use
    ordered: bool = option(False)

    area, is_effect = "effects", True

    @property
    def op_name(self) -> str:
        return self.op

    def typecheck(self, known: Known, nest: Nest) -> None:
        operand, is_mapped = known[self.operand], bool(nest.of_kind(TraceKind.BATCHING))
        require(self.op in CALLBACKS and operand.type.dtype is DType.FLOAT, "no such callback")
        with known.acceptance():
            if not nest.counts_calls or nest.mesh:
                raise Refused("JAX does not say how often it runs here")
            if is_mapped and self.operand.id not in nest.rows:
                raise Refused("how often it runs turns on whether JAX batches its operand")
            if self.op == "io_callback" and (
                nest.derivatives or nest.is_checked or (is_mapped and self.ordered)
            ):
                raise Refused("io_callback is neither differentiated nor mapped in order")
        # The two kinds are ordered each for itself, and under `vmap` all examples pass one before the next.
        known.call_orders.add(self.op if self.ordered and not is_mapped else None)

    def write(self, w: Writer) -> Written:
        x = w.show(self.operand)
        if w.for_model:
            return None, call("jnp.record", x)
        w.prelude("calls = []")
        w.prelude("record = lambda x: calls.append(float(np.sum(x)))")
        gives = ["None"] * (self.op == "io_callback")
        name = "io_callback" if gives else CALLBACKS[self.op]
        return None, call(name, "record", *gives, x, **given(ordered=self.ordered))


@dataclass(frozen=True)
class Check(Statement):
    predicate: Use

    area, is_effect = "effects", True

    @property
    def op_name(self) -> str:
        return "check"

    def typecheck(self, known: Known, nest: Nest) -> None:
        predicate = known[self.predicate]
        require(
            predicate.type == Type(DType.BOOL) and predicate.origin is Origin.JAX, "it checks one boolean"
        )
        with known.acceptance():
            if not nest.may_check:
                raise Refused("no checkify is sure to see it just where Python would")

    def write(self, w: Writer) -> Written:
        return None, call("checkify.check", w.show(self.predicate), '"it does not hold"')


@dataclass(frozen=True, kw_only=True)
class Checkify(StagedCall):
    """Its function may hold a `Check`. JAX's own checks may rightly fail where no result shows it."""

    keyword = "checkify"

    failed: Def | None = choice(None, tries=[None])
    all_checks: bool = option(False, trait="all_checks")

    area, needs, may_use = "effects", ("jax.experimental.checkify.all_checks",), (*CALLBACKS.values(),)
    imports: ClassVar = {
        r"\bcheckify\.": "from jax.experimental import checkify",
        r"\bio_callback\(": "from jax.experimental import io_callback",
    }
    plainer, opens_area, more_traits = Jit, True, (*CALLBACKS, "check")

    def around(self, nest: Nest) -> Nest:
        return replace(nest.push(TraceKind.STAGING), may_check=True, is_checked=True)

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(not (self.failed and self.all_checks), "only the program's own checks have a meaning")
        flags = [(self.failed, array(Type(DType.BOOL)))] if self.failed else []
        return super().output_values(known, inner) + flags

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        known.refusals.add(BATCHED_LOOP)

    def runs_as_python(self, known: Known, nest: Nest) -> bool:
        return True

    def stages_in_python_loops(self, flags: Any) -> bool:
        return True

    def write(self, w: Writer) -> Written:
        f, arguments = self.function_and_arguments(w)
        errors = given(errors=self.all_checks and not w.for_model and "checkify.all_checks")
        checked = call(call("checkify.checkify", f, **errors), *arguments)
        if not self.failed:
            return names(self, self.outputs), f"{checked}[1]"
        return (self.failed, names(self, self.outputs)), checked if w.for_model else w.stand_in(with_verdict)(
            f"*{checked}"
        )

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        verdicts: list[SimpleNamespace] = []

        def checkify(f: Function) -> Function:
            def checked(*args: Any) -> Any:
                verdicts.append(failed := SimpleNamespace(value=False))
                jnp.cells.append(failed)
                out = f(*args)
                return np.array(verdicts.pop().value), out

            return checked

        def check(holds: Any, message: str) -> None:
            verdicts[-1].value |= not holds

        return {"checkify.checkify": checkify, "checkify.check": check}


def with_verdict(error: Any, out: Any) -> Any:
    """`error.get()` would need it concrete."""
    import jax

    flags = [
        jax.numpy.any(x) for x in jax.tree_util.tree_leaves(error) if jax.numpy.result_type(x).kind == "b"
    ]
    return jax.numpy.any(jax.numpy.array([False, *flags])), out
