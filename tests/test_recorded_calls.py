"""`pytest --transfuzz`, and what `check` does with calls as libraries and scripts make them."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import pytest

import transfuzz
from transfuzz.checking.declarations import SKIPPABLE

LIBRARY = """
import jax
import jax.numpy as jnp

@jax.custom_vjp
def wave(x):
    return jnp.sin(x)

wave.defvjp(lambda x: (wave(x), x), lambda x, ct: (2 * ct * jnp.cos(x),))

@jax.custom_jvp
def never_called(x):
    return x

def describe(x):
    return f"{float(x[0])}"
"""
SUITE = """
import unittest
import jax.numpy as jnp
import mylib

class Test(unittest.TestCase):
    def test_wave(self):
        self.assertEqual(mylib.wave(jnp.array([0.3, 0.9])).shape, (2,))

def test_describe():
    assert mylib.describe(jnp.ones(2)) == "1.0"
"""
ONLY_GRAD = [each for each in SKIPPABLE if each not in ("grad", "points")]


def test_a_suite_that_passes_shows_a_wrong_rule_with_a_repro_that_needs_no_test(tmp_path):
    (tmp_path / "mylib.py").write_text(LIBRARY)
    (tmp_path / "test_mylib.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "-n1", "--transfuzz=mylib", "--transfuzz-out=out"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, "2 passed" in result.stdout) == (1, True), result.stdout
    assert all(word in result.stdout for word in ("mylib.wave", "reverse mode", "never_called", "describe"))
    [repro] = (tmp_path / "out").glob("*wave*.py")
    assert "describe" not in repro.read_text()


def faults_of(*call, **options):
    with pytest.raises(transfuzz.CheckFailed) as raised:
        transfuzz.check(*call, **options)
    return raised.value.report.faults


def test_the_rule_at_fault_is_named_and_an_innocent_one_is_not():
    right, wrong = jax.custom_jvp(jnp.sin), jax.custom_vjp(lambda x: x * x)
    right.defjvps(lambda t, out, x: t * jnp.cos(x))

    def half_the_slope(x, ct):
        return (ct * x,)

    wrong.defvjp(lambda x: (x * x, x), half_the_slope)
    [fault, *_] = faults_of(lambda x: right(wrong(right(x))), jnp.array([0.3, 0.9]), skip=ONLY_GRAD)
    assert (fault.culprit.split()[0], fault.called_at.partition(":")[0]) == ("half_the_slope", __file__)


def test_a_rule_that_is_nan_at_zero_is_caught_from_an_ordinary_example():
    f = jax.custom_jvp(lambda x: x * x)
    f.defjvps(lambda t, out, x: 2 * t * out / x)
    assert faults_of(f, jnp.array([0.3, 0.9]), skip=ONLY_GRAD)[0].actual == "nan"


def test_a_part_of_a_result_can_be_left_out_and_keywords_are_arguments():
    def f(x, *, scale):
        wrong = jax.custom_jvp(lambda y: y * y)
        wrong.defjvps(lambda t, out, y: t)
        return {"value": x * scale, "state": wrong(scale)}

    call = {"kwargs": {"scale": jnp.array(2.0)}, "skip": [*ONLY_GRAD, "points"]}
    assert "scale" in faults_of(f, jnp.ones(2), **call)[0].message
    assert not transfuzz.check(f, jnp.ones(2), ignore="result['state']", **call).faults


def test_too_many_leaves_are_refused_at_once():
    with pytest.raises(Exception, match="1,000"):
        transfuzz.check(sum, [jnp.ones(())] * 10_000)


def test_a_ref_that_an_example_is_written_to_may_be_batched():
    def f(ref, x):
        ref[...] += x

    only_vmap = [each for each in SKIPPABLE if each != "vmap"]
    results = transfuzz.check(f, jax.new_ref(jnp.ones(())), jnp.array(0.3), skip=only_vmap).results
    assert {each.status for each in results if each.name.startswith("unbatched")} == {"passed"}
