"""`ci/nightly`, against a package index on localhost."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from packaging.tags import platform_tags

from support import mistakes
from support.campaigns import SEED
from support.indexes import nightly, serving, serving_nightlies
from support.results import JAX, VMAP, results, shrunk, summary
from transfuzz.known.replay import Status
from transfuzz.results import matrix
from transfuzz.results.records import Column, Row

ROOT = Path(__file__).parents[1]
TONIGHT = "0.6.2.dev20250601"
ON_TONIGHT = replace(JAX, jax=TONIGHT, jaxlib=TONIGHT)
BROKEN_VMAP = "def vmap(*arguments, **options):\n    raise AssertionError('planted fault')"


def step(*arguments, cwd, **variables):
    variables |= {"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "job.md"}
    command = [sys.executable, ROOT / "ci/nightly", *arguments]
    return subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.slow
def test_a_regression_in_the_nightly_is_found_tried_on_the_last_release_and_bisected(
    world, cli, real_index, tmp_path
):
    with serving_nightlies(nightly(real_index, "0.6.1", TONIGHT, tmp_path, ending_in=BROKEN_VMAP)) as url:
        variables = world | {"NIGHTLY_INDEX_URL": url, "NIGHTLY_PROGRAMS": "4", "NIGHTLY_MIN_PROGRAMS": "1"}
        variables["NIGHTLY_CHECK"] = f"\n'{mistakes.__file__}:small' --skip scan --skip cond  # ours\n"
        for arguments in (["plan", f"--seed={SEED}"], ["check"], ["shard", "--shard=1"]):
            result = step(*arguments, cwd=tmp_path, **variables)
            assert result.returncode == 0, result.stderr
        assert summary(tmp_path / "night/shards/1")["options"]["fast"]
        # The step `regress` would run all the bundled files, which takes minutes.
        (tmp_path / "mine.py").write_text("import jax\njax.vmap(abs)")
        cli("regress", "mine.py", "--jax=nightly", "--index-url", url, "--out=night/regressions")
        result = step("conclude", "--regressions=mine.py", cwd=tmp_path, **variables)
    assert result.returncode == 1, result.stdout + result.stderr
    bisected = [line for line in result.stdout.splitlines() if line.endswith(f"between 0.6.1 and {TONIGHT}")]
    assert [line.split()[0] for line in bisected] == ["::error::mine", "::error::new"]
    assert summary(tmp_path / "night/results")["against"]["jax"] == "0.6.1"
    assert "small --skip scan --skip cond found a fault" in result.stdout
    assert "FAILED vmap(x)" in (tmp_path / "job.md").read_text()
    assert (tmp_path / "outputs").read_text() == "shards=[1]\n"
    assert f"--seed {SEED}" in (tmp_path / "job.md").read_text()
    assert f"last good 0.6.1, first bad {TONIGHT}" in (tmp_path / "night/results/report.html").read_text()
    assert "must not pass for this one" in step("plan", cwd=tmp_path).stderr


def night(folder, *cases, second=None, status=Status.PASSES, **both):
    """What the steps before `conclude` leave, for two shards."""
    plan = {
        "format": 1,
        "started": "20250601T000000",
        "jax": TONIGHT,
        "device": "cpu",
        "seed": 1,
        "shards": 2,
    }
    results(folder / "night/shards/1", *cases, **{"shard": "1/2", "jax": ON_TONIGHT, **both})
    results(folder / "night/shards/2", **{"shard": "2/2", "jax": ON_TONIGHT, **both, **(second or {})})
    matrix.save(folder / "night/regressions", [Column(TONIGHT, TONIGHT, "cpu", [Row("bug", status, "")])])
    (folder / "night/plan.json").write_text(json.dumps(plan))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "status", "line"),
    [
        ({"status": Status.FIXED}, 0, "::notice::bug is fixed upstream"),
        ({"status": Status.REGRESSED}, 1, "::error::bug regressed"),
        ({"status": Status.SKIPPED}, 2, "::error::no regression file was judged"),
        ({"status": Status.BROKEN}, 2, "::error::bug is broken"),
        ({"jax": replace(ON_TONIGHT, jaxlib="0.6.2.dev20250531")}, 2, "which was not the plan"),
        ({"jax": replace(ON_TONIGHT, jaxlib="0.6.1")}, 2, "::error::what was imported is no nightly"),
        ({"programs": 9}, 2, "::error::too few programs were judged: 18"),
        ({"second": {"seed": 2}}, 2, "::error::shard 2/2 is missing"),
        ({"second": {"finished": False}}, 2, "::error::shard 2/2 did not finish"),
    ],
)
def test_a_night_is_green_only_if_it_means_something(tmp_path, changes, status, line):
    night(tmp_path, **changes)
    result = step("conclude", "--min-programs=20", cwd=tmp_path)
    assert (result.returncode, line in result.stdout) == (status, True), result.stdout + result.stderr


@pytest.mark.slow
def test_a_night_in_which_none_of_the_users_files_was_judged_is_incomplete(tmp_path):
    night(tmp_path)
    (tmp_path / "mine.py").touch()
    result = step("conclude", "--min-programs=20", "--regressions=mine.py", cwd=tmp_path)
    assert (result.returncode, "none of your own regression files" in result.stdout) == (2, True)


@pytest.mark.parametrize(("device", "day"), [("cpu", 2), ("gpu", 1)])
def test_the_plan_takes_the_newest_nightly_that_fits_this_machine(world, tmp_path, device, day):
    here = f"cp312-cp312-{next(platform_tags())}"

    def wheels(name, *tags):
        names = (f"{name}-0.6.2.dev2025060{day}-{tag}.whl" for day, tag in enumerate(tags, 1))
        return [{"filename": name, "url": f"/{name}", "hashes": {}} for name in names]

    projects = {
        "jax": wheels("jax", *["py3-none-any"] * 3),
        "jaxlib": wheels("jaxlib", here, here, "cp312-cp312-win_amd64"),
        "jax-cuda12-plugin": wheels("jax_cuda12_plugin", here),
        "jax-cuda12-pjrt": wheels("jax_cuda12_pjrt", here.replace("cp312-cp312", "py3-none")),
    }
    with serving(projects) as url:
        step("plan", f"--index-url={url}", f"--device={device}", cwd=tmp_path, **world)
    plan = json.loads((tmp_path / "night/plan.json").read_text())
    assert (plan["jax"], plan["passed_over"]) == (f"0.6.2.dev2025060{day}", "0.6.2.dev20250603")


def test_a_night_whose_check_did_not_run_is_incomplete(tmp_path):
    night(tmp_path)
    result = step("conclude", "--min-programs=20", cwd=tmp_path, NIGHTLY_CHECK="mine.py:step")
    assert (result.returncode, "check mine.py:step could not run" in result.stdout) == (2, True)


@pytest.mark.slow
def test_a_finding_is_new_for_one_night_however_often_that_night_is_concluded(tmp_path):
    def conclude():
        return step("conclude", "--min-programs=20", "--baseline=nights", "--follow-up=0.0001", cwd=tmp_path)

    night(tmp_path, shrunk(VMAP))
    assert [conclude().returncode, conclude().returncode] == [1, 1]
    plan = tmp_path / "night/plan.json"
    plan.write_text(plan.read_text().replace("T000000", "T235959"))
    assert conclude().returncode == 0
    assert summary(tmp_path / "night/results")["findings"][0]["in_baseline"]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="no actionlint on the PATH")
def test_the_workflows_are_clean():
    result = subprocess.run(["actionlint"], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
