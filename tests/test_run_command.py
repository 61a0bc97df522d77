"""`transfuzz run`, from the outside."""

import itertools
import json
import os
import signal
import subprocess
import sys
import time
import venv

import psutil
import pytest

from support import faults
from support.commands import TRANSFUZZ, assert_refused, run_script, transfuzz
from transfuzz.campaign.drawing import draw_program
from transfuzz.program.render import render

ANY_VMAP_FAILS = "wrap_call(jax, 'vmap', fail)"


def quick_seeds():
    """Those whose first three programs are small, each with a `vmap` and none with an `odeint`."""
    for seed in itertools.count():
        texts = (render(draw_program(seed, index)).text for index in range(3))
        if all("jax.vmap" in text and "odeint" not in text and len(text) < 900 for text in texts):
            yield seed


SEED, OTHER_SEED = itertools.islice(quick_seeds(), 2)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--progams", "3"], "--progams"),
        (["--time", "soon"], "'soon' is not a duration"),
        (["--time", "0"], "above zero"),
        (["--workers", "0"], "--workers"),
        (["--device", "tpu"], "--device"),
        (["--python", "no/such/python"], "cannot run no/such/python"),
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


def test_asking_for_a_gpu_never_gets_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    assert_refused(transfuzz("run", "--device", "gpu", cwd=tmp_path), "finds no gpu")


def test_existing_results_are_never_overwritten(tmp_path):
    (tmp_path / "summary.json").write_text("mine")
    assert_refused(transfuzz("run", "--out", ".", cwd=tmp_path), "already exists")
    assert (tmp_path / "summary.json").read_text() == "mine"


def test_a_run_that_judges_nothing_has_failed(tmp_path):
    result = transfuzz("run", "--time", "0.01", cwd=tmp_path)
    assert result.returncode == 2
    assert "no program was judged" in result.stderr


def test_a_seed_gives_the_same_programs_for_any_number_of_workers(tmp_path):
    def summary(seed, workers):
        out = f"[{seed}] {workers}"
        result = transfuzz(
            "run", "--seed", seed, "--programs", 3, "--workers", workers, "--out", out, "--json", cwd=tmp_path
        )
        assert result.returncode == 0, result.stderr
        assert json.loads(result.stdout) == json.loads((tmp_path / out / "summary.json").read_text())
        return json.loads(result.stdout)

    alone, together, other = summary(SEED, 1), summary(SEED, 3), summary(OTHER_SEED, 1)
    assert alone["programs"] == together["programs"] == 3
    assert alone["programs_fingerprint"] == together["programs_fingerprint"] != other["programs_fingerprint"]
    assert alone["cpu_seconds"] > alone["seconds"] / 20


def test_a_planted_bug_is_found_shrunk_merged_and_reported(tmp_path):
    target = faults.plant(tmp_path, ANY_VMAP_FAILS)
    result = transfuzz(
        "run", "--python", target.python, "--seed", SEED, "--programs", 3, "--out", "out", cwd=tmp_path
    )
    assert result.returncode == 1, result.stderr
    [finding] = json.loads((tmp_path / "out/summary.json").read_text())["findings"]
    assert (finding["kind"], finding["nesting"], finding["known"]) == ("exception", "vmap", None)
    assert finding["count"] == 3
    assert f"out/{finding['repro']}" in result.stdout
    script = tmp_path / "out" / finding["repro"]
    assert len(script.read_text().splitlines()) <= 12
    assert "| with a Python loop for vmap | works |" in script.with_name("README.md").read_text()
    assert "planted fault" in run_script(target.python, script).stderr
    assert run_script(sys.executable, script).returncode == 0


def test_time_bounds_the_run_even_while_jax_hangs(tmp_path):
    target = faults.plant(tmp_path, "wrap_call(jax.numpy, 'array', spin)")
    start = time.monotonic()
    transfuzz(
        "run", "--python", target.python, "--time", "10s", "--workers", 1, "--timeout", "1h", cwd=tmp_path
    )
    assert 10 <= time.monotonic() - start < 30


def test_ctrl_c_keeps_what_was_found_and_leaves_no_process(tmp_path):
    target = faults.plant(tmp_path, ANY_VMAP_FAILS)
    command = [*TRANSFUZZ, "run", f"--python={target.python}", f"--seed={SEED}", "--workers=1", "--out=out"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as process:
        assert any(line.startswith("NEW") for line in process.stderr)
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        stdout, stderr = process.communicate(timeout=30)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (process.returncode, summary["interrupted"]) == (1, True)
    assert (tmp_path / "out" / summary["findings"][0]["repro"]).exists()
    assert "Interrupted" in stdout
    assert "Traceback" not in stderr
    _, left = psutil.wait_procs(children, timeout=5)
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []
