"""Whether each patch in `regressions/` cures its repro, and keeps JAX's own tests passing.

python benchmarks/patches.py --repo JAX_CLONE --out DIR [--only NAME]...

A patch is applied to a copy of the installed JAX. Its `Tests:` lines select tests from the clone's HEAD,
which need pytest, absl-py and hypothesis. Those may be older than that JAX, so a test counts against a patch
only if it passes without it.
"""

import argparse
import hashlib
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import catching

from transfuzz.environments.git import Git, git
from transfuzz.known.header import BUNDLED

SETTINGS = {"JAX_PLATFORMS": "cpu", "JAX_NUM_GENERATED_CASES": "10"}
# What the tests of 0.11.0 use and 0.12.2 no longer has.
OUTDATED = [
    ("api_test.py", r", custom_remat, SaveOnlyTheseNames|@config.use_simplified_jaxpr_constants.*", ""),
    ("python_callback_test.py", r"(\w+\._device_assignment)\.index", r"list(\1).index"),
    ("python_callback_test.py", "maximal_mesh_", "single_device_"),
]
NOT_IN_WHEEL = "jax/_src/hypothesis_test_util.py"


def python(tree: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs it on the JAX in `tree`, from the folder above."""
    path = os.pathsep.join(filter(None, [str(tree), os.environ.get("PYTHONPATH")]))
    variables = os.environ | SETTINGS | {"PYTHONPATH": path}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=tree.parent, env=variables, capture_output=True, text=True)


def run_tests(tree: Path, selection: list[str]) -> tuple[set[str], set[str]]:
    """Those that passed, and those that failed."""
    report = tree / "report.xml"
    report.unlink(missing_ok=True)
    flags = "-q", "-pno:transfuzz", "-Wignore::DeprecationWarning", f"--junitxml={report}"
    run = python(tree, "-m", "pytest", *flags, *selection)
    if run.returncode not in (0, 1) or not report.exists():
        sys.exit(f"pytest {shlex.join(selection)} broke:\n{run.stdout[-3000:]}{run.stderr[-3000:]}")
    passed, failed = set(), set()
    for case in ElementTree.parse(report).iter("testcase"):
        name, tags = f"{case.get('classname')}.{case.get('name')}", {child.tag for child in case}
        if tags & {"failure", "error"}:
            failed.add(name)
        elif "skipped" not in tags:
            passed.add(name)
    return passed - failed, failed


def lay_out(repo: Path, patch: Path, folder: Path) -> tuple[Path, Path]:
    """JAX's tests, and beside them the installed JAX without the patch and with it."""
    (folder / "tests").mkdir()
    archive = git("-C", repo, "archive", "HEAD:tests")
    subprocess.run(["tar", "-xf", "-", "-C", folder / "tests"], input=archive, check=True)
    for name, old, new in OUTDATED:
        file = folder / "tests" / name
        file.write_text(re.sub(old, new, file.read_text()))
    (folder / "pyproject.toml").write_text(Git(repo).read("show", "HEAD:pyproject.toml"))
    if not (installed := importlib.util.find_spec("jax")) or not installed.origin:
        sys.exit("JAX is not installed")
    plain, patched = folder / "plain", folder / "patched"
    for tree in plain, patched:
        shutil.copytree(Path(installed.origin).parent, tree / "jax")
        (tree / NOT_IN_WHEEL).write_text(Git(repo).read("show", f"HEAD:{NOT_IN_WHEEL}"))
    git("init", patched)  # inside another repository, `git apply` would skip every file
    git("-C", patched, "apply", patch)
    return plain, patched


def measure(repo: Path, patch: Path) -> catching.Row:
    passed, failed, broken = set[str](), set[str](), set[str]()
    with tempfile.TemporaryDirectory() as folder:
        plain, patched = lay_out(repo, patch, Path(folder))
        without, with_it = (python(tree, patch.with_suffix(".py")).returncode for tree in (plain, patched))
        for selection in map(shlex.split, re.findall(r"^Tests: (.+)", patch.read_text(), re.MULTILINE)):
            good, bad = run_tests(patched, ["--cache-clear", *selection])
            passed, failed = passed | good, failed | bad
            if bad:
                broken |= bad & run_tests(plain, ["--last-failed", *selection])[0]
    return {
        "repro": "passes without it" if not without else "still fails" if with_it else "cured",
        "passed": len(passed),
        "failed_on_both": sorted(failed - broken),
        "broken": sorted(broken),
    }


def main(repo: Path, out: Path, only: list[str]) -> None:
    print("| patch | repro | passed | failed on both | broken by the patch |\n|---|---|---|---|---|")
    sound = []
    for patch in sorted(BUNDLED.glob("*.patch")):
        if not only or patch.stem.startswith(tuple(only)):
            digest = hashlib.sha256(patch.read_bytes() + patch.with_suffix(".py").read_bytes()).hexdigest()
            row = catching.remembered(out / f"{patch.stem}-{digest[:8]}.json", partial(measure, repo, patch))
            cells = patch.stem, row["repro"], row["passed"], len(row["failed_on_both"])
            print("", *cells, ", ".join(row["broken"]) or 0, "", sep=" | ", flush=True)
            sound.append(row["repro"] == "cured" and row["passed"] > 0 and not row["broken"])
    print(f"{sum(sound)} of {len(sound)} cure their repro and break no test")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repo", type=Path, required=True, help="a clone of JAX, which is only read")
    parser.add_argument("--out", type=Path, required=True, help="it goes on with what this folder has")
    parser.add_argument("--only", action="append", default=[], help="run those whose name starts so")
    main(**vars(parser.parse_args()))
