"""Finds the passes of XLA without which a compiled program comes out right."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from transfuzz.constructs.jit import COMPILER_OPTIONS, compiled_with
from transfuzz.execution.runner import Runner
from transfuzz.oracle.compare import compare
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.shrinking.rewrites import WITHOUT_PASS
from transfuzz.triage.finding import Case

# XLA dumps a module after each pass that has changed it.
_DUMP = re.compile(r"\.\d{4}\.(?P<pipeline>.+?)\.after_(?P<name>.+)\.before_.*\.txt")


def with_passes(case: Case, runner: Runner) -> Case:
    """With the HLO too. Only a graph is sure to be one computation."""
    test, identity = case.test, runner.identity
    is_graph = isinstance(test, ProgramTest) and test.program.exact and case.failure.execution == AS_WRITTEN
    if not (is_graph and identity and COMPILER_OPTIONS in identity.features):
        return case
    assert isinstance(test, ProgramTest)
    if isinstance(expected := test.expected(runner), Inconclusive):
        return case
    with runner.afresh() as fresh:  # nothing is dumped of what comes from a cache
        changing, hlo = changing_passes(test, fresh)
        trials = ((name, test.rewritten(WITHOUT_PASS + name)) for name in changing)
        curing = [name for name, trial in trials if compare(trial.run(fresh), expected, AS_WRITTEN) is None]
    return replace(case, passes=tuple(curing), hlo=hlo)


def changing_passes(test: ProgramTest, runner: Runner) -> tuple[list[str], str]:
    """Those that change its computation, in their order, and that computation as XLA gets it."""
    with tempfile.TemporaryDirectory(prefix="transfuzz-") as folder:
        ProgramTest(compiled_with(test.program, xla_dump_to=folder, xla_dump_hlo_pass_re=".+")).run(runner)
        files = sorted(Path(folder).iterdir())
        hlo = "".join(file.read_text() for file in files if file.name.endswith("before_optimizations.txt"))
    found = list(filter(None, (_DUMP.search(file.name) for file in files)))
    pipelines = {"pipeline-start", *(each["pipeline"] for each in found)}
    names = dict.fromkeys(each["name"] for each in found if each["name"] not in pipelines)
    return list(names), _without_places(hlo)


def _without_places(hlo: str) -> str:
    """Its tables of files and frames, and what refers to them, say only where our worker is."""
    hlo = re.sub(r"(?m)^(FileNames|FunctionNames|FileLocations|StackFrames)\n(.+\n)*\n*", "", hlo)
    return re.sub(r", metadata=\{.*?\}(?=,|$)", "", hlo, flags=re.MULTILINE).strip()
