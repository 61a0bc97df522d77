"""`transfuzz.check`, on planted mistakes and on what only looks like one."""

import dataclasses
import importlib
import traceback

import jax
import jax.numpy as jnp
import jax.scipy.special
import pytest

import transfuzz
from support import mistakes
from support.mistakes import X
from transfuzz.checking.declarations import TRANSFORMATIONS
from transfuzz.checking.results import FAILED, PASSED

LOOPS_SOON = 35  # a seed whose first program has a while_loop; with another, the test only takes longer


def only(*kept):
    """Each transformation takes a second or so, so a test skips those that it is not about."""
    return [kind for kind in (*TRANSFORMATIONS, "second-order") if kind not in kept]


def report(case, *kept, **options):
    fn, args = case()
    try:
        return transfuzz.check(fn, *args, skip=only(*kept), **options)
    except transfuzz.CheckFailed as error:
        assert str(error) == str(error.report)
        return error.report


def fault(case, *kept, **options):
    [found] = report(case, *kept, **options).faults
    return found


def statuses(report):
    return {result.name: result.status for result in report.results}


def regression(name):
    return importlib.import_module(f"transfuzz.regressions.{name}")


def test_a_right_rule_passes_everything_but_forward_mode_which_is_not_applicable():
    fn, args = mistakes.right_rule()
    found = statuses(transfuzz.check(fn, *args))
    assert found == {name: "not applicable" if "jvp" in name else "passed" for name in found}
    assert {"vmap(x)", "vmap(y)", "vmap(x,y)", "jit(closes over x,y)", "grad(x,y) > grad(x,y)"} < found.keys()


@pytest.mark.parametrize(
    ("case", "kept", "name", "path", "words"),
    [
        (mistakes.wrong_factor, ["grad"], "grad(x,y)", "y[0]", "a rule of its own, bwd at"),
        (mistakes.slightly_wrong_factor, ["grad"], "grad(x,y)", "y[0]", "finite differences"),
        (mistakes.wrong_factor_in_bfloat16, ["grad"], "grad(x,y)", "y[0]", "finite differences"),
        (mistakes.transposed_rule, ["grad"], "grad(a,v)", "a[0, 1]", "finite differences"),
        (mistakes.wrong_forward_rule, ["jvp"], "jvp(tree)", "result['out'][0]", "finite differences"),
        (mistakes.wrong_at_second_order, ["grad", "second-order"], "grad(x,y) > grad(x,y)", "x[0]", "second"),
        (mistakes.wrong_when_batched, ["grad", "vmap"], "vmap(x) > grad(x)", "result[0, 0]", "pure_callback"),
        (mistakes.wrong_primal, ["grad"], "primal under grad(x)", "result[0]", "a rule of its own"),
        (mistakes.leaked_tracer, [], "leaks", "seen[2]", "outlives its trace"),
        (mistakes.python_branch, ["jit", "vmap"], "jit", None, "if x > 0:"),
        (mistakes.differs_when_traced, ["jit"], "jit", "result[1]", "does something else when it is traced"),
        (mistakes.rule_closes_over_an_argument, ["grad", "jit"], "grad(x) > jit", None, "as arguments"),
        (mistakes.wrong_on_a_middle_axis, ["vmap"], "vmap(x; axis 1)", "result[0, 0, 0]", "double"),
        (
            mistakes.huber_wrong_below_minus_one,
            ["grad"],
            "points under grad(x)",
            "x[2]",
            "At x = -x, which is [-0.3",
        ),
        (mistakes.impure, [], "example", "result[0]", "not pure"),
    ],
)
def test_a_planted_mistake_is_caught_in_its_smallest_composition(case, kept, name, path, words):
    found = fault(case, *kept)
    assert (found.name, found.path, found.cause) == (name, path, "function")
    assert words in " ".join(str(found).split())


def test_the_code_in_a_report_gives_the_actual_value_and_the_expected_one_is_right():
    found, (f, (x, y)) = fault(mistakes.wrong_factor, "grad"), mistakes.wrong_factor()
    exec(found.code, scope := {"f": f, "x": x, "y": y})
    assert float(found.actual) == pytest.approx(scope["result"][1][0])
    assert float(found.expected.split()[0]) == pytest.approx(float(found.actual) / 2, rel=1e-3)


class Keeper:
    def __call__(self, x):
        self.last = {"x": x + 1}
        return x


