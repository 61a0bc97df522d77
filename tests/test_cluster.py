"""`--scheduler`, on a real Dask scheduler and two workers."""

import contextlib
import json
import subprocess
import sys

from support import faults
from support.campaigns import are_gone, eventually, fingerprint_of, processes, running
from support.commands import assert_refused, transfuzz
from support.results import summary

PROGRAMS = 80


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


def test_a_campaign_outlasts_a_dask_worker_and_no_lane_outlasts_the_campaign(tmp_path):
    python = faults.plant(tmp_path, faults.EVERY_PROGRAM_FAILS).python
    with cluster(tmp_path) as (address, workers):
        run = "run", f"--scheduler={address}", "--seed=1"
        assert_refused(
            transfuzz(*run, "--python=/no/python", cwd=tmp_path), "on the Dask worker tcp://127.0.0.1"
        )

        with running(
            *run, f"--python={python}", f"--programs={PROGRAMS}", "--out=out", cwd=tmp_path
        ) as controller:
            orphans = eventually(
                lambda: all(processes(w, "campaign.lane") for w in workers) and workers[0].children(True)
            )
            assert controller.children() == []
            workers[0].kill()
            assert controller.wait(120) == 1, controller.stderr.read()
        final = summary(tmp_path / "out")
        assert (final["programs"], final["programs_fingerprint"]) == (PROGRAMS, fingerprint_of(1, PROGRAMS))
        assert [each["count"] for each in final["findings"]] == [PROGRAMS - final["inconclusive"]]
        assert "its process kept dying" not in final["inconclusive_reasons"]
        assert are_gone(orphans)

        with running(*run, "--resume=out", "--time=1h", cwd=tmp_path) as controller:
            eventually(lambda: summary(tmp_path / "out")["programs"] > PROGRAMS)
            lanes = workers[1].children(recursive=True)
        eventually(lambda: are_gone(lanes), seconds=30)
