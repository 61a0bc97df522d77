"""`transfuzz run`, from the outside."""

import json
import os
import signal
import sys
import venv

import pytest

from support import faults
from support.campaigns import SEED, are_gone, await_progress, eventually, fingerprint_of, running
from support.commands import assert_refused, run_script, transfuzz
from support.results import summary


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--progams", "3"], "--progams"),
        (["--time", "soon"], "'soon' is not a duration"),
        (["--time", "0"], "above zero"),
        (["--workers", "0"], "--workers"),
        (["--memory", "4"], "such as 800M or 4G"),
        (["--shard", "0/4", "--seed", "1"], "K from 1 to N"),
        (["--shard", "1/4"], "needs --seed"),
        (["--scheduler", "head node"], "cannot reach the Dask scheduler"),
        (["--resume"], "no campaign to resume"),
        (["--baseline", "gone"], "there is no baseline"),
        (["--device", "tpu"], "--device"),
        (["--python", "no/such/python"], "/no/such/python: No such file"),
        (["--python", ""], "--python is empty"),
        (["--against", ""], "--against: '' is not a JAX version"),
        (["--python", "false"], "that can import JAX"),
        (["--out", "/dev/null/results"], "cannot write to /dev/null/results"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, args, cause):
    assert_refused(transfuzz("run", *args, cwd=tmp_path), cause)
    assert list(tmp_path.iterdir()) == []


def test_a_python_without_jax_is_named(tmp_path):
    venv.create(tmp_path / "bare")
    assert_refused(transfuzz("run", "--python", "bare", cwd=tmp_path), "No module named 'jax'")


def test_existing_results_are_never_overwritten(tmp_path):
    (tmp_path / "summary.json").write_text("mine")
    assert_refused(transfuzz("run", "--out", ".", cwd=tmp_path), "already exists")
    assert (tmp_path / "summary.json").read_text() == "mine"


def test_a_run_that_judges_nothing_has_failed(tmp_path):
    result = transfuzz("run", "--time", "0.01", cwd=tmp_path)
    assert result.returncode == 2
    assert "no program was judged" in result.stderr


@pytest.mark.slow
def test_a_planted_bug_is_found_shrunk_and_reported_by_one_run_and_by_merged_shards(tmp_path):
    target = faults.plant(tmp_path, faults.ANY_VMAP_FAILS)
    run = "run", "--python", target.python, "--seed", SEED, "--blind", "--programs", 3
    result = transfuzz(*run, "--workers=2", "--out=[one] run", "--json", cwd=tmp_path)
    assert result.returncode == 1, result.stderr
    whole = summary(tmp_path / "[one] run")
    assert json.loads(result.stdout) == whole
    assert whole["programs_fingerprint"] == fingerprint_of(SEED, 3) != fingerprint_of(SEED + 1, 3)
    assert whole["cpu_seconds"] > whole["seconds"] / 20
    [finding] = whole["findings"]
    assert (finding["kind"], finding["nesting"], finding["known"]) == ("exception", "vmap", None)
    assert f"[one] run/{finding['repro']}" in result.stderr
    script = tmp_path / "[one] run" / finding["repro"]
    assert len(script.read_text().splitlines()) <= 12
    assert "| with a Python loop for vmap | works |" in script.with_name("README.md").read_text()
    assert "planted fault" in run_script(target.python, script).stderr
    assert run_script(sys.executable, script).returncode == 0

    for k in (1, 2):
        shard = transfuzz(
            *run, f"--shard={k}/2", "--workers=1", "--baseline=[one] run", f"--out=s/{k}", cwd=tmp_path
        )
        assert (shard.returncode, "seen before" in shard.stdout) == (0, True), shard.stderr
    merged = json.loads(transfuzz("merge", "s", "--json", cwd=tmp_path).stdout)
    assert merged["programs_fingerprint"] == whole["programs_fingerprint"]
    assert [(each["id"], each["count"]) for each in merged["findings"]] == [(finding["id"], 3)]


def test_ctrl_c_keeps_what_was_found_and_leaves_no_process(tmp_path):
    target = faults.plant(tmp_path, faults.ANY_VMAP_FAILS)
    command = "run", f"--python={target.python}", f"--seed={SEED}", "--blind", "--workers=1", "--out=out"
    with running(*command, cwd=tmp_path, start_new_session=True) as process:
        assert any(line.startswith("NEW") for line in process.stderr)
        children = process.children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        stdout, stderr = process.communicate(timeout=30)
    saved = summary(tmp_path / "out")
    assert (process.returncode, saved["interrupted"]) == (1, True)
    assert (tmp_path / "out" / saved["findings"][0]["repro"]).exists()
    assert "Interrupted" in stdout
    assert "transfuzz run --resume out" in stdout
    assert "Traceback" not in stderr
    eventually(lambda: are_gone(children), seconds=5)


@pytest.mark.slow
def test_a_cancelled_run_is_not_green(tmp_path):
    with running(
        "run", f"--seed={SEED}", "--blind", "--workers=1", "--fast", "--out=out", cwd=tmp_path
    ) as process:
        await_progress(tmp_path / "out")
        process.terminate()
        stdout, stderr = process.communicate(timeout=30)
    assert (process.returncode, "Nothing new" in stdout) == (2, False)
    assert stderr.endswith("to go on: transfuzz run --resume out\n")
