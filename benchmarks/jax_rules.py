"""The functions behind JAX's derivative, batching, partial-evaluation and discharge rules, in a seeded order.

python benchmarks/jax_rules.py SEED COUNT

It asks the installed JAX. `planted_mistakes.toml` follows its order.
"""

import random
import sys

from transfuzz.worker.inventory import rules


def main(seed: int, count: int) -> None:
    found = rules()
    print(f"{len(found)} functions")
    for rule in random.Random(seed).sample(found, len(found))[:count]:
        print("{file}:{line} {name} ({kind} of {primitive})".format(**rule))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