@jax.custom_vjp
def keeps_its_cotangent(x):
    return x


KEPT = []
keeps_its_cotangent.defvjp(lambda x: (x, None), lambda _, ct: (KEPT.append(ct) or ct,))


@pytest.mark.parametrize(
    ("fn", "path"), [(Keeper(), "f.last['x']"), (keeps_its_cotangent, "test_check.KEPT[0]")]
)
def test_a_leaked_tracer_is_found_where_it_is_kept(fn, path):
    assert fault(lambda: (fn, (X,))).path == path


def test_a_nan_from_the_other_side_of_a_where_is_a_fault_and_is_not_laid_on_jax():
    found = fault(mistakes.nan_in_the_other_branch, "grad")
    assert (found.path, found.actual, found.cause) == ("x[1]", "nan", None)


def test_a_fault_of_jax_is_laid_on_jax(monkeypatch):
    from jax._src.interpreters import ad

    monkeypatch.setitem(ad.primitive_jvps, jax.lax.atanh_p, lambda xs, ts: (jax.lax.atanh(*xs), 2 * ts[0]))
    assert fault(lambda: (jax.lax.atanh, (X / 3,)), "jvp").cause == "JAX"


@pytest.mark.parametrize(
    ("case", "kept"),
    [
        (mistakes.at_a_kink, ["grad", "jvp"]),
        (mistakes.ill_conditioned, ["jit", "grad"]),
        (mistakes.near_a_pole, ["jvp", "grad", "second-order"]),
        (mistakes.in_half_precision, ["jit", "jvp"]),
        (mistakes.of_complex_numbers, ["jvp", "grad"]),
        (mistakes.of_a_symmetric_matrix, ["jvp", "grad"]),
        (mistakes.stops_gradients, ["jit", "grad", "second-order"]),
        (mistakes.loops_until_done, ["jvp", "grad"]),
        (mistakes.has_static_floats, ["jvp"]),
        (mistakes.has_a_jit_with_static_floats, ["jit"]),
        (mistakes.rule_closes_over_an_argument, ["grad"]),
        (mistakes.donates, ["jit", "vmap"]),
        (mistakes.all_kinds_of_leaves, ["vmap"]),
        (mistakes.all_kinds_of_leaves, ["jvp", "grad"]),
    ],
)
def test_what_only_looks_wrong_is_no_fault(case, kept):
    found = report(case, *kept)
    assert found.faults == [], found
    assert any(name.startswith(kept[0]) and status == PASSED for name, status in statuses(found).items())


def test_a_rule_that_differs_on_purpose_can_be_declared():
    assert "surrogate" in fault(mistakes.straight_through, "jvp").evidence
    declared = report(mistakes.straight_through, "jvp", "jit", surrogate=True)
    assert (declared.faults, statuses(declared)["jit > jvp(x)"]) == ([], PASSED)


def test_a_function_that_fails_on_its_example_is_called_once_and_reported_as_that():
    calls = []
    found = report(lambda: (lambda x: calls.append(x) or x @ jnp.ones(2), (X,)), *TRANSFORMATIONS)
    assert (len(calls), statuses(found)) == (1, {"example": FAILED})
    assert "fails on its own example arguments" in found.faults[0].message


def test_a_python_scalar_that_the_function_needs_as_one_is_held_static_and_the_others_are_not():
    found = report(
        lambda: (lambda p: p["x"].sum(p["axis"]) * p["gain"], ({"x": X, "axis": 0, "gain": 2.0},)), "jit"
    )
    assert found.faults == []
    assert [note.rpartition(": ")[2] for note in found.notes] == ["`p['axis']`."]


def test_a_leaf_can_be_declared_static():
    assert report(lambda: (lambda x, by: x * by if by > 0 else x, (X, 2.0)), "jit", static="by").faults == []


