"""`--scheduler`, on a real Dask scheduler and two workers."""

import contextlib
import json
import subprocess
import sys

import pytest

from support import faults
from support.campaigns import are_gone, await_progress, eventually, finish_and_check, processes, running
from support.commands import assert_refused, transfuzz


@contextlib.contextmanager
def cluster(folder):
    def dask(*arguments):
        common = (
            "--host=127.0.0.1",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
            "--scheduler-file=dask.json",
        )
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return running(*arguments, *common, cwd=folder, program=[sys.executable, "-m", "dask"], **quiet)

    worker = "worker", "--nthreads=1", "--no-nanny"
    with dask("scheduler", "--port=0"), dask(*worker) as one, dask(*worker) as other:
        file = folder / "dask.json"
        text = eventually(
            lambda: file.exists() and (text := file.read_text()).rstrip().endswith("}") and text
        )
        yield json.loads(text)["address"], (one, other)


@pytest.mark.slow
def test_a_campaign_outlasts_a_dask_worker_and_no_lane_outlasts_its_controller(tmp_path):
    python, out = faults.plant(tmp_path, faults.EVERY_PROGRAM_FAILS).python, tmp_path / "out"
    with cluster(tmp_path) as (address, workers):
        run = "run", f"--scheduler={address}", "--seed=1", "--blind"
        with running(*run, f"--python={python}", "--out=out", cwd=tmp_path) as controller:
            eventually(lambda: all(processes(worker, "transfuzz/worker") for worker in workers))
            assert controller.children() == []
            lanes = [lane for worker in workers for lane in worker.children(recursive=True)]
            workers[0].kill()
            await_progress(out)
            controller.kill()
        eventually(lambda: are_gone(lanes), seconds=30)
        finish_and_check(out, f"--scheduler={address}")

        # By now a worker has joined, so nothing is said about waiting for one.
        refusal = transfuzz(*run, "--python=/no/python", cwd=tmp_path)
        assert_refused(refusal, "on the Dask worker tcp://127.0.0.1")
