"""`transfuzz reduce`, on real JAX with a planted fault."""

import ast
import json
import sys

import pytest

from support import faults
from support.commands import answer, assert_refused, run_script, transfuzz
from transfuzz.errors import UserError
from transfuzz.execution.scripts.endings import Failed, Passed
from transfuzz.execution.target import Identity
from transfuzz.known.header import load_all
from transfuzz.known.recognition import recognise
from transfuzz.reduce import edits, source
from transfuzz.reduce.search import Draft

NO_SLOPE = "def fails(*args, **params): raise RuntimeError('planted')\nad.primitive_jvps[lax.sinh_p] = fails"
WRONG_SLOPE = "ad.primitive_jvps[lax.sinh_p] = lambda xs, ts, **p: (lax.sinh(xs[0]), 3 * ts[0])"
MODEL = """
import equinox as eqx
import jax.numpy as jnp
import numpy as np

class Net(eqx.Module):
    weight: jnp.ndarray

    def __call__(self, x):
        return jnp.sinh(self.weight * x)

def loss(model, x):
    return jnp.sum(model(x))

x = np.load("data.npy")
for step in range(20):
    print(eqx.filter_grad(loss)(Net(jnp.ones(3)), x))
"""
STEP = """
import jax
import jax.numpy as jnp

def loss(w):
    return jnp.sum(jnp.sinh(w) + w)

slope = jax.grad(loss)(jnp.array([0.5, -0.25]))
"""


@pytest.mark.slow
def test_a_library_and_its_data_are_taken_out_and_the_script_is_left_alone(tmp_path):
    pytest.importorskip("equinox")
    pytest.importorskip("numpy").save(tmp_path / "data.npy", [0.1, 0.2, 0.3])
    python, script = faults.plant(tmp_path, NO_SLOPE).python, tmp_path / "train.py"
    script.write_text(MODEL)
    said = answer(transfuzz("reduce", "train.py", f"--python={python}", "--json", cwd=tmp_path))
    small = (tmp_path / said["file"]).read_text()
    assert (said["libraries"], said["failure"], said["finished"]) == ([], "RuntimeError: planted", True), (
        small
    )
    assert (said["lines"] <= 5, "data.npy" in small, script.read_text()) == (True, False, MODEL), small


def test_a_wrong_derivative_needs_no_assertion(tmp_path):
    python = faults.plant(tmp_path, WRONG_SLOPE).python
    (tmp_path / "step.py").write_text(STEP)
    result = transfuzz("reduce", "step.py", f"--python={python}", "--out=small.py", "--time=1s", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "check_grads(lambda x0: jnp.sinh(x0)" in (tmp_path / "small.py").read_text()
    assert run_script(python, tmp_path / "small.py").returncode == 1
    assert run_script(sys.executable, tmp_path / "small.py").returncode == 0


@pytest.mark.slow
def test_an_assertion_has_to_keep_passing_on_the_base(tmp_path):
    python = faults.plant(tmp_path, WRONG_SLOPE).python
    (tmp_path / "step.py").write_text(STEP + "assert slope[0] < 3")
    result = transfuzz("reduce", "step.py", f"--python={python}", f"--against={sys.executable}", cwd=tmp_path)
    assert "sinh" in (tmp_path / "step_reduced.py").read_text(), result.stderr
    assert run_script(sys.executable, tmp_path / "step_reduced.py").returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "flag", "message"),
    [
        ("import jax\nassert 1 > 2", "--time=1m", "name a JAX on which it passes with --against"),
        ("raise KeyError", "--match=other", "lacks the text of --match"),
        ("raise KeyError", "--out=script.py", "would replace the script"),
        ("def f(:", "--time=1m", "is not Python"),
    ],
)
def test_what_cannot_be_reduced_is_refused(tmp_path, text, flag, message):
    (tmp_path / "script.py").write_text(text)
    assert_refused(transfuzz("reduce", "script.py", flag, cwd=tmp_path), message)
    assert [each.name for each in tmp_path.iterdir()] == ["script.py"]


def test_a_notebook_loses_its_magics_and_its_prose(tmp_path):
    cells = [
        ("code", ["%pip install jax\n", "%time x = 7 % 4\n"]),
        ("markdown", "x!"),
        ("code", "%%bash\nls -l"),
    ]
    path = tmp_path / "a.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in cells]}))
    assert source.as_script(str(path)) == "pass\nx = 7 % 4\n"


def test_a_test_is_called_with_its_fixtures_and_each_of_its_parameters(tmp_path):
    (tmp_path / "conftest.py").write_text("import pytest\n@pytest.fixture\ndef ten():\n    yield 10")
    test = "seen = []\nclass TestA:\n  @pytest.mark.parametrize('a, b', [(1, 2), (3, 4)])\n"
    (path := tmp_path / "test_a.py").write_text(
        test + "  def test_b(self, a, ten, b): seen.append(a * ten + b)"
    )
    exec(source.as_script(f"{path}::TestA::test_b[1-2]"), names := {})
    assert names["seen"] == [12, 34]
    with pytest.raises(UserError, match="has no test test_c"):
        source.as_script(f"{path}::test_c")


def test_every_edit_of_a_script_is_python_and_takes_along_what_it_leaves_unused():
    draft = Draft(MODEL)
    texts = [each.text for each in map(draft.edited, edits.of_syntax(draft.module)) if each]
    assert all(map(ast.parse, texts))
    assert any("Net" not in text and "filter_grad" in text for text in texts)


def test_a_known_bug_is_told_by_its_cure_among_those_that_end_alike():
    identity = Identity("0.12.2", "0.12.2", "cpu")
    silent = [x for x in load_all() if x.patch and (at := x.range_of(identity)) and not at.is_on_any_device]
    bug, failure = silent[3], Failed("AssertionError: training does not converge")
    found = recognise(failure, identity, lambda patch: Passed() if {*bug.patch} <= {*patch} else failure)
    assert (found.bug.name, found.is_cured, "No release mends it yet" in str(found)) == (bug.name, True, True)
    assert recognise(failure, identity, lambda patch: failure) is None
