"""The checker's rules, each against what the real JAX does."""

from dataclasses import replace

import jax
import pytest

from support.build import program
from support.judging import judge
from transfuzz.constructs.checkpoint import NO_POLICY, Checkpoint
from transfuzz.constructs.custom_rules import BATCHED_RULE, SHARED_OUTPUT
from transfuzz.constructs.custom_rules.rule_text import Derivation
from transfuzz.constructs.custom_vmap import CustomVmap
from transfuzz.constructs.devices import Pmap
from transfuzz.constructs.vmap import Mapped, Stacked, Vmap
from transfuzz.execution.outcomes import Raised
from transfuzz.oracle.verdict import Inconclusive, Passed
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.flags import LEAK_CHECK
from transfuzz.program.names import Packing
from transfuzz.program.render import render
from transfuzz.program.traces import Limitation, Refused
from transfuzz.program.typecheck import typecheck
from transfuzz.program.types import DType, IllTyped


def times(b, y):
    return lambda x: b.multiply(b.sin(x), y)


def closes_over_batch(b, custom, **options):
    return b.grad(lambda x: b.vmap(lambda y: custom(times(b, y), x, **options), b.const(2)), b.const())


def hessian(b, **options):
    return b.jvp(lambda x: b.grad(lambda y: b.custom_vjp(b.sin, y, **options), x), b.const())


def carries_a_constant(b, **options):
    return b.shard_map(lambda x: b.scan(times(b, x), b.const(1)), b.const(2), **options)


def adds_in_both_branches(b, ref):
    x, y = b.const(), b.const()
    return b.cond(b.greater(x), lambda: b.add_to(ref, x), lambda: b.add_to(ref, y))


