"""A checkout of JAX, and its git refs, wherever a version will do."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.version import Version

from night.base_commit import base_of
from support.campaigns import SEED
from support.commands import answer, assert_refused, transfuzz
from support.repositories import History
from transfuzz.environments.catalog import Catalog
from transfuzz.environments.checkout import Checkout
from transfuzz.errors import UserError

BROKEN_VMAP = "\ndef vmap(*arguments, **options):\n    raise AssertionError('planted fault')\n"


@pytest.fixture
def bare_bones(tmp_path):
    """A history with nothing of JAX but its version."""
    history = History(tmp_path / "my jax", None)
    (history.path / "jax").mkdir()
    history.commit("Start", appending="_version = '0.6.1'\n_minimum_jaxlib_version = '0.6.0'\n")
    return history


def test_a_tree_s_version_sorts_among_the_releases_and_follows_every_edit(bare_bones):
    def version():
        return Checkout.at(f"{bare_bones.path}/").work_tree().version

    versions = [version()]
    bare_bones.git("tag", "jax-v0.6.1")
    versions.append(version())
    for text in ("one", "two"):
        (bare_bones.path / "jax/new.py").write_text(text)
        versions.append(version())
    assert Version("0.6.0") < versions[0] < Version("0.6.1") < versions[1] < Version("0.6.1.1")
    assert len(set(versions)) == 4
    assert all(bare_bones.git("rev-parse", "--short=10", "HEAD") in each.local for each in versions)


def test_a_ref_is_taken_as_it_is_and_with_three_dots_where_the_branch_left_it(bare_bones):
    fork = bare_bones.git("rev-parse", "HEAD")
    tip = bare_bones.commit("Go on")
    bare_bones.git("switch", "--create", "topic", fork)
    bare_bones.commit("Branch off", appending="\n\n")
    catalog, checkout = Catalog(), Checkout.at(str(bare_bones.path / "jax"))
    assert [catalog.spell(catalog.resolve(ref, checkout)) for ref in ("main", "main...", "0.6.0")] == [
        tip,
        fork,
        "0.6.0",
    ]


def test_a_plain_folder_does_not_take_the_history_of_a_repository_around_it(bare_bones):
    (inner := bare_bones.path / "vendor").mkdir()
    (bare_bones.path / "jax").rename(inner / "jax")
    assert (Checkout(inner).work_tree().commit, Checkout(inner).ref("main")) == (None, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--jax=.."], ".. is no checkout of JAX"),
        (["--jax=.", "--against=mian"], "nor a git ref of"),
        (["--jax=.", "--against=--output=x"], "nor a git ref of"),
    ],
)
def test_a_wrong_folder_or_ref_is_named(bare_bones, arguments, cause):
    assert_refused(transfuzz("run", *arguments, cwd=bare_bones.path), cause)


def test_a_checkout_in_the_settings_is_relative_to_their_file(bare_bones, write, tmp_path):
    write('[tool.transfuzz]\njax = "my jax"\nagainst = "origin/main"', "pyproject.toml")
    assert_refused(transfuzz("run", cwd=bare_bones.path), f"nor a git ref of {bare_bones.path}")


def test_the_base_of_a_job_is_where_its_branch_left_the_target_or_else_it_stops(bare_bones, tmp_path):
    fork = bare_bones.git("rev-parse", "HEAD")
    tip = bare_bones.commit("Go on")
    bare_bones.git("switch", "--create", "topic", fork)
    head = [bare_bones.commit("Branch off", appending="\n\n") for _ in range(3)][-1]

    def checked_out(branch):
        bare_bones.git(
            "clone", "--depth=1", f"--branch={branch}", bare_bones.path.as_uri(), tmp_path / branch
        )
        return Checkout(tmp_path / branch)

    assert base_of(checked_out("topic"), tip, head) == fork
    with pytest.raises(UserError, match="pull_request_target"):
        base_of(target := checked_out("main"), tip, head)
    with pytest.raises(UserError, match="nothing has changed"):
        base_of(target, tip, None)
    shutil.rmtree(target.path / ".git")
    with pytest.raises(UserError, match=r"has no \.git"):
        base_of(Checkout(target.path), tip, head)
    assert_refused(transfuzz("run", "--jax=.", "--against=main", cwd=target.path), "has no .git")


def test_a_checkout_of_another_owner_is_read(bare_bones, monkeypatch):
    head = bare_bones.git("rev-parse", "HEAD")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert subprocess.run(["git", "status"], cwd=bare_bones.path, capture_output=True).returncode
    assert Checkout(bare_bones.path).work_tree().commit == head


@pytest.mark.slow
def test_an_uncommitted_mistake_is_a_regression_against_main_and_the_advice_bisects_it(cli, history):
    with (history.path / "jax/__init__.py").open("a") as file:
        file.write(BROKEN_VMAP)
    before = history.snapshot()
    result = cli(
        "run",
        "--jax",
        history.path.name,
        "--against=main",
        f"--seed={SEED}",
        "--blind",
        "--only=vmap",
        "--programs=3",
    )
    assert (result.returncode, "1 regression." in result.stdout) == (1, True), result.stderr
    see, bisect = (
        shlex.split(line.partition(": ")[2])
        for line in result.stdout.splitlines()
        if line[:4] in ("  1.", "  2.")
    )
    found = answer(cli(*bisect[1:], "--json"))
    assert (found["uncommitted"], found["blame"], found["commit"]) == (True, "jax", None)
    assert history.snapshot() == before
    shown = subprocess.run(see, cwd=history.path.parent, capture_output=True, text=True)
    assert "planted fault" in shown.stderr


@pytest.mark.slow
def test_bisect_takes_refs_and_the_other_commands_take_the_checkout(cli, history, write):
    script = write("import jax\njax.vmap(abs)")
    history.git("switch", "--create", "topic")
    history.commit("Harmless")
    culprit = history.commit("Break it", "jax/__init__.py", BROKEN_VMAP)
    history.commit("Harmless too")
    history.git("switch", "main")
    history.commit("Meanwhile", appending="\n\n")
    here = "--jax", history.path
    found = answer(cli("bisect", script, *here, "--good=main", "--bad=topic", "--json"))
    assert found["commit"] == answer(cli(*shlex.split(found["command"])[1:], "--json"))["commit"] == culprit
    assert_refused(cli("bisect", script, *here, "--good=topic", "--bad=topic~1"), "is newer than")

    history.git("switch", "topic")
    assert answer(cli("bisect", script, *here, "--json"))["commit"] == culprit
    tried = answer(cli("history", script, *here, "--jax=0.5.3", "--json"))
    assert (len(tried["affected"]), tried["passed"], tried["requirement"]) == (1, ["0.5.3"], None)
    assert (
        json.loads(cli("regress", script, *here, "--json").stdout)["regressions"][0]["status"] == "regressed"
    )
    added = answer(cli("add", script, *here, "--from=0.5.3", "--json"))
    assert answer(cli("regress", added["file"], *here, "--json"))["regressions"][0]["status"] == "still fails"
    write("import jax.numpy as jnp\ndef case():\n    return jnp.sin, (1.0,)", "cases.py")
    assert "planted fault" in cli("check", "cases.py:case", *here).stdout
    history.commit("Break the import", "jax/__init__.py", "\n1 / 0\n")
    assert "ZeroDivisionError" in cli("run", *here).stderr


@pytest.mark.slow
def test_a_pull_request_is_run_against_what_it_is_merged_into(world, history, tmp_path):
    stale = history.git("rev-parse", "HEAD")
    history.git("switch", "--create", "topic")
    head = history.commit("Break it", "jax/__init__.py", BROKEN_VMAP)
    history.git("switch", "main")
    base = history.commit("Meanwhile")
    history.git("merge", "--no-ff", "--message=Merge", "topic")
    history.git("clone", "--depth=1", history.path.as_uri(), tmp_path / "shallow")
    variables = {
        "GITHUB_STEP_SUMMARY": str(tmp_path / "job.md"),
        **{
            f"PULL_REQUEST_{name}": value
            for name, value in [("BASE_SHA", stale), ("HEAD_SHA", head), ("AGAINST", ""), ("TIME", "")]
        },
    }
    command = [
        sys.executable,
        Path(__file__).parents[1] / "ci/pull-request",
        f"--seed={SEED}",
        "--programs=4",
        "--min-programs=1",
    ]
    result = subprocess.run(
        command, cwd=tmp_path / "shallow", env=os.environ | world | variables, capture_output=True, text=True
    )
    assert result.returncode == 1, result.stderr
    summary = (tmp_path / "job.md").read_text()
    assert summary.startswith("## transfuzz: 1 regression\n")
    assert f"--against {base}" in summary
    assert "**`exception in " in summary
    assert "planted fault" in summary
