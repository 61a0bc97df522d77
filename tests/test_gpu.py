"""`--device gpu`. Under `pytest --device gpu` these use the real cards, and otherwise pretended ones."""

import contextlib
import sys
from dataclasses import replace

import pytest

from support import faults, gpus
from support.campaigns import SEED
from support.commands import assert_refused, transfuzz
from support.judging import case_of, judge
from support.results import VMAP, summary
from transfuzz.execution import gpus as machine
from transfuzz.execution.outcomes import DeviceFull, Raised
from transfuzz.execution.runner import Runner
from transfuzz.execution.target import Identity, Target
from transfuzz.known.header import load
from transfuzz.known.regression import lookalikes
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.render import Source
from transfuzz.triage.investigate import investigate

ONLY_THERE = f"if os.environ['JAX_PLATFORM_NAME'] == 'gpu': {faults.ANY_VMAP_FAILS}"


@pytest.fixture
def pretended_cards(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", gpus.with_nvidia_smi(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    machine.cards.cache_clear()
    yield
    machine.cards.cache_clear()


@pytest.fixture
def on_gpu(request, target, tmp_path):
    """Makes a target with some faults."""
    pretence = [] if target.device == "gpu" else [gpus.PRETENCE]
    if pretence:
        request.getfixturevalue("pretended_cards")

    def make(*planted):
        python = sys.executable if pretence else target.python
        return replace(
            faults.plant(tmp_path, *pretence, *planted, python=python), device="gpu"
        ).on_next_card()

    return make


def value(runner, text):
    return runner.run(Source(text, False, {}), AS_WRITTEN).leaves[""].values


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["run"],
        ["regress"],
        ["check", "bug.py:case"],
        ["run", "--jax=0.6.0"],
        ["bisect", "bug.py", "--good=0.5.3", "--bad=0.6.0"],
    ],
    ids=" ".join,
)
def test_without_a_gpu_a_command_stops(target, write, tmp_path, command):
    if command[0] == "bisect" and target.device == "gpu":
        pytest.skip("it would ask the package index")
    write("pass")
    result = transfuzz(*command, "--device=gpu", cwd=tmp_path, CUDA_VISIBLE_DEVICES="", JAX_PLATFORMS="cpu")
    assert_refused(result, "finds no gpu")


@pytest.mark.slow
def test_a_finding_says_that_the_cpu_is_spared_and_workers_take_turns_with_the_cards(on_gpu, tmp_path):
    log = """
        with pathlib.Path(__file__).with_name("cards").open("a") as file:
            print(os.environ.get("CUDA_VISIBLE_DEVICES"), file=file)
    """
    run = (
        "run",
        "--device=gpu",
        "--python",
        on_gpu(ONLY_THERE, log).python,
        "--seed",
        SEED,
        "--blind",
        "--programs=2",
    )
    result = transfuzz(*run, "--workers=2", "--out=out", cwd=tmp_path)
    assert "NEW exception in vmap (on the GPU only)" in result.stdout, result.stderr
    [finding] = summary(tmp_path / "out")["findings"]
    assert (finding["also_on_cpu"], finding["works_if"]["on the CPU"]) == (False, "works")
    assert "jax_default_matmul_precision" in (tmp_path / "out" / finding["repro"]).read_text()
    assert len({*(tmp_path / "cards").read_text().split()} & {*machine.visible()}) >= min(
        len(machine.visible()), 2
    )


def test_a_bug_that_is_known_on_the_cpu_is_known_on_a_gpu_if_it_is_the_same_there(on_gpu, write):
    header = """# /// transfuzz
        # format = 1
        # affected = [{first = "0.2.8", signature = "AssertionError: planted"}]
        # pattern = [{nesting = "vmap", signature = "planted"}]
        # ///
    """
    regressions, gpu = [load(write(header.replace("        #", "#")))], Identity("0.6.0", "0.6.0", "gpu")
    with Runner(on_gpu(faults.ANY_VMAP_FAILS), 60) as runner:
        case = next(investigate(case_of(VMAP, judge(VMAP, runner)), runner))
    assert (case.also_on_cpu, list(lookalikes(regressions, gpu, case))) == (True, regressions)
    assert not any(lookalikes(regressions, gpu, replace(case, works_if={"on the CPU": "works"})))


