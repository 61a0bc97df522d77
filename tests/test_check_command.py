"""`transfuzz check`, and the pytest marker."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import mistakes
from support.commands import assert_refused, transfuzz

MISTAKES = Path(mistakes.__file__)
FEW = [f"--skip={kind}" for kind in ("vmap", "cond", "checkpoint", "second-order")]
CASES = """
import jax.numpy as jnp
import pytest

@pytest.mark.transfuzz(skip=["vmap", "scan", "cond", "checkpoint"])
@pytest.mark.parametrize("fn", [lambda x: x + 1, lambda x: x if x > 0 else -x], ids=["sound", "branching"])
def test_mine(fn):
    return fn, (jnp.int32(1),)

@pytest.mark.transfuzz(stat="x")
def test_misspelt():
    return abs, (1.0,)

@pytest.mark.skip
@pytest.mark.transfuzz
def test_skipped():
    raise RuntimeError

@pytest.fixture
def gain():
    return 2

@pytest.mark.transfuzz(skip=["vmap", "scan", "cond", "checkpoint"])
def test_with_a_fixture(gain):
    return lambda x: x if x > 0 else gain * x, (jnp.int32(1),)

def test_ordinary():
    pass
"""


def pytest_in(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "pytest", *arguments], cwd=folder, capture_output=True, text=True, timeout=120
    )


def test_a_function_at_fault_is_status_1_on_any_jax(cli):
    result = cli(
        "check", f"{MISTAKES}:wrong_factor", "--jax=0.6.1", "--json", "--skip=jit", "--skip=scan", *FEW
    )
    answer = json.loads(result.stdout)
    assert (result.returncode, answer["jax"], answer["faults"]) == (1, "0.6.1", ["grad(x,y)"])
    [check] = (each for each in answer["checks"] if each["status"] == "failed")
    assert (check["path"], check["cause"]) == ("y[0]", "function")
    assert "FAILED grad(x,y)" in result.stderr


def test_a_sound_function_in_a_module_is_status_0_whatever_it_prints(tmp_path, write):
    write(
        "print('transfuzz: hello')\ndef case():\n    return lambda n: print(n) or n + 1, (0,)",
        "mine/steps.py",
    )
    result = transfuzz("check", "mine.steps:case", "--state=n", *FEW, cwd=tmp_path)
    assert (result.returncode, "no fault" in result.stdout, "hello" in result.stdout) == (0, True, False)


@pytest.mark.slow
def test_a_whole_file_on_several_versions_gives_a_matrix(cli, write):
    write(
        "import jax, jax.numpy as jnp\n"
        "def sound(): return lambda n: n + 1, (jnp.int32(0),)\n"
        "def newer(): return lambda n: n + 1 if jax.__version__ == '0.6.0' or n else n, (jnp.int32(1),)\n"
        "def main(): raise SystemExit('never called')",
        "cases.py",
    )
    result = cli("check", "cases.py", "--jax=0.6.0", "--jax=0.6.1", "--skip=scan", *FEW, "--json")
    assert [line.split() for line in result.stderr.splitlines()[-3:]] == [
        ["0.6.0", "0.6.1"],
        ["cases.py:sound", "no", "fault", "no", "fault"],
        ["cases.py:newer", "no", "fault", "1", "fault"],
    ]
    assert (result.returncode, len(json.loads(result.stdout)["matrix"])) == (1, 4)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "words"), [("crashes_in_scan", "SIGSEGV"), ("hangs_in_scan", "hangs")])
def test_a_crash_or_a_hang_is_a_fault_and_the_checks_go_on(tmp_path, name, words):
    flags = "--timeout=4", "--json", "--skip=jit", "--skip=vmap", "--skip=checkpoint"
    result = transfuzz("check", f"{MISTAKES}:{name}", *flags, cwd=tmp_path)
    checks = {each["name"]: each for each in json.loads(result.stdout)["checks"]}
    assert (result.returncode, checks["cond"]["status"]) == (1, "passed")
    assert words in checks["scan(x)"]["message"]
    assert "jax.lax.scan" in checks["scan(x)"]["code"]


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("mine.py:", "is not FILE_OR_MODULE:NAME"),
        ("json", "has no function of no arguments"),
        ("absent.py:case", "absent.py"),
        ("absent:case", "No module named 'absent'"),
        ("mine.py:absent", "mine.py has no absent"),
        ("mine.py:untupled", "a tuple such as (x,)"),
    ],
)
def test_bad_input_is_refused(tmp_path, write, reference, cause):
    write("def untupled():\n    return abs, 1.0", "mine.py")
    assert_refused(transfuzz("check", reference, cwd=tmp_path), cause)


@pytest.mark.slow
def test_the_marker_makes_a_test_of_each_check_under_xdist(tmp_path, write):
    write(CASES, "test_mine.py")
    result = pytest_in(tmp_path, "-n2", "-v", "--strict-markers")
    outcomes = {
        name: outcome for outcome, name in re.findall(r"\] (\w+) test_mine.py::(.*\S)", result.stdout)
    }
    assert {name for name, outcome in outcomes.items() if outcome != "PASSED"} == {
        "test_mine[branching][jit]",
        "test_mine[branching][jit(closes over x)]",
        "test_misspelt[example]",
        "test_with_a_fixture",
        "test_skipped[example]",
    }
    assert {"test_mine[sound][jit]", "test_mine[sound][leaks]", "test_ordinary"} < outcomes.keys()
    assert outcomes["test_skipped[example]"] == "SKIPPED"
    assert "branches in Python" in result.stdout
    assert "test_with_a_fixture: 1 fault" in result.stdout
    assert "there is no option 'stat'" in result.stdout


def test_the_plugin_imports_nothing_until_it_is_used(tmp_path, write):
    test = """
import sys
def test():
    ours = {name for name in sys.modules if name.partition(".")[0] in ("transfuzz", "jax")}
    assert ours == {"transfuzz", "transfuzz.pytest_plugin"}
"""
    write(test, "test_other.py")
    result = pytest_in(tmp_path)
    assert result.returncode == 0, result.stdout


def test_the_marker_checks_a_unittest_method_inside_its_autouse_fixtures(tmp_path, write):
    write(
        """
import unittest, jax, jax.numpy as jnp, pytest
marked = pytest.mark.transfuzz(skip=["vmap", "scan", "cond", "checkpoint"])

@pytest.fixture(autouse=True)
def x64():
    with jax.enable_x64(True):
        yield

@marked
def test_wide():
    return lambda n: n + {"int64": 1}[n.dtype.name], (jnp.array([1]),)

class TestMine(unittest.TestCase):
    @marked
    def test_branching(self):
        return lambda n: n if n > 0 else -n, (jnp.array(1),)
""",
        "test_mine.py",
    )
    lines = pytest_in(tmp_path, "-q").stdout.splitlines()
    assert [line.split()[1] for line in lines if line.startswith(("FAILED test", "ERROR"))] == [
        "test_mine.py::TestMine::test_branching"
    ]


def test_a_case_that_returns_a_variable_is_checked(tmp_path, write):
    write("import numpy as np\ndef mine():\n    case = abs, (np.arange(2),)\n    return case\n", "cases.py")
    result = transfuzz("check", "cases.py", "--workers=1", "--skip=scan", *FEW, "--json", cwd=tmp_path)
    assert [each["function"] for each in json.loads(result.stdout)["matrix"]] == ["cases.py:mine"]
