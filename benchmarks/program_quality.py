"""How many programs cannot be judged or compute nothing, and which nestings they miss. Needs no JAX.

python benchmarks/program_quality.py [--seed N] [--programs N]
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from transfuzz import anatomy, model
from transfuzz.anatomy.coverage import coverage
from transfuzz.model.arrays import TooLarge
from transfuzz.oracle.expected import expect
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program import walk
from transfuzz.program.render import render
from transfuzz.program.syntax import Constant, Program
from transfuzz.program.types import DType
from transfuzz.strategies.drawing import draw_program


def is_constant(program: Program) -> bool:
    """Whether its results, zero or not, stay the same when all the numbers in it are drawn again."""

    def redraw(node: object) -> object:
        is_number = isinstance(node, Constant) and node.type.dtype is not DType.BOOL
        return replace(node, seed=node.seed + 10_000) if is_number else node

    try:
        first, second = (
            model.evaluate(render(p).meaning).leaves for p in (program, walk.rewrite(program, redraw))
        )
    except TooLarge:
        return False
    return all(np.allclose(first[path], second[path], rtol=0, atol=1e-6) for path in first)


def measure(programs: Iterable[Program]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for program in programs:
        counts["inconclusive"] += isinstance(expect(render(program)), Inconclusive)
        counts["only zero or constant results"] += is_constant(program)
        counts.update(coverage(program).nested)
        counts.update(f"with {keyword}" for keyword in anatomy.keywords(program))
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--programs", type=int, default=3000)
    args = parser.parse_args()
    counts = measure(draw_program(args.seed, index) for index in range(args.programs))
    pairs = [f"{outer} > {inner}" for outer in anatomy.KEYWORDS for inner in anatomy.KEYWORDS]
    for what in sorted(counts.keys() - pairs):
        print(f"{counts[what]:6} {counts[what] / args.programs:6.1%}  {what}")
    print(f"{sum(pair in counts for pair in pairs)} of {len(pairs)} nestings; the rarest:")
    print(*(f"{counts[pair]:6}  {pair}" for pair in sorted(pairs, key=counts.__getitem__)[:20]), sep="\n")
