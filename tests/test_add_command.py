"""`transfuzz add`, and the matrix of `transfuzz regress`."""

import json
from functools import partial

import pytest
from packaging.version import Version

from support.build import program
from support.commands import answer, assert_refused
from support.judging import case_of, stored
from support.releases import BUG, BY_VERSION, RELEASES
from transfuzz.execution.target import Identity
from transfuzz.known.given_repro import Repro
from transfuzz.known.header import load
from transfuzz.known.regression import lookalikes
from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.triage.repro import repro


@pytest.mark.slow
def test_a_script_becomes_a_regression_file_that_holds_on_each_release(cli, write, tmp_path):
    body = Repro.read(BUG).body
    script = write("\ufeff" + body.replace("\n", "\r\n"), "my repros/zero tangent.py")
    added = answer(cli("add", script, "--issue=28144", "--json"))
    assert (added["file"], added["affected"]) == ("regressions/28144_zero_tangent.py", ["0.6.0"])
    saved = tmp_path / added["file"]
    assert saved.read_bytes().endswith(b"# ///\n" + body.encode())
    assert load(saved).source == "https://github.com/jax-ml/jax/issues/28144"

    write(BY_VERSION + "assert jax != '0.6.1'", "regressions/surprise.py")
    result = cli("regress", "regressions", "--jax=0.5.3", "--jax=0.6.0", "--jax=latest", "--json")
    assert [line.split() for line in result.stderr.splitlines()[:3]] == [
        ["0.5.3", "0.6.0", "0.6.1"],
        ["28144_zero_tangent", "passes", "still", "fails", "passes"],
        ["surprise", "passes", "passes", "regressed"],
    ]
    assert [column["jax"] for column in json.loads(result.stdout)["matrix"]] == ["0.5.3", "0.6.0", "0.6.1"]
    assert result.returncode == 1


@pytest.mark.slow
def test_a_bug_of_the_gpu_can_be_measured_on_the_cpu_where_it_never_shows(cli, write):
    header = 'format = 1\n# measured_on = ["gpu"]\n# affected = [{first = "0.6.0", signature = "there"}]'
    script = write(f"# /// transfuzz\n# {header}\n# ///\npass\n", "regressions/bug.py")
    assert answer(cli("add", script, "--from=0.6.0", "--json"))["affected"] == []
    assert (list(load(script).measured), load(script).affected[0].devices) == (["cpu", "gpu"], ("gpu",))


@pytest.mark.slow
def test_a_header_claims_nothing_beyond_the_releases_that_were_tried(cli, write, tmp_path):
    script = write("def test():\n    assert False")
    regression = load(tmp_path / answer(cli("add", script, "--from=0.6.0", "--to=0.6.0", "--json"))["file"])
    assert [v for v in RELEASES if regression.is_measured(Identity(v, v, "cpu"))] == ["0.6.0"]
    assert "first" not in regression.path.read_text()


@pytest.mark.slow
def test_a_regression_file_is_measured_again_in_place(cli, write):
    script = write(BY_VERSION + "assert jax != '0.6.0'")
    saved = script.parent / answer(cli("add", script, "--kind=limitation", "--jax=0.6.0", "--json"))["file"]
    assert_refused(cli("add", script), "exists; choose another --name")
    saved.write_text(saved.read_text().replace("!= '0.6.0'", "< '0.6.0'"))
    assert answer(cli("add", saved, "--json"))["affected"] == ["0.6.0", "0.6.1"]
    assert (load(saved).kind, load(saved).affected[0].fixed) == ("limitation", None)


@pytest.mark.slow
def test_a_finding_brings_its_version_and_a_pattern_that_knows_it_again(cli, write, tmp_path):
    shrunk = program(lambda b: b.grad(partial(b.scan, b.sin), b.const()))
    case = case_of(shrunk, Failure(Kind.EXCEPTION, AS_WRITTEN, "KeyError: 'x' [ad.py:rule]", ""))
    comments = "".join(repro(case, "JAX 0.6.0").splitlines(keepends=True)[:2])
    write(comments + BY_VERSION + "assert jax != '0.6.0'", "found-1a2b/repro.py")
    write(json.dumps(stored(shrunk)), "found-1a2b/program.json")
    assert Repro.read(tmp_path / "found-1a2b").fails_on == Version("0.6.0")
    regression = load(tmp_path / answer(cli("add", "found-1a2b", "--json"))["file"])
    assert [bug.name for bug in lookalikes([regression], Identity("0.6.0", "0.6.0", "cpu"), case)] == [
        "found_1a2b"
    ]
    assert_refused(cli("add", "."), "name one, such as found-1a2b")


@pytest.mark.parametrize(
    ("source", "arguments", "cause"),
    [
        ("import jax\nimport optax", [], "bug.py:2: it is not standalone: it imports optax"),
        ("from . import helper", [], "it is not standalone"),
        ("open('bug.py'); 1 / 0", [], "in an empty folder, it raises FileNotFoundError"),
        ("input()", [], "in an empty folder, it raises EOFError"),
        ("print('wrong')", [], "passes on all 3 releases"),
        ("print('wrong')", ["--jax=0.6.0"], "does not fail on JAX 0.6.0"),
        ("import os; os.mkdir(os.environ['MARK']); 1 / 0", [], "does not fail the same way twice"),
        ("1 / 0", ["--issue=somewhere"], "neither a URL nor the number"),
        ("1 / 0", ["--out=bug.py/below"], "cannot write to"),
    ],
)
def test_an_unfit_repro_is_refused_and_nothing_is_written(cli, write, tmp_path, source, arguments, cause):
    assert_refused(cli("add", write(source), *arguments, MARK=str(tmp_path / "mark")), cause)
    assert not (tmp_path / "regressions").exists()