@pytest.mark.parametrize(
    ("name", "case", "state", "words"),
    [
        (
            "flax_4114_vmap_batches_returned_state",
            "wrong",
            "state",
            "`state['scale']` goes in as `f32[]` and comes out as `f32[3]`, so a second step will fail",
        ),
        ("jmp_25_state_class_drifts_and_loses_fields", "drifts", 0, "`i32[]` and comes out as `f32[]`"),
        ("jmp_25_state_class_drifts_and_loses_fields", "converts", 0, "cannot be rebuilt around `object()`"),
        ("jmp_25_state_class_drifts_and_loses_fields", "forgets", 0, "`state.floor` does not survive"),
        ("equinox_772_python_scalars_become_arrays", "wrong", "total", "`model['rate']` is a Python float"),
    ],
)
def test_the_plain_forms_of_the_library_cases(name, case, state, words):
    assert words in fault(getattr(regression(name), case), "jit", state=state).message
    if case in ("wrong", "drifts"):
        right = statuses(report(regression(name).right, "jit", "scan", "cond", state=state))
        assert (set(right.values()), "state under scan" in right) == ({PASSED}, True)


def test_an_output_tree_that_changes_under_tracing_is_named_by_its_path():
    module = regression("equinox_772_python_scalars_become_arrays")
    found = fault(lambda: (module.arrays, (module.MODEL,)))
    assert (found.path, found.expected, found.actual) == ("result['rate']", "None", "f32[]")


def test_a_state_without_leaves_is_no_fault():
    found = statuses(report(lambda: (lambda state, x: (state, x), ((), jnp.int32(1))), "scan", state="state"))
    assert (found["state"], found["state under scan"]) == (PASSED, "not applicable")


@pytest.mark.slow
def test_the_state_is_checked_on_both_sides_of_a_python_branch():
    def step(count, halve):
        return count / 2 if halve else count

    assert "when `halve` is True" in fault(lambda: (step, (jnp.int32(8), False)), state="count").message


def test_a_field_that_the_constructor_derives_or_clamps_is_not_lost():
    @jax.tree_util.register_pytree_node_class
    @dataclasses.dataclass
    class Rate:
        values: jax.Array
        share: float = 1.0

        def __post_init__(self):
            self.share, self.label = min(self.share, 1.0), f"{self.share:.0%}"

        def tree_flatten(self):
            return (self.values,), self.share

        @classmethod
        def tree_unflatten(cls, share, children):
            return cls(*children, share)

    assert report(lambda: (lambda rate: rate.values * rate.share, (Rate(X),))).faults == []


@pytest.mark.slow
def test_where_the_state_comes_back_can_be_said_and_has_to_be_if_it_is_in_doubt():
    def case():
        return lambda h, x: ((h * x).sum(), h * x), (X, X)

    with pytest.raises(ValueError, match="h=1"):
        report(case, state="h")
    assert statuses(report(case, state={"h": 1}))["state"] == PASSED


@pytest.mark.parametrize(
    ("args", "options", "words"),
    [
        ((X,), {"state": "stat"}, "no argument 'stat'"),
        ((X,), {"state": {"x": 3}}, "no item 3"),
        ((X,), {"static": "x.y"}, "nothing at x.y"),
        ((X,), {"skip": "pmap"}, "cannot skip 'pmap'"),
        ((X,), {"domain": "x is positive"}, "is no domain"),
        ((X,), {"domain": "y > 0"}, "no argument 'y'"),
        ((X,), {"budget": "1m"}, "must be a number"),
        (("text",), {}, "nothing to transform"),
    ],
)
def test_misuse_is_a_value_error(args, options, words):
    with pytest.raises(ValueError, match=words):
        transfuzz.check(lambda x: x, *args, **options)


def test_a_budget_buys_deeper_compositions():
    names = statuses(report(mistakes.small, "jit", "cond", budget=0.5))
    assert names.keys() > statuses(report(mistakes.small, "jit", "cond")).keys()


@pytest.mark.slow
def test_a_budget_finds_what_only_a_generated_program_reaches_and_shrinks_it():
    def case():
        def f(x):
            of_jax = (frame.name for frame in traceback.extract_stack() if "/jax/" in frame.filename)
            is_looping = "while_loop" in of_jax
            return x * (1 + is_looping)

        return f, (X[:2],)

    found = fault(case, *TRANSFORMATIONS[:5], budget=120, seed=LOOPS_SOON)
    assert found.name == "program while_loop"
    assert "fn(" in found.code


def test_a_vector_gets_a_middle_axis_from_a_second_vmap():
    assert " > " in fault(lambda: mistakes.wrong_on_a_middle_axis((3,)), "vmap").name


def test_other_points_stay_within_the_stated_domain():
    assert report(mistakes.huber_wrong_below_minus_one, "grad", domain="x > -1").faults == []
    assert report(mistakes.huber_wrong_below_minus_one, "grad", domain="x fixed").faults == []
    assert fault(mistakes.huber_wrong_below_minus_one, "grad", domain="-5 < x < 5").path == "x[2]"


