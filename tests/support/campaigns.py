"""Real campaigns that take seconds."""

import contextlib
import itertools
import subprocess
import time

import psutil

from support.commands import TRANSFUZZ, transfuzz
from support.results import summary
from transfuzz.anatomy import fingerprint
from transfuzz.execution.identify import identify
from transfuzz.execution.target import Target
from transfuzz.language import Language
from transfuzz.program.render import render
from transfuzz.strategies.drawing import draw_program

LANGUAGE = Language(identify(Target()).features)


def _is_quick(seed):
    texts = (render(draw_program(seed, index, LANGUAGE)).text for index in range(3))
    return all("jax.vmap" in text and "odeint" not in text and len(text) < 900 for text in texts)


# Its first three programs are small, each with a `vmap` and none with an `odeint`.
# The search takes seconds, so when the strategies change, make it start at its answer again.
SEED = next(filter(_is_quick, itertools.count(1245)))


def fingerprint_of(seed, programs):
    return (
        f"{sum(fingerprint(draw_program(seed, index, LANGUAGE)) for index in range(programs)) % 2**64:016x}"
    )


@contextlib.contextmanager
def running(*arguments, cwd, program=TRANSFUZZ, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen([*program, *map(str, arguments)], cwd=cwd, **(pipes | options)) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def judged(folder):
    return summary(folder)["programs"] if (folder / "summary.json").exists() else 0


def await_progress(folder):
    before = judged(folder)
    eventually(lambda: judged(folder) > before)


def finish_and_check(folder, *flags):
    """Of seed 1, with `EVERY_PROGRAM_FAILS`: each program has to be counted once, as the one finding."""
    programs = summary(folder)["runs"][0]["started"] + 2
    result = transfuzz("run", f"--resume={folder}", f"--programs={programs}", *flags, cwd=folder.parent)
    assert result.returncode == 1, result.stderr
    final = summary(folder)
    assert (final["programs"], final["programs_fingerprint"]) == (programs, fingerprint_of(1, programs))
    assert set(final["inconclusive_reasons"]) <= {
        "numbers too large",
        "ill-conditioned",
        "predicate on its edge",
    }
    [finding] = final["findings"]
    assert finding["count"] == programs - final["inconclusive"]
    assert [path.name for path in folder.glob("*/*")] == [finding["id"]]


def processes(parent, word):
    """Its living descendants whose command has this in it."""
    found = []
    for process in parent.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [process] if word in " ".join(process.cmdline()) else []
    return found


def are_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))
