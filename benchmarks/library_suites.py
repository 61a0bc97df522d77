"""`pytest --transfuzz` on parts of real libraries' suites, as they are and with mistakes in their rules.

python benchmarks/library_suites.py --sources DIR --out DIR [--only LIBRARY]... [--seed N --count N]

DIR has the unpacked source distributions that `SUITES` names, and this Python has what their tests import.
With `--count`, a seed draws so many automatic edits to the rules that those tests call. An edit has no
witness, so read the survivors. It is also a pytest plugin, which gives the same calls to `check_grads`.
"""

import argparse
import ast
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import catching
from mutants import apply_edit, edited, places

# For each library: its folder, and for each file with rules, the tests that call those.
SUITES = {
    "optax": (
        "optax-0.2.9",
        {
            "optax/projections/_projections.py": ["optax/projections", "-k", "simplex"],
            "optax/losses/_classification.py": ["optax/losses/_classification_test.py", "-k", "SoftmaxCross"],
        },
    ),
    "distrax": ("distrax-0.1.9", {"distrax/_src/utils/math.py": ["distrax/_src/utils/math_test.py"]}),
    "numpyro": (
        "numpyro-0.22.0",
        {
            "numpyro/distributions/util.py": [
                "test/test_distributions_util.py",
                "-k",
                "log1mexp or logdiffexp",
            ]
        },
    ),
    "e3nn_jax": (
        "e3nn_jax-0.21.0",
        {
            "e3nn_jax/_src/spherical_harmonics/__init__.py": [
                "tests/_src/spherical_harmonics/sh_test.py",
                "-k",
                "check_grads and sparse and component and 3x1o",
            ]
        },
    ),
    "rlax": ("rlax-0.1.9", {"rlax/_src/clipping.py": ["rlax/_src/clipping_test.py"]}),
}
SURROGATES = {"rlax"}  # whose rules have no right answer to differ from


def pytest_terminal_summary(terminalreporter, config):
    from jax.test_util import check_grads

    from transfuzz.reference.probes import floats, refill

    [recording] = (x.recording for x in config.pluginmanager.get_plugins() if hasattr(x, "recording"))
    wrong = set()
    for case in (each for each in recording.cases if each.name in recording.rules):
        exec(case.text, names := {})
        f, args, kwargs = names["test_call"]()
        try:
            check_grads(lambda *xs: floats(f(*refill(args, xs), **kwargs)), floats(args), 1, ["rev"])  # noqa: B023
        except Exception:
            wrong.add(case.text)
    terminalreporter.line(f"check_grads refuses {len(wrong)}")


def run(library: str, tree: Path, tests: list[str], folder: Path, seconds: float) -> catching.Row:
    path = os.pathsep.join([str(tree), str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", "-plibrary_suites", *tests]
    command += [f"--transfuzz={library}", f"--transfuzz-time={seconds}", f"--transfuzz-out={folder}"]
    start = time.monotonic()
    done = subprocess.run(
        command, cwd=tree, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "log").write_text(done.stdout + done.stderr)
    text = " ".join(done.stdout.split())
    counts = re.search(r"(\d+) faults?\. Checked (\d+) of the (\d+) .*? and (\d+) of (\d+)", text)
    return {
        "counts": counts and list(map(int, counts.groups())),
        "blamed": [
            [file, int(line)] for file, line in re.findall(r"a rule of its own, \S+ at (\S+):(\d+)", text)
        ],
        "tests_fail": bool(re.search(r"\d+ failed", done.stdout.splitlines()[-1])),
        "check_grads": int((re.search(r"check_grads refuses (\d+)", text) or [0, 0])[1]),
        "seconds": round(time.monotonic() - start),
    }


def rules(file: Path) -> list[ast.FunctionDef]:
    tree = ast.parse(file.read_text())
    calls = (
        x
        for x in ast.walk(tree)
        if isinstance(x, ast.Call) and re.search(r"\.def[jv]+ps?$", ast.unparse(x.func))
    )
    named = {ast.unparse(argument) for call in calls for argument in call.args}
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        and (node.name in named or any(".defjvp" in ast.unparse(each) for each in node.decorator_list))
    ]


def with_mistake(library: str, source: Path, edit: tuple, tests: list[str], folder: Path, seconds: float):
    shutil.copytree(source, tree := folder / "tree", dirs_exist_ok=True)
    apply_edit(tree, *edit)
    row = run(library, tree, tests, folder, seconds)
    shutil.rmtree(tree)
    return row


def main(sources: Path, out: Path, only: list[str], seconds: float, seed: int, count: int) -> None:
    sources, out, edits = sources.resolve(), out.resolve(), []
    for library, (folder, files) in SUITES.items():
        for file, tests in files.items() if library in only or not only else ():
            own = out / re.sub(r"\W+", "_", file)
            sound = catching.remembered(
                own / "row.json", partial(run, library, sources / folder, tests, own, seconds)
            )
            print(file, json.dumps(sound), flush=True)
            if not sound["counts"]:
                sys.exit(f"no call was checked; see {own / 'log'}")
            for rule in rules(sources / folder / file) if library not in SURROGATES else ():
                found = ((old, new) for part in rule.body for old in places(part) for new in edited(old))
                edits += [
                    (library, Path(file), rule, old, f"({ast.unparse(new)})", sound) for old, new in found
                ]
    for number, (library, file, rule, old, new, sound) in enumerate(random.Random(seed).sample(edits, count)):
        folder, files = SUITES[library]
        own = out / f"{seed}-{number}"
        measure = partial(
            with_mistake, library, sources / folder, (file, old, new), files[str(file)], own, seconds
        )
        row = catching.remembered(own / "row.json", measure)
        first = min(each.lineno for each in [rule, *rule.decorator_list])
        verdicts = {
            "caught": bool(row["counts"] and row["counts"][0] > sound["counts"][0]),
            "named": any(
                name.endswith(str(file)) and first <= line <= rule.lineno for name, line in row["blamed"]
            ),
            "suite": row["tests_fail"] and not sound["tests_fail"],
            "check_grads": row["check_grads"] > sound["check_grads"],
        }
        words = " ".join(word for word, holds in verdicts.items() if holds)
        print(number, words, f"{file}:{old.lineno}", ast.unparse(old), new, sep=" | ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sources", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="it goes on with what this folder has")
    parser.add_argument("--only", action="append", default=[])
    parser.add_argument("--seconds", type=float, default=300, help="for the checks of each run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=0)
    main(**vars(parser.parse_args()))