@pytest.mark.parametrize(("kind", "path"), [("jvp", "result[1]"), ("grad", "x[1]")])
def test_a_small_derivative_that_is_rounded_to_zero_is_a_fault(kind, path):
    found = fault(mistakes.slope_lost_to_rounding, kind)
    assert (found.name, found.path, found.actual) == (f"accuracy under {kind}(x)", path, "0")
    assert abs(float(found.expected)) < 3e-9


def test_a_function_that_gives_only_nan_has_not_been_checked():
    assert "NaN or infinite" in fault(lambda: (lambda x: jnp.log(-jnp.abs(x)), (X,)), "jit").message
    assert "`result`" in report(lambda: (jnp.log, (X,))).notes[0]


@pytest.mark.slow
def test_a_report_says_what_a_loop_of_jaxs_own_kept_from_being_checked():
    found = report(
        lambda: (lambda x: jax._src.scipy.special._hyp1f1_serie(1.0, 2.0, x), (jnp.array(0.5),)), "grad"
    )
    assert found.unchecked == ["reverse mode"]
    assert "Not checked at all: reverse mode." in str(found)
    assert "JAX's own, in _hyp1f1_serie of" in " ".join(str(found).split())
    assert "JAX's own" not in str(report(mistakes.loops_until_done, "grad"))


def test_check_and_the_fuzzer_agree_that_a_donated_residual_is_a_fault():
    assert "has been deleted" in fault(mistakes.donates, "grad").message


@pytest.mark.slow
def test_a_stop_gradient_holds_its_operand_constant_and_hides_no_wrong_rule():
    rule, args = mistakes.wrong_factor()
    found = fault(lambda: (lambda x, y: jax.nn.log_softmax(rule(x, y)), args), "grad")
    assert (found.name, found.path) == ("grad(x,y)", "y[0]")
    found = fault(lambda: (lambda x, y: rule(x, y) * jax.lax.stop_gradient(x), args), "grad")
    assert (found.name, found.path) == ("grad(x,y)", "y[0]")


def test_a_nan_gradient_of_a_finite_result_at_the_example_is_a_fault():
    found = fault(lambda: (jnp.linalg.norm, (jnp.zeros(2),)), "grad")
    assert (found.name, found.actual) == ("grad(x)", "nan")


def test_a_result_that_jit_refuses_to_return_is_a_fault():
    assert fault(lambda: (lambda x: (x, jax.make_jaxpr(jnp.sin)(1.0)), (X,)), "jit").name == "jit"


@pytest.mark.slow
def test_a_mapped_result_that_keeps_arrays_in_a_static_field_is_a_fault_and_a_new_function_there_is_not():
    keeps = fault(lambda: (lambda x: jax.tree_util.Partial(lambda y: x * y, x), (X,)), "vmap")
    assert (keeps.name, keeps.path) == ("vmap(x)", "result")
    found = report(lambda: (lambda x: jax.tree_util.Partial(lambda y: 2 * y, x), (X,)), "vmap")
    assert statuses(found)["vmap(x)"] == PASSED


def with_rule(slope):
    f = jax.custom_vjp(jnp.sin)
    f.defvjp(lambda x: (jnp.sin(x), x), lambda x, ct: (ct * slope(x),))
    return f


@pytest.mark.slow
def test_one_wrong_element_shows_in_a_gradient_that_is_only_checked_along_directions():
    wrong = with_rule(lambda x: jnp.cos(x).at[617].multiply(-1))
    assert fault(lambda: (wrong, (jnp.linspace(-1, 1, 1000),)), "grad").path == "x[617]"


def test_a_rule_that_is_right_in_float64_alone_is_a_fault():
    wrong = with_rule(lambda x: jnp.cos(x) * (1 if x.dtype == "float64" else 1.3))
    assert fault(lambda: (wrong, (X,)), "grad").name == "grad(x)"


@pytest.mark.slow
def test_a_kink_in_a_large_gradient_hides_no_wrong_element_elsewhere():
    wrong, x = with_rule(lambda x: jnp.cos(x).at[30].multiply(-1)), jnp.linspace(0, 1, 40)
    assert fault(lambda: (lambda x: wrong(x) + 5 * jnp.abs(x), (x,)), "grad").path == "x[30]"
