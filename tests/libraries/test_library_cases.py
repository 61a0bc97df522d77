"""`transfuzz.check` on the real flax, jmp, equinox and optax. It needs the `libraries` extra."""

import cases
import numpy as np
import pytest

import transfuzz

pytestmark = pytest.mark.filterwarnings("ignore:Expected floating type")
# These cases are about state and trees, and the other checks would take minutes.
SKIP = "jvp", "grad", "vmap", "checkpoint"
SCALARS = "Python scalars are leaves, and become arrays across jit"


@pytest.mark.parametrize(
    ("case", "phrases"),
    [
        (cases.flax_vmapped, ["`state.scale` goes in as a Python float and comes out as `f32[3]`"]),
        (cases.flax_averaged, ["`state.fin_steps` goes in as a Python int and comes out as `f32[]`"]),
        (cases.jmp_integer, ["its own example", "`state.loss_scale` goes in as `i32[]`, and with `f32[]`"]),
        (cases.jmp_half, ["its own example", "`state.loss_scale` goes in as `f16[]`, and with `f32[]`"]),
        (cases.jmp_scale, ["`state.min_loss_scale` does not survive", "cannot be rebuilt around `None`"]),
        (cases.equinox_as_reported, ["its own example", "`net.drop.p` is a Python float, where", SCALARS]),
        (cases.equinox_under_plain_jit, ["its own example", "drop.p` is None", SCALARS]),
        (cases.equinox_not_yet_jitted, ["It works eagerly", "`net.drop.p` is a Python float", SCALARS]),
    ],
)
def test_a_wrong_usage_is_diagnosed_by_its_cause(case, phrases):
    fn, args = case()
    with pytest.raises(transfuzz.CheckFailed) as caught:
        transfuzz.check(fn, *args, state="state", skip=(*SKIP, "scan", "cond"))
    [fault] = caught.value.report.faults
    assert fault.cause == "function"
    assert [phrase for phrase in phrases if phrase not in fault.message] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        cases.flax_reduced,
        cases.flax_synced,
        cases.flax_scale_per_example,
        cases.equinox_step,
        cases.equinox_with_raw_params,
        cases.equinox_without_dropout,
        cases.equinox_with_sgd,
    ],
)
def test_a_right_usage_passes(case):
    fn, args = case()
    report = transfuzz.check(fn, *args, state="state", skip=(*SKIP, "cond"))
    assert {result.status for result in report.results} == {"passed"}


@pytest.mark.slow
def test_a_flax_module_that_keeps_statistics_passes_as_an_argument_and_gets_the_remedy_as_a_closure():
    from flax import nnx

    norm, x, skip = (
        nnx.BatchNorm(2, rngs=nnx.Rngs(0)),
        np.eye(3, 2, dtype="f4"),
        ("vmap", "scan", "cond", *SKIP),
    )
    assert transfuzz.check(lambda norm, x: norm(x), norm, x, skip=skip).faults == []
    with pytest.raises(transfuzz.CheckFailed, match=r"Pass\s+the\s+module\s+as\s+an") as caught:
        transfuzz.check(norm, x, skip=skip)
    assert len(caught.value.report.faults) == 1
