"""Where the search of a default run spends its CPU time, and how many programs are more than one chain.

python benchmarks/time_by_area.py [--programs N] [--seed N]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from transfuzz import anatomy
from transfuzz.execution.runner import Runner
from transfuzz.execution.target import Target
from transfuzz.language import Language
from transfuzz.oracle.examine import Examiner
from transfuzz.strategies.drawing import draw_program

SEVEN = {"jit", "vmap", "grad", "scan", "odeint", "custom_vjp", "custom_jvp"}


def main(programs: int, seed: int) -> None:
    seconds, counts, branched = Counter[str](), Counter[str](), 0
    with tempfile.TemporaryDirectory() as cache, Runner(Target(), timeout=60, cache=Path(cache)) as runner:
        language = Language(runner.identify().features)
        for index in range(programs):
            start = runner.cpu_seconds()
            Examiner(runner, fast=False).examine(program := draw_program(seed, index, language))
            group = "other areas" if anatomy.areas(program) != {"core"} else "core"
            group += " with one of the seven" if SEVEN & anatomy.keywords(program) else ""
            seconds.update({group: round(1000 * (runner.cpu_seconds() - start))})
            counts[group] += 1
            branched += len(anatomy.towers(program)) > 1
    for group, spent in seconds.most_common():
        print(f"{group}: {counts[group]} programs, {spent / seconds.total():.0%} of the time")
    print(f"more than one chain of constructs: {branched / programs:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--programs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