ACCEPTED = {
    "a carry comes to vary over devices, unchecked": lambda b: carries_a_constant(b, check_vma=False),
    "grad of a collective of pmap": lambda b: b.grad(
        lambda x: b.vmap(lambda row: b.collective("ppermute", row), x, cls=Pmap, named=True), b.const(2)
    ),
    "only the branch taken writes": lambda b: b.new_ref(lambda ref: adds_in_both_branches(b, ref), b.const()),
    "grad through a ref that a scan writes": lambda b: b.grad(
        lambda x: b.new_ref(lambda ref: b.scan(lambda c: b.add_to(ref, b.sin(c)), x), x), b.const()
    ),
    "jvp rule closes over a batch": lambda b: closes_over_batch(b, b.custom_jvp),
    "fwd closes over a batch": lambda b: closes_over_batch(b, b.custom_vjp),
    "forward over reverse, if fwd calls the body": hessian,
    "bwd closes over an outer jit's tracer": lambda b: b.jit(
        lambda y: b.grad(lambda x: b.custom_vjp(times(b, y), x, derivation=Derivation.AUTODIFF), b.const()),
        b.const(),
    ),
    "dynamics close over a perturbed value": lambda b: b.grad(
        lambda y: b.odeint(times(b, y), b.const()), b.const()
    ),
    "grad of a while_loop behind stop_gradient": lambda b: b.grad(
        lambda x: b.multiply(x, b.while_loop(b.sin, x, stopped=True)), b.const()
    ),
    "jvp of custom_vmap": lambda b: b.jvp(lambda x: b.call(CustomVmap, b.sin, x), b.const()),
    "callback on an integer under grad": lambda b: b.grad(
        lambda x: b.multiply(x, b.pure_callback(b.as_int(x))), b.const()
    ),
}
REJECTED = {
    "a carry comes to vary over devices": (Refused, carries_a_constant),
    "grad of while_loop": (Refused, lambda b: b.grad(lambda x: b.while_loop(b.sin, x), b.const())),
    "grad of custom_vmap": (Refused, lambda b: b.grad(lambda x: b.call(CustomVmap, b.sin, x), b.const())),
    "jvp of a callback": (Refused, lambda b: b.jvp(b.pure_callback, b.const())),
    "vmap of a callback without a method": (Refused, lambda b: b.vmap(b.bare_callback, b.const(2))),
    "transpose of what is not linear": (Refused, lambda b: b.linear_transpose(b.sin, b.const())),
    "jvp of custom_vjp": (Refused, lambda b: b.jvp(lambda x: b.custom_vjp(b.sin, x), b.const())),
    "jvp of odeint": (Refused, lambda b: b.jvp(lambda x: b.odeint(b.sin, x), b.const())),
    "forward over reverse, if fwd calls itself": (Refused, lambda b: hessian(b, calls_itself=True)),
    "forward mode reaches the cotangent of odeint": (
        Refused,
        lambda b: b.jvp(lambda a: b.grad(lambda x: b.multiply(a, b.odeint(b.sin, x)), b.const()), b.const()),
    ),
    "derivative of a closure": (
        Refused,
        lambda b: b.grad(lambda y: b.custom_vjp(times(b, y), y), b.const()),
    ),
    "bwd closes over a batch": (
        Limitation,
        lambda b: closes_over_batch(b, b.custom_vjp, derivation=Derivation.AUTODIFF),
    ),
    "rule closes over an inner jit's tracer": (
        Limitation,
        lambda b: b.grad(lambda x: b.jit(lambda y: b.custom_jvp(times(b, y), x), b.const()), b.const()),
    ),
}
ILL_TYPED = {
    "each device has one example": lambda b: b.vmap(b.sin, b.const(3), cls=Pmap),
    "a ref is no array": lambda b: b.new_ref(b.sin, b.const()),
    "a ref keeps its type": lambda b: b.new_ref(lambda ref: b.add_to(ref, b.const(2)), b.const()),
    "shapes do not broadcast": lambda b: b.add(b.const(2), b.const(3)),
    "does not take this dtype": lambda b: b.tanh(b.const(dtype=DType.COMPLEX)),
    "no such axis": lambda b: b.vmap(b.sin, b.const()),
    "a batched output needs an axis": lambda b: b.vmap(b.sin, b.const(2), out_axis=None),
    "a state changes its type": lambda b: b.scan(b.sum, b.const(2)),
    "branches differ": lambda b: b.cond(b.greater(b.const()), b.const, lambda: b.const(2)),
    "integers have no derivatives": lambda b: b.jvp(b.as_float, b.const(dtype=DType.INT)),
    "does not mix these dtypes": lambda b: b.add(b.const(), b.const(dtype=DType.HALF)),
    "do not suit concatenate": lambda b: b.concatenate(b.const(2, 2), b.const(3), options=(0,)),
    "a result is not in scope": lambda b: (
        leaked := [],
        b.jit(lambda x: leaked.append(x) or x, b.const()),
        leaked[0],
    )[2],
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_what_the_checker_accepts_jax_runs(name, runner):
    assert isinstance(judge(program(ACCEPTED[name]), runner), Passed)


@pytest.mark.parametrize("name", REJECTED)
def test_what_the_checker_rejects_would_be_a_false_alarm(name, runner):
    error, write = REJECTED[name]
    with pytest.raises(error):
        typecheck(program(write))
    assert isinstance(runner.run(render(program(write)), AS_WRITTEN), Raised)


@pytest.mark.parametrize("complaint", ILL_TYPED)
def test_nonsense_is_ill_typed(complaint):
    with pytest.raises(IllTyped, match=complaint):
        typecheck(program(ILL_TYPED[complaint]))


def test_a_float_is_no_axis_even_after_the_integer_that_it_equals():
    typecheck(program(lambda b: b.sum(b.const(2), options=(0,))))
    with pytest.raises(IllTyped, match="do not suit sum"):
        typecheck(program(lambda b: b.sin(b.sum(b.const(2), options=(0.0,)))))


def test_at_second_order_a_marked_rule_must_call_its_own_function():
    def second_order(b, calls_itself):
        mark = b.const()
        return b.grad(
            lambda x: b.grad(lambda y: b.custom_jvp(b.sin, y, mark=mark, calls_itself=calls_itself), x), mark
        )

    typecheck(program(lambda b: second_order(b, True)))
    with pytest.raises(Refused, match="no single meaning"):
        typecheck(program(lambda b: second_order(b, False)))


def test_a_ref_is_out_of_reach_of_a_vmap():
    def write(b):
        return b.new_ref(lambda ref: b.vmap(lambda x: b.add_to(ref, x), b.const(2)), b.const())

    with pytest.raises(Refused, match="out of reach"):
        typecheck(program(write))


def test_the_refusal_of_a_ref_in_an_eager_shard_map_is_allowed_for(runner):
    def write(b):
        return b.shard_map(lambda x: b.new_ref(lambda ref: x, x), b.const(2), check_vma=False)

    assert judge(program(write), runner) == Inconclusive("refused by design")


def test_dynamics_may_not_branch_on_their_state():
    with pytest.raises(Refused, match="jump"):
        typecheck(program(lambda b: b.odeint(lambda y: b.cond(b.greater(y), lambda: y, b.const), b.const())))


@pytest.mark.parametrize(("refusal", "kind"), [(SHARED_OUTPUT, "custom_vjp"), (BATCHED_RULE, "custom_jvp")])
def test_the_refusal_of_a_batched_rule_is_allowed_for_only_where_it_can_apply(refusal, kind):
    def custom(b):
        return lambda x: getattr(b, kind)(b.sin, x)

    assert (
        refusal in typecheck(program(lambda b: b.grad(lambda x: b.vmap(custom(b), x), b.const(2)))).refusals
    )
    assert not typecheck(program(lambda b: b.vmap(lambda x: b.grad(custom(b), x), b.const(2)))).refusals


def test_the_refusal_of_a_policy_is_known_by_its_frame_and_needs_a_policy_and_an_old_release():
    def refusals(**options):
        return typecheck(program(lambda b: b.call(Checkpoint, b.sin, b.const(), **options))).refusals

    assert (refusals(policy="nothing_saveable"), refusals()) == ({NO_POLICY}, set())
    assert NO_POLICY.matches("", f"partial_eval.py:{NO_POLICY.pattern}")
    assert [NO_POLICY.is_in(each) for each in ("0.2.20.dev1", "0.3.15", "0.12.2")] == [True, True, False]


def test_the_coming_custom_vjp_takes_no_rule_that_closes_over_a_tracer(runner):
    closing = program(lambda b: closes_over_batch(b, b.custom_vjp))
    typecheck(replace(closing, flags=("jax_custom_jvp3=True",)))
    with pytest.raises(Limitation, match="coming implementation"):
        typecheck(flagged := replace(closing, flags=("jax_custom_vjp3=True",)))
    assert isinstance(runner.run(render(flagged), AS_WRITTEN), Raised)


def test_a_coming_implementation_makes_tracers_of_what_a_rule_inside_it_closes_over(runner):
    # The newer flag where it exists, since 0.12 no longer stages this custom_vjp.
    outer, inner = ("jvp", "vjp") if "jax_custom_jvp3" in jax.config.values else ("vjp", "jvp")

    def write(b):
        def loss(x):
            factor = b.const()
            return b.jit(lambda y: getattr(b, f"custom_{inner}")(times(b, factor), y), x)

        return getattr(b, f"custom_{outer}")(lambda x: b.grad(loss, x), b.const())

    typecheck(plain := program(write))
    assert not isinstance(runner.run(render(plain), AS_WRITTEN), Raised)
    with pytest.raises(Limitation, match="after its trace has ended"):
        typecheck(flagged := replace(plain, flags=(f"jax_custom_{outer}3=True",)))
    assert "tracer" in runner.run(render(flagged), AS_WRITTEN).message.lower()


@pytest.mark.parametrize(
    "custom",
    [lambda b, *args: b.custom_vjp(*args), lambda b, *args: b.call(CustomVmap, *args)],
    ids=["custom_vjp", "custom_vmap"],
)
def test_the_leak_checker_takes_no_rule_that_reads_from_a_tree_with_a_tracer(runner, monkeypatch, custom):
    def write(b):
        def each(mapped, shared):
            return custom(b, lambda x: b.multiply(x, shared), outside)

        outside, rows = b.const(), b.const(2)

        def staged():
            [mapped, shared], body, result = b.trace(each, 2)
            args = Mapped(mapped, rows, 0), Mapped(shared, outside, None)
            outputs = (Stacked(b.name(), result, 0),)
            return b.emit(Vmap(args=args, body=body, outputs=outputs, takes=Packing.TUPLE))

        return b.jit(staged)

    flagged = replace(program(write), flags=(LEAK_CHECK,))
    with pytest.raises(Limitation, match="leak checker"):
        typecheck(flagged)
    assert "ensure_no_leaks" in runner.run(render(flagged), AS_WRITTEN).traceback
