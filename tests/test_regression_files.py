"""Headers, what they make us expect, and the two ways to run them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.build import program
from support.commands import transfuzz
from transfuzz.errors import UserError
from transfuzz.known.header import load, load_all
from transfuzz.known.regression import recognise
from transfuzz.known.replay import Status, assess
from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.targets.outcomes import Died, Raised, Returned
from transfuzz.targets.target import Identity
from transfuzz.triage.finding import Case

HEADER = """\
# /// transfuzz
# format = 1
# measured_from = "0.2.8"
#
# [[affected]]
# first = "0.2.9"
# fixed = "0.2.12"
# signature = "ValueError: bad axis"
#
# [[pattern]]
# nesting = "grad|vjp > scan"
# signature = "bad axis"
# ///
"""
OPEN_HEADER = HEADER.replace('# fixed = "0.2.12"\n', "")
PASS, FAIL = Returned("None", {}), Raised("ValueError", "bad axis 3", "", "")


@pytest.fixture
def write(tmp_path):
    def write(text, name="bug.py"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("version", "device", "outcome", "status"),
    [
        ("0.2.8", "cpu", PASS, Status.PASSES),
        ("0.2.9", "cpu", FAIL, Status.STILL_FAILS),
        ("0.2.10", "cpu", PASS, Status.FIXED),
        ("0.2.10", "cpu", Died("SIGSEGV", ""), Status.CHANGED),
        ("0.2.12.dev20210320", "cpu", FAIL, Status.STILL_FAILS),
        ("0.2.12", "cpu", FAIL, Status.REGRESSED),
        ("0.2.7", "cpu", FAIL, Status.UNKNOWN),
        ("0.2.10", "gpu", PASS, Status.UNKNOWN),
        ("0.2.12", "gpu", FAIL, Status.REGRESSED),
    ],
)
def test_the_header_says_what_to_expect(write, version, device, outcome, status):
    assert assess(load(write(HEADER)), Identity(version, version, device), outcome).status is status


def test_a_finding_is_known_only_by_its_pattern_and_within_the_ranges(write):
    def known(version, write_program, signature="ValueError: bad axis"):
        case = Case(program(write_program), Failure(Kind.EXCEPTION, AS_WRITTEN, signature, ""))
        return recognise([load(write(HEADER))], Identity(version, version, "cpu"), case)

    def grad_scan(b):
        return b.grad(lambda x: b.jit(lambda y: b.scan(b.sin, y), x), b.const())

    assert known("0.2.10", grad_scan) == "bug"
    assert known("0.2.12", grad_scan) is None
    assert known("0.2.10", grad_scan, "ValueError: something else") is None
    assert known("0.2.10", lambda b: b.scan(lambda x: b.grad(b.sin, x), b.const())) is None


def test_an_empty_file_is_no_regression(write):
    with pytest.raises(UserError, match="is empty"):
        load(write("\n"))


def test_a_file_saved_on_windows_or_pasted_from_the_web_reads_the_same(write):
    assert load(write(HEADER.replace("# ", "#\xa0"))) == load(write(HEADER))
    assert load(write("\ufeff" + HEADER.replace("\n", " \r\n"))) == load(write(HEADER))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("format = 1", "format = 2", "reads `format = 1`"),
        ("# fixed", "# fixd", "did you mean 'fixed'"),
        ('"0.2.12"', '"soon"', "not a version"),
        ('"0.2.12"', "0.2", "must be a string in quotes"),
        ('"0.2.12"', '"0.2.1"', "does not come after"),
        ('"0.2.9"', "0.2.9", "line 6"),
        ('"ValueError: bad axis"', '""', "empty signature"),
        ("> scan", "> scann", "did you mean 'scan'"),
        ('= "bad axis"', '= "("', "no regular expression"),
        ("# ///\n", "x = 1\n", "no closing"),
    ],
)
def test_a_wrong_header_is_named_with_its_file(write, old, new, complaint):
    with pytest.raises(UserError, match=rf"bug\.py.*{complaint}"):
        load(write(HEADER.replace(old, new)))


def test_every_bundled_regression_has_a_source_and_a_measured_range():
    regressions = load_all()
    assert len(regressions) >= 5
    assert all(r.source and r.measured_from for r in regressions if r.affected)


def test_regress_holds_each_script_against_its_header(write, tmp_path):
    write(OPEN_HEADER + "raise ValueError('bad axis')", "a still fails.py")
    write(OPEN_HEADER + "print('{}')", "b_fixed.py")
    write("import ctypes; ctypes.string_at(0)", "c_crashes_without_header.py")
    write(HEADER.replace("format = 1", 'format = 1\n# needs = ["jax.no_such_thing"]'), "d_needs.py")
    write(HEADER + "import sys; sys.exit(0)", "e_passes.py")
    result = transfuzz("regress", ".", "--json", cwd=tmp_path)
    statuses = [row["status"] for row in json.loads(result.stdout)["regressions"]]
    assert statuses == ["still fails", "fixed", "regressed", "skipped", "passes"]
    assert "fixed: update the range" in result.stderr
    assert result.returncode == 1


def test_a_file_dropped_into_regressions_is_a_test(write, tmp_path):
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    (tmp_path / "regressions").mkdir()
    write(OPEN_HEADER + "raise ValueError('bad axis')", "regressions/1_open.py")
    write(OPEN_HEADER, "regressions/2_fixed.py")
    write("import jax", "regressions/3_plain.py")
    command = [sys.executable, "-m", "pytest", "-n", "2", "--device", "cpu", "regressions"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed, 1 xfailed" in output
    assert "fixed: update the range" in output
