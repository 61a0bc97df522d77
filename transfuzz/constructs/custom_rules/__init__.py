"""`jax.custom_jvp`, `jax.custom_vjp` and `jax.custom_gradient`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from transfuzz.anatomy.traits import INTEGER_ENDS, of_a_rule
from transfuzz.constructs.custom_rules.closures import (
    accept_flags,
    batches_rule,
    custom_vjp_may_take,
    rule_may_be_marked,
    rule_may_capture,
)
from transfuzz.constructs.custom_rules.meaning import MEANINGS
from transfuzz.constructs.custom_rules.rule_text import Derivation, Rules
from transfuzz.constructs.custom_rules.slopes import is_elementwise
from transfuzz.constructs.devices import EAGER_ZEROS
from transfuzz.model.arrays import Arrays
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.flags import COMING_JVP, COMING_VJP
from transfuzz.program.known import Known, Values
from transfuzz.program.names import Arg, Output, Packing, Result, Use
from transfuzz.program.nodes import choice, option
from transfuzz.program.render.statements import names, with_keyword
from transfuzz.program.syntax import Program, Written
from transfuzz.program.text.expressions import call
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Limitation, Nest, Refused, TraceKind, Value
from transfuzz.program.types import HALVES, INEXACT, INT, SCALAR, DType, Origin, require
from transfuzz.refusals import Refusal

JVP_SYMBOLIC_ZEROS = "jax.custom_jvp.defjvp(symbolic_zeros)"
VJP_SYMBOLIC_ZEROS = "jax.custom_vjp.defvjp(symbolic_zeros)"
OPTIMIZE_REMAT = "jax.custom_vjp.defvjp(optimize_remat)"
# Which outputs of a `custom_vjp` stay unbatched is JAX's choice.
SHARED_OUTPUT = Refusal(
    "has a primal output that is shared across the batch", ("batching.py", "hijax.py"), ">=0.12.0"
)
# The coming implementations find a rule more batched than its function.
BATCHED_RULE = Refusal("produced an output batched along the mapped axis", ("hijax.py",), ">=0.12.0")

_TRAITS = *INTEGER_ENDS, "rule for several outputs", "marked rule"


@dataclass(frozen=True, kw_only=True)
class Custom(Construct):
    """A function with a custom rule.

    A true derivative cannot show that JAX dropped the rule, so `mark`, a scalar that the rule closes
    over, may scale it, and so may `gain`, which is one of its params. `nondiff` goes in `nondiff_argnums`;
    with `passes_function`, so does the body.
    """

    args: tuple[Arg, ...]
    nondiff: tuple[Arg, ...] = ()
    outputs: tuple[Output, ...] = ()
    derivation: Derivation = choice(tries=Derivation)
    mark: Use | None = choice(None, tries=[None])
    calls_itself: bool = choice(False, tries=[False, True])
    passes_function: bool = option(False, trait="function in nondiff_argnums")
    gain: Result | None = option(None, trait="rule scaled by an argument")
    symbolic_zeros: bool = option(False, trait="symbolic_zeros")

    imports: ClassVar = {r"\bSymbolicZero\b": "from jax.custom_derivatives import SymbolicZero"}
    on_mesh = takes_keywords = takes_keys = True
    mode: ClassVar[TraceKind]  # in which its rule differentiates the body once more
    always_differentiates: ClassVar[bool] = False

    @property
    def closure(self) -> tuple[Use, ...]:
        return (self.mark,) if self.mark else ()

    @property
    def held(self) -> set[int]:
        return super().held | {arg.value.id for arg in self.nondiff}

    @property
    def is_marked(self) -> bool:
        return bool(self.mark or self.gain)

    def is_traced_first(self, flags: Sequence[str]) -> bool:
        return self.is_reimplemented(flags)

    def enter(self, known: Known, nest: Nest) -> Nest:
        require(self.args, "a custom function has arguments")
        inner = nest.push(TraceKind.STAGING) if self.is_traced_first(known.flags) else nest
        if self.always_differentiates or nest.perturbing(known.passed(self.args)):
            inner = inner.push(self.mode)
        for arg in self.args:
            value = known[arg.value]
            known[arg.param] = Value(value.type, inner.owners([value]).union(inner.since(nest)))
        known.bind(self.nondiff)
        return inner

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        return [(out.name, Value(known.type(out.value))) for out in self.outputs]

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        takes = {value.type.dtype for value in known.passed(self.args)}
        self.check_rule(known, takes, gives={known.type(out.value).dtype for out in self.outputs})
        args, nondiff = known.passed(self.args), known.passed(self.nondiff)
        mark = [known[self.mark]] if self.mark else []
        if self.is_marked and not rule_may_be_marked(nest, calls_itself=self.calls_itself):
            raise Refused("a marked rule has no single meaning here")
        if nest.perturbing(closure + nondiff + mark):
            raise Refused("a custom function is differentiated with respect to what it closes over")
        forward, backward = closure + nondiff + mark, []
        if batches_rule(nest, args, args + forward):
            known.refusals.add(BATCHED_RULE)
        if self.mode is TraceKind.REVERSE:
            if any(value.origin is not Origin.PYTHON for value in nondiff):
                raise Refused("custom_vjp takes no arrays in nondiff_argnums")
            if not custom_vjp_may_take(nest, args, calls_itself=self.calls_itself):
                raise Refused("forward mode reaches a custom_vjp")
            if batches_rule(nest, args, args + closure):
                known.refusals.add(SHARED_OUTPUT)
            if self.symbolic_zeros and any(trace.on_devices for trace in nest.traces):
                known.refusals.add(EAGER_ZEROS)
            forward, backward = closure, mark + (closure if self.derivation is Derivation.AUTODIFF else [])
        alive = [rule_may_capture(nest, value, args) for value in forward]
        alive += [rule_may_capture(nest, value, args, backward=True) for value in backward]
        if not all(alive):
            raise Limitation("a rule closes over a tracer and runs after its trace has ended")

    def check_rule(self, known: Known, takes: set[DType], gives: set[DType]) -> None:
        """That it can be written."""
        require(takes & INEXACT and gives & INEXACT and gives <= INEXACT | INT, "a rule for no derivative")
        factors = [factor for factor in (self.mark, self.gain) if factor]
        require(all(known.type(factor) == SCALAR for factor in factors), "a mark is a real scalar")
        require(not factors or HALVES.isdisjoint(takes | gives), "a mark would change the dtype")
        require(not self.gain or self.gain.id in [arg.param.id for arg in self.args], "a gain is an argument")
        if self.derivation is Derivation.BY_HAND:
            require(is_elementwise(self, known), "only real, elementwise bodies are derived by hand")

    def accept_in(self, program: Program, known: Known) -> None:
        accept_flags(self, program, known)

    def keeps_varying_types(self, known: Known) -> bool:
        ends = [*(arg.value for arg in self.args), *(out.value for out in self.outputs)]
        makes_zeros = self.symbolic_zeros or not all(known.type(x).is_inexact for x in ends)
        return not (self.is_marked or makes_zeros or self.derivation is Derivation.BY_HAND)

    def fits_mesh(self, known: Known) -> bool:
        return self.keeps_varying_types(known)

    def write(self, w: Writer) -> Written:
        rules, arguments = Rules.with_body(w, self)
        self.define(rules)
        return names(self, self.outputs), call(rules.name, *with_keyword(w, self, self.args, arguments))

    def define(self, rules: Rules) -> None:
        raise NotImplementedError

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return MEANINGS

    def stages_in_python_loops(self, flags: Sequence[str]) -> bool:
        return self.always_differentiates or self.is_traced_first(flags)

    def can_be_replaced(self, program: Program, values: Values) -> bool:
        """Dropping a marked rule changes the right answer."""
        return not self.is_marked

    def traits(self, values: Values) -> Iterator[str]:
        yield from of_a_rule(self, values)
        yield from ["rule for several outputs"] * (len(self.outputs) > 1)
        yield from ["marked rule"] * self.is_marked


@dataclass(frozen=True, kw_only=True)
class CustomJvp(Custom):
    keyword = "custom_jvp"

    mode, may_use, flags = TraceKind.FORWARD, (JVP_SYMBOLIC_ZEROS,), (COMING_JVP,)
    without, more_traits = "without the custom_jvp", (*_TRAITS, "custom_jvp closes over batched")

    def check_rule(self, known: Known, takes: set[DType], gives: set[DType]) -> None:
        super().check_rule(known, takes, gives)
        require(self.derivation is not Derivation.PULLBACK, "a custom_jvp has no pullback")

    def define(self, rules: Rules) -> None:
        rules.define_jvp()


@dataclass(frozen=True, kw_only=True)
class CustomVjp(Custom):
    keyword = "custom_vjp"

    saves_output: bool = option(False)
    none_for_zero: bool = option(False)  # the cotangent of an argument that no output depends on
    optimize_remat: bool = option(False, trait="optimize_remat")

    mode, may_use, flags = TraceKind.REVERSE, (VJP_SYMBOLIC_ZEROS, OPTIMIZE_REMAT), (COMING_VJP,)
    without, more_traits = "without the custom_vjp", (*_TRAITS, "custom_vjp closes over batched")

    def is_traced_first(self, flags: Sequence[str]) -> bool:
        return self.optimize_remat or super().is_traced_first(flags)

    def check_rule(self, known: Known, takes: set[DType], gives: set[DType]) -> None:
        super().check_rule(known, takes, gives)
        one_by_one = self.symbolic_zeros or self.none_for_zero or takes - INEXACT
        require(not one_by_one or self.takes is Packing.PLAIN, "None stands only for a whole argument")
        require(not (self.symbolic_zeros and self.optimize_remat), "JAX does not combine these options")

    def define(self, rules: Rules) -> None:
        rules.define_vjp(self)


@dataclass(frozen=True, kw_only=True)
class CustomGradient(Custom):
    keyword = "custom_gradient"

    mode, flags, always_differentiates = TraceKind.REVERSE, (COMING_VJP,), True
    plainer, made_of, more_traits = CustomVjp, ("custom_vjp", "vjp"), _TRAITS
    takes_keywords = False

    def check_rule(self, known: Known, takes: set[DType], gives: set[DType]) -> None:
        super().check_rule(known, takes, gives)
        options = self.nondiff, self.gain, self.symbolic_zeros, self.calls_itself, self.passes_function
        is_plain = self.derivation is Derivation.PULLBACK and not any(options)
        require(is_plain and takes | gives <= INEXACT, "custom_gradient has no options")

    def define(self, rules: Rules) -> None:
        rules.define_gradient()
