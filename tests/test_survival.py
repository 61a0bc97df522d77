"""A campaign outlasts its workers, its controller and its disk."""

import contextlib
import resource
import signal
from functools import partial

import psutil
import pytest

from support import faults
from support.campaigns import are_gone, await_progress, eventually, finish_and_check, processes, running
from support.commands import assert_refused, transfuzz
from support.judging import judge
from support.results import SCAN, VMAP, results
from transfuzz.execution.runner import Runner
from transfuzz.oracle.verdict import Inconclusive, Kind, Passed


@pytest.mark.slow
def test_kills_a_full_disk_and_a_cancelled_job_lose_nothing_and_double_nothing(tmp_path):
    target, out = faults.plant(tmp_path, faults.EVERY_PROGRAM_FAILS), tmp_path / "out"
    first = "run", "--python", target.python, "--seed=1", "--blind", "--workers=1", "--ignore-known"
    with running(*first, "--resume", "--out=out", cwd=tmp_path) as controller:
        await_progress(out)
        assert_refused(transfuzz("run", "--resume=out", cwd=tmp_path), "another transfuzz is writing to out")
        for victim in ("transfuzz/worker", "campaign.lane"):
            with contextlib.suppress(psutil.NoSuchProcess):
                eventually(partial(processes, controller, victim))[0].kill()
        await_progress(out)
        controller.kill()
    with running("run", "--resume", "out", cwd=tmp_path) as controller:
        assert any(line.startswith("Resuming after") for line in controller.stderr)
        controller.rlimit(resource.RLIMIT_FSIZE, (100, 100))
        assert controller.communicate()[1].endswith("File too large; to go on: transfuzz run --resume out\n")
        assert controller.returncode == 2
    with running("run", "--resume", "--out=out", cwd=tmp_path) as controller:
        await_progress(out)
        controller.send_signal(signal.SIGTERM)
        assert "Interrupted" in controller.communicate()[0]
    finish_and_check(out, "--workers=2", "--baseline=.")  # which holds no results but its own
    assert_refused(transfuzz("run", "--resume=out", "--seed=2", cwd=tmp_path), "with --seed 1, not 2")


@pytest.mark.slow
@pytest.mark.parametrize("lane_too", [False, True])
def test_a_worker_that_is_stuck_in_native_code_does_not_outlive_its_controller(tmp_path, lane_too):
    stuck = f"""
        def hold_the_gil(*arguments):
            pathlib.Path({str(tmp_path / "stuck")!r}).touch()
            ctypes.PyDLL(None).sleep(600)
        jax.numpy.array = hold_the_gil
    """
    command = "run", "--python", faults.plant(tmp_path, stuck).python, "--workers=1", "--timeout=1h"
    with running(*command, cwd=tmp_path) as controller:
        eventually((tmp_path / "stuck").exists)
        children = controller.children(recursive=True)
        controller.suspend()
        for process in [*(controller.children() if lane_too else []), controller]:
            process.kill()
    assert len(children) in (2, 3)  # the lane, its worker, and another if the program is in float64
    eventually(lambda: are_gone(children), seconds=5)


def test_a_killed_worker_neither_makes_a_failure_nor_hides_one(tmp_path):
    killed_once = f"""
        def once(result, mark=pathlib.Path({str(tmp_path / "killed")!r})):
            if not mark.exists():
                mark.touch()
                os.kill(os.getpid(), 9)
            return result
        wrap_call(jax, "vmap", once)
    """
    with Runner(faults.plant(tmp_path, killed_once, faults.ANY_VMAP_FAILS), 30) as runner:
        assert judge(VMAP, runner).kind is Kind.EXCEPTION
    assert (tmp_path / "killed").exists()


@pytest.mark.slow
def test_runaway_memory_is_a_finding_and_a_tight_limit_is_a_skip(tmp_path):
    hungry = """
        def eat(result, hoard=[]):
            while True:
                hoard.append(b"x" * 2**25)
                time.sleep(0.02)
        wrap_call(jax, "vmap", eat)
    """
    with Runner(faults.plant(tmp_path, hungry), 60, memory=500 * 2**20) as runner:
        assert judge(VMAP, runner) == Inconclusive("memory limit")
        runner.memory = 1500 * 2**20
        assert judge(VMAP, runner).kind is Kind.OUT_OF_MEMORY
        assert judge(SCAN, runner) == Passed()


def test_a_campaign_with_a_damaged_summary_is_not_resumed_or_written_over(tmp_path):
    (results(tmp_path / "out") / "summary.json").write_text("{")
    assert_refused(transfuzz("run", "--resume", "--out=out", cwd=tmp_path), "out/summary.json is damaged")
    assert (tmp_path / "out/summary.json").read_text() == "{"
