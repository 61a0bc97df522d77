"""`transfuzz accept`, on faults that are planted in real JAX."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.version import Version

from support.build import program
from support.commands import assert_refused, transfuzz
from support.faults import WRONG_BATCHING, plant
from transfuzz.environments.catalog import Catalog
from transfuzz.environments.extras import Extras
from transfuzz.execution.identify import identify
from transfuzz.execution.runner import Runner
from transfuzz.files import ACCEPTED
from transfuzz.known.acceptance import Acceptance, entry_for, why_stale
from transfuzz.oracle.judge import judge
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.triage.failure_filter import NO_FILTER
from transfuzz.triage.finding import Case, Finding, Moment

SLOPE = "ad.defjvp(lax.sin_p, lambda g, x, **_: {} * g * lax.cos(x))"
WHY = 'We want it "steeper"\\, see #1'
CASES = """
import jax, pytest

@jax.custom_jvp
def rounded(x):
    return {}
rounded.defjvp(lambda primals, tangents: (rounded(*primals), {} * tangents[0]))

@pytest.mark.transfuzz(skip="points")
def test_rounded():
    return rounded, (jax.numpy.array([0.3, 1.2]),)
"""
QUICK = "jit vmap scan cond checkpoint second-order pytrees leaks points accuracy sharding"


def planted(folder, name, *faults):
    (folder / name).mkdir()
    return plant(folder / name, *faults)


@pytest.mark.slow
def test_an_accepted_finding_is_counted_while_it_fails_in_that_way_and_no_other_is(tmp_path):
    def sweep(name, *faults):
        python = planted(tmp_path, name, *faults).python
        result = transfuzz("sweep", "lax.sin", "--programs=2", "--python", python, "--json", cwd=tmp_path)
        return result.returncode, json.loads(result.stdout)

    status, found = sweep("changed", SLOPE.format(2))
    assert status == 1
    (tmp_path / ACCEPTED).write_text("# Ours.\r\nformat = 1\r\n", encoding="utf-8-sig")
    for _ in range(2):
        ids = [each["id"] for each in found["findings"]]
        assert transfuzz("accept", *ids, "--why", WHY, cwd=tmp_path).returncode == 0
    text = (tmp_path / ACCEPTED).read_text()
    assert text.startswith("# Ours.")
    assert [each["why"] for each in tomllib.loads(text)["finding"]] == [WHY] * len(ids)

    status, found = sweep("again", SLOPE.format(2))
    assert (status, found["findings"], list(found["accepted"])) == (0, [], [WHY])
    status, found = sweep("beside", SLOPE.format(2), WRONG_BATCHING)
    assert (status, "vmap" in {each["nesting"] for each in found["findings"]}) == (1, True)
    status, found = sweep("otherwise", SLOPE.format(3))
    assert (status, found["accepted"]) == (1, {})
    assert "now fails in another way" in found["caveats"][0]
    status, found = sweep("undone")
    assert (status, "no longer fails; remove it" in found["caveats"][0]) == (0, True)


def test_a_large_program_is_accepted_unshrunk_only_if_the_accepted_op_is_all_that_fails(tmp_path, runner):
    steeper = [
        f"wrap(ad.primitive_jvps, lax.{x}_p, lambda pair: (pair[0], 2 * pair[1]))" for x in ("cos", "exp")
    ]
    with Runner(planted(tmp_path, "changed", *steeper), 60) as changed:

        def case(function, **facts):
            test = ProgramTest(program(lambda b: b.grad(lambda x: function(b, x), b.const())))
            return Case(test, judge(test, changed), **facts)

        entry = entry_for(Finding("id", case(lambda b, x: b.cos(x), shrunk=True), Moment(0)), "cos", WHY)
        assert (why_stale(entry, changed), why_stale(entry, runner)) == ("", "no longer fails; remove it")
        examine = Acceptance(NO_FILTER, [entry], changed).examine
        assert examine(case(lambda b, x: b.tanh(b.cos(x)))).accepted == WHY
        assert examine(case(lambda b, x: b.exp(b.cos(x)))).is_new
        assert examine(case(lambda b, x: b.exp(x), shrunk=True)).is_new


def test_a_fault_of_check_is_accepted_by_the_command_that_it_prints(tmp_path):
    def check(value, slope):
        (tmp_path / "cases.py").write_text(CASES.format(value, slope))
        skips = (f"--skip={each}" for each in QUICK.split())
        return transfuzz("check", "cases.py:test_rounded", *skips, cwd=tmp_path, PYTHONDONTWRITEBYTECODE="1")

    for command in re.findall(r"If that is intended: transfuzz (.*)", check("2 * x", 1).stdout):
        assert transfuzz(*shlex.split(command), cwd=tmp_path).returncode == 0
    accepted = check("2 * x", 1)
    assert (accepted.returncode, "Accepted:" in accepted.stdout) == (0, True), accepted.stdout
    command = [sys.executable, "-B", "-m", "pytest", "cases.py", "-k", "grad and not vmap and not scan"]
    marked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (marked.returncode, "xfailed" in marked.stdout) == (0, True), marked.stdout
    assert check("2 * x", 5).returncode == 1
    mended = check("2 * x", 2)
    assert (mended.returncode, "no longer fails" in " ".join(mended.stdout.split())) == (0, True)


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("", ["accept", "nothing", "--why=x"], "neither a finding's folder"),
        ("", ["accept", "f::jit::0123abcd", "--why= "], "--why is empty"),
        ("format = 2", ["accept", "f::jit::0123abcd", "--why=x"], "format"),
        ("format = 1\n[[check]]\nid = 'x'", ["run"], "missing required field `why`"),
        ("format = 1\n[[check]\n", ["check", "cases.py"], "line 2"),
        ("", ["run", "--accepted=other.toml"], "cannot read"),
    ],
)
def test_bad_input_is_named_and_the_file_is_kept(tmp_path, text, arguments, cause):
    (tmp_path / ACCEPTED).write_text(text)
    assert_refused(transfuzz(*arguments, cwd=tmp_path), cause)
    assert (tmp_path / ACCEPTED).read_text() == text


@pytest.mark.slow
def test_with_a_base_an_entry_covers_what_runs_just_its_changed_lines(tmp_path):
    catalog = Catalog()
    base = catalog.environment(Version("0.12.2"), Extras()).target()
    source = shutil.copytree(Path(identify(base).home) / "jax", tmp_path / "changed/jax") / "_src/lax/lax.py"

    def sweep(name, old, new):
        source.write_text(source.read_text().replace(old, new))
        result = transfuzz(
            "sweep", name, "--programs=2", "--jax=changed", "--against=0.12.2", "--json", cwd=tmp_path
        )
        return json.loads(result.stdout)

    [finding] = sweep("lax.atanh", "div(g, one_minus_square(x))", "div(g + g, one_minus_square(x))")[
        "findings"
    ]
    assert transfuzz("accept", finding["id"], "--why", WHY, cwd=tmp_path).returncode == 0
    alias = sweep("jnp.arctanh", "", "")
    assert (alias["findings"], list(alias["accepted"])) == ([], [WHY])
    assert sweep("jnp.arctanh", "return atanh_p.bind(x)", "return atanh_p.bind(x * x)")["findings"]
