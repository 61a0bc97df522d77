"""Headers, what they make us expect, and the two ways to run them."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.version import Version

from support.build import program
from support.commands import assert_refused, transfuzz
from support.judging import case_of
from transfuzz.errors import UserError
from transfuzz.execution.scripts.endings import Failed, Passed, Skipped
from transfuzz.execution.target import Identity
from transfuzz.known.given_repro import Repro
from transfuzz.known.header import load, load_all
from transfuzz.known.regression import Regression, lookalikes
from transfuzz.known.replay import Status, assess
from transfuzz.known.writing import measured, with_header
from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.report.contents import Contents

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
PASS, FAIL = Passed(), Failed("ValueError: bad axis 3")


@pytest.mark.parametrize(
    ("version", "device", "outcome", "status"),
    [
        ("0.2.8", "cpu", PASS, Status.PASSES),
        ("0.2.9", "cpu", FAIL, Status.STILL_FAILS),
        ("0.2.10", "cpu", PASS, Status.FIXED),
        ("0.2.10", "cpu", Failed("crash: SIGSEGV"), Status.CHANGED),
        ("0.2.12", "cpu", Failed("AttributeError", lacks="jax.new"), Status.SKIPPED),
        ("0.2.12", "cpu", Failed("AttributeError", lacks="jax.tree_map"), Status.SKIPPED),
        ("0.2.12", "cpu", Failed("AttributeError", lacks="summ"), Status.BROKEN),
        ("0.2.12", "cpu", Failed("AttributeError", lacks="jax.gard"), Status.BROKEN),
        ("0.2.12", "cpu", Failed("ModuleNotFoundError", lacks="scipy"), Status.BROKEN),
        ("0.2.12", "cpu", Failed("ModuleNotFoundError", lacks="jax.experimental.maps"), Status.SKIPPED),
        ("0.2.12", "cpu", Failed("NameError", mistake="NameError"), Status.BROKEN),
        ("0.2.12.dev20210320", "cpu", FAIL, Status.STILL_FAILS),
        ("0.2.12", "cpu", FAIL, Status.REGRESSED),
        ("0.2.7", "cpu", FAIL, Status.UNKNOWN),
        ("0.2.10", "gpu", FAIL, Status.STILL_FAILS),  # Python raises it, on any device
        ("0.2.7", "gpu", PASS, Status.UNKNOWN),
        ("0.2.12", "gpu", FAIL, Status.REGRESSED),
    ],
)
def test_the_header_says_what_to_expect(write, version, device, outcome, status):
    assert assess(load(write(HEADER)), Identity(version, version, device), outcome).status is status


def test_a_failure_resembles_a_bug_only_by_its_pattern_and_within_the_ranges(write):
    def known(version, write_program, signature="ValueError: bad axis"):
        case = case_of(program(write_program), Failure(Kind.EXCEPTION, AS_WRITTEN, signature, ""))
        bugs = lookalikes([load(write(HEADER))], Identity(version, version, "cpu"), case)
        return next((bug.name for bug in bugs), None)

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


def test_a_version_may_be_written_as_a_tag_or_a_requirement(write):
    spelt = HEADER.replace('"0.2.9"', '"v0.2.9"').replace('"0.2.12"', '"jax==0.2.12"')
    assert load(write(spelt)) == load(write(HEADER))


@pytest.mark.parametrize(
    ("old", "new", "line", "complaint"),
    [
        ("format = 1", "format = 4", 2, "reads `format = 1` up to 3"),
        ("measured_from =", "rewrites = ['no zeros']\n# measured_from =", 3, "needs `format = 2`"),
        ("format = 1", "format = 2\n# rewrites = ['no zero']", 3, "did you mean 'no zeros'"),
        ("measured_from =", "unmeasured = ['soon']\n# measured_from =", 3, "expected one such as"),
        ("[[affected]]", "[affected]", 5, "list of tables"),
        ('# first = "0.2.9"', "#", 5, "first is missing"),
        ("# fixed", "# fixd", 7, "did you mean 'fixed'"),
        ('"0.2.12"', '"soon"', 7, "not a version"),
        ('"0.2.12"', "0.2", 7, "must be a string in quotes"),
        ('"0.2.12"', '"0.2.1"', 7, "does not come after"),
        ('"0.2.9"', "0.2.9", 6, "bad transfuzz block"),
        ('"ValueError: bad axis"', '""', 8, "empty signature"),
        ("> scan", "> scann", 11, "did you mean 'scan'"),
        ('= "bad axis"', '= "("', 12, "no regular expression"),
        ("# ///\n", "x = 1\n", 1, "no closing"),
    ],
)
def test_a_wrong_header_is_named_with_its_file_and_line(write, old, new, line, complaint):
    with pytest.raises(UserError, match=rf"bug\.py:{line}: .*{complaint}"):
        load(write(HEADER.replace(old, new).replace("\n", "\r\n")))


ENDINGS = [
    PASS,
    FAIL,
    Failed('TypeError: "a" \\ b\'s \x1b\n# ///\nimport os'),
    Failed("hang"),
    Skipped("no jaxlib"),
]


@given(st.lists(st.sampled_from(ENDINGS), min_size=1, max_size=8).filter(lambda e: set(e) != {ENDINGS[-1]}))
@settings(max_examples=200)
def test_a_written_header_expects_what_was_measured_and_claims_no_more(tmp_path_factory, measurements):
    path = tmp_path_factory.getbasetemp() / "written.py"
    endings = {Version(f"0.{minor}.0"): ending for minor, ending in enumerate(measurements)}
    path.write_text(with_header(measured(Regression(path), endings), "pass\n"))
    regression = load(path)
    assert not any(line[0] != "#" for line in path.read_text().splitlines()[:-1])
    for version, ending in endings.items():
        identity = Identity(str(version), "", "cpu")
        if not isinstance(ending, Skipped):
            assert assess(regression, identity, ending).status in (Status.PASSES, Status.STILL_FAILS)
            continue
        before = [e for v, e in endings.items() if v < version and not isinstance(e, Skipped)][-1:]
        after = [e for v, e in endings.items() if v > version and not isinstance(e, Skipped)][:1]
        assert regression.is_measured(identity) == (before == after)


def test_measuring_again_keeps_the_patterns_and_what_is_known_of_other_devices(write):
    old = load(write(HEADER.replace("format = 1", 'format = 1\n# measured_on = ["cpu", "gpu"]')))
    new = load(write(with_header(measured(old, {Version("0.2.8"): PASS}), "pass\n")))
    assert new.patterns == old.patterns
    assert (
        measured(old, {Version("0.2.8"): Failed("ValueError: bad axis x")}).affected[0].signature
        == "ValueError: bad axis"
    )
    assert new.affected == (replace(old.affected[0], devices=("gpu",)),)


def test_each_device_has_its_own_ranges_and_its_own_measured_releases(write):
    old, new = Version("0.2.8"), Version("0.5.0")
    wrong = Failed("AssertionError: not equal")
    on_cpu = measured(Regression(Path("bug.py")), {old: wrong, new: PASS})
    both = load(write(with_header(measured(on_cpu, {old: Skipped("no plugin"), new: FAIL}, "gpu"), "pass\n")))

    def status(version, device, ending):
        return assess(both, Identity(str(version), "", device), ending).status

    assert (status(old, "cpu", wrong), status(old, "gpu", PASS)) == (Status.STILL_FAILS, Status.UNKNOWN)
    assert (status(new, "cpu", FAIL), status(new, "gpu", FAIL)) == (Status.REGRESSED, Status.STILL_FAILS)
    assert list(measured(Regression(Path("bug.py")), {new: FAIL}, "gpu").measured) == ["gpu"]


def test_the_page_of_bugs_has_every_open_one_that_transfuzz_found_and_no_other_file():
    page = (Path(__file__).parents[1] / "docs" / "bugs.md").read_text()
    listed = set(re.findall(r"regressions/(\w+)\.py", page))
    still_open = [r for r in load_all() if r.affected and not r.affected[-1].fixed]
    assert {r.name for r in still_open if r.source == "found by transfuzz"} <= listed
    assert listed <= {r.name for r in still_open}


def test_every_bundled_regression_has_a_source_and_a_measured_range():
    regressions = load_all()
    assert len(regressions) >= 5
    assert all(r.source and all(x.oldest for x in r.measured.values()) for r in regressions if r.affected)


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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (["raise SystemExit(125)"], "no regression file was judged"),
        (
            ["pass", "import jax\njax.numpy.ones(2).summ()"],
            "1 is broken: there is no summ; did you mean 'sum'?",
        ),
    ],
)
def test_regress_is_not_green_for_files_that_tested_nothing(write, tmp_path, sources, cause):
    for number, source in enumerate(sources):
        write(source, f"files/{number}.py")
    write("{}", "files/lost.ipynb")
    result = transfuzz("regress", "files", "--out=out", cwd=tmp_path)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert "lost.ipynb is a notebook" in result.stderr
    assert cause in Contents.open(tmp_path / "out").flaws[0]


def test_regress_refuses_what_python_cannot_run(write, tmp_path):
    (tmp_path / "wide.py").write_text("assert False", encoding="utf-16")
    assert_refused(transfuzz("regress", "wide.py", cwd=tmp_path), "wide.py is UTF-16")
    assert_refused(transfuzz("regress", write("{}", "bug.ipynb"), cwd=tmp_path), "is a notebook")


def test_the_oldest_release_that_was_tried_is_not_called_the_first(write):
    regression = measured(Regression(Path("bug.py")), {Version("0.5.0"): FAIL, Version("0.6.0"): PASS})
    text = with_header(regression, "pass\n")
    assert "first" not in text
    assert load(write(text)).affected == regression.affected


def test_a_header_leaves_a_shebang_first_and_a_block_of_dependencies_apart(write):
    block = "# /// script\n# dependencies = ['numpy']\n# ///\npass\n"
    regression = load(write(HEADER))
    text = with_header(regression, f"#!/usr/bin/env python\n{block}")
    assert text.startswith("#!/usr/bin/env python\n# /// transfuzz\n")
    assert text.endswith(f"# ///\n\n{block}")
    assert with_header(regression, Repro.read(write(text)).body) == text


@pytest.mark.slow
def test_a_fix_can_be_a_notice(write, tmp_path):
    result = transfuzz("regress", write(OPEN_HEADER + "pass"), "--allow-fixed", cwd=tmp_path)
    assert (result.returncode, "fixed: update the range" in result.stdout) == (0, True)


@pytest.mark.slow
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