def test_matrices_are_multiplied_in_full_precision_whatever_the_user_has_set(on_gpu, monkeypatch):
    monkeypatch.setenv("JAX_DEFAULT_MATMUL_PRECISION", "tensorfloat32")
    with Runner(on_gpu(), 60) as runner:
        product = value(runner, "x = jnp.full((256, 256), 1 + 2**-12)\nresult = (x @ jnp.eye(256))[0, 0]")
        assert product == 1 + 2**-12  # TF32 makes it 1
        assert value(runner, "result = 'HIGHEST' in str(jax.make_jaxpr(jnp.dot)(np.eye(2), np.eye(2)))")


def test_workers_leave_most_of_a_card_free(target, monkeypatch):
    if target.device != "gpu":
        pytest.skip("needs --device gpu")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "true")
    taken = "jnp.ones(8).block_until_ready()\nresult = jax.devices()[0].memory_stats()['pool_bytes'] / 2**20"
    with contextlib.ExitStack() as stack:
        runners = [stack.enter_context(Runner(target, 60)) for _ in range(3)]
        assert all(value(runner, taken) < 256 for runner in runners)


def test_a_card_that_others_have_filled_is_no_finding_and_a_kernel_that_is_too_large_is_one(
    on_gpu, monkeypatch
):
    monkeypatch.setattr("transfuzz.execution.runner._ATTEMPTS", 1)
    with Runner(on_gpu(), 60) as runner:

        def raising(message):
            return runner.run(Source(f"raise RuntimeError({message!r})", False, {}), AS_WRITTEN)

        assert isinstance(
            raising("RESOURCE_EXHAUSTED: Shared memory size limit exceeded: requested 9"), Raised
        )
        assert raising("RESOURCE_EXHAUSTED: Out of memory") == DeviceFull("GPU out of memory")
        assert isinstance(raising("FAILED_PRECONDITION: DNN library initialization failed."), DeviceFull)


def test_a_worker_that_finds_no_room_waits_and_the_run_goes_on(on_gpu, tmp_path, monkeypatch):
    monkeypatch.setattr("transfuzz.execution.runner._ATTEMPTS", 1)
    monkeypatch.setattr("transfuzz.execution.process.STARTS", 2)
    monkeypatch.setattr("transfuzz.execution.process._WAIT_FOR_ROOM", 0)
    full = """
        def no_room(): raise RuntimeError("Unable to initialize backend 'cuda': CUDA_ERROR_OUT_OF_MEMORY")
        if pathlib.Path(__file__).with_name("full").exists():
            jax.devices = no_room
    """
    (tmp_path / "full").touch()
    with Runner(on_gpu(full), 60) as runner:
        assert judge(VMAP, runner) == Inconclusive("GPU out of memory")
        (tmp_path / "full").unlink()
        assert value(runner, "result = 1") == 1


def test_trimming_the_cache_leaves_the_folder_of_autotuning(tmp_path, monkeypatch):
    monkeypatch.setattr("transfuzz.execution.runner._MAX_CACHED", 1)
    for name in ("a", "b", "c"):
        (tmp_path / name).touch()
    (tmp_path / "xla_gpu_per_fusion_autotune_cache_dir").mkdir()
    Runner(Target(), 60, cache=tmp_path)._trim_cache()
    assert sorted(path.is_dir() for path in tmp_path.iterdir()) == [False, True]


@pytest.mark.parametrize(
    ("visible", "turns", "room"), [(None, {"0", "1"}, 2), ("GPU-b", {"GPU-b"}, 26), ("1,-1,0", {"1"}, 26)]
)
def test_only_the_cards_that_the_user_allows_are_used(pretended_cards, monkeypatch, visible, turns, room):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    cards = {Target(device="gpu").on_next_card().variables()["CUDA_VISIBLE_DEVICES"] for _ in range(4)}
    assert (cards, machine.room()) == (turns, room)
