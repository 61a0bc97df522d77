"""The share of the branches in JAX's transformations that a campaign takes.

python benchmarks/branch_coverage.py --out DIR [--jax 0.11.0] [--time 10m] [--seed 0]

Measuring slows JAX down, so a `--fast` campaign runs without it, and what it did with each program is then
done again under coverage.py, less the Python loops and triage. `DIR/missed` shows what was never reached.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from transfuzz.cli.choice import Choice
from transfuzz.constructs.jit import under_jit
from transfuzz.execution.identify import identify
from transfuzz.language import Language
from transfuzz.oracle.examine import Treatment, when_fast
from transfuzz.oracle.expected import expect
from transfuzz.oracle.references import executions
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.executions import INTERPRETED, PYTHON_LOOPS, with_imports
from transfuzz.program.render import render
from transfuzz.program.syntax import Program
from transfuzz.strategies.drawing import draw_program

FILES = [
    "ad_checkpoint",
    "custom_derivatives",
    *(f"interpreters/{name}" for name in ("ad", "batching", "partial_eval")),
    *(f"lax/control_flow/{name}" for name in ("conditionals", "loops")),
]
INCLUDE = "--include=" + ",".join(f"*/jax/_src/{name}.py" for name in FILES)
BATCH = 250  # programs for one process, which a crash would lose
REPLAY = Path(__file__).resolve().with_name("replay.py")


def scripts(program: Program) -> list[str]:
    if isinstance(expect(source := render(program)), Inconclusive):
        return []
    staged = under_jit(program)
    interpreted = [INTERPRETED.of(render(staged))] if staged else []
    real = [execution.of(source) for execution in executions(program) if execution != PYTHON_LOOPS]
    by_treatment = {
        Treatment.FULL: real + interpreted,
        Treatment.AS_WRITTEN: real[:1],
        Treatment.INTERPRETED: interpreted,
    }
    return by_treatment[when_fast(program) if staged else Treatment.FULL]


def main(out: Path, jax: str, time: str, seed: int) -> None:
    campaign = [
        "run",
        "--fast",
        "--blind",
        f"--jax={jax}",
        f"--time={time}",
        f"--seed={seed}",
        "--workers=1",
        "--resume",
    ]
    subprocess.run([sys.executable, "-m", "transfuzz", *campaign, f"--out={out / 'campaign'}"])
    summary = json.loads((out / "campaign" / "summary.json").read_text())
    choice = Choice((jax,), None, ("coverage",))
    target = choice.target(choice.version())
    language = Language(identify(target).features)

    def coverage(*arguments: str, **options: object) -> None:
        command = [target.python, "-m", "coverage", *arguments]
        subprocess.run(command, cwd=out, env=target.variables(), text=True, **options)

    for start in range(0, summary["programs"], BATCH):
        if not (out / f".coverage.{start}").exists():
            programs = [draw_program(seed, i, language) for i in range(start, summary["programs"])[:BATCH]]
            texts = [(with_imports(text), program.x64) for program in programs for text in scripts(program)]
            data = f"--data-file=.coverage.{start}"
            coverage(
                "run",
                "--branch",
                INCLUDE,
                data,
                str(REPLAY),
                input=json.dumps(texts),
                stdout=subprocess.DEVNULL,
            )
    coverage("combine", "--keep", "--quiet", check=True)
    coverage("annotate", "--directory=missed", check=True, stdout=subprocess.DEVNULL)
    coverage("json", "--quiet", check=True)
    report = json.loads((out / "coverage.json").read_text())
    rows = {path.partition("_src/")[2]: file["summary"] for path, file in report["files"].items()}
    print(f"{summary['programs']} programs in {summary['cpu_seconds']:.0f} CPU s")
    for name, row in (rows | {"all": report["totals"]}).items():
        print(f"{row['covered_branches'] / row['num_branches']:6.1%} of {row['num_branches']:4}  {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--jax", default="0.11.0")
    parser.add_argument("--time", default="10m")
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
