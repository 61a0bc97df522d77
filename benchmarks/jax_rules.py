"""The functions behind JAX's derivative, batching, partial-evaluation and discharge rules, in a seeded order.

python benchmarks/jax_rules.py SEED COUNT

Run it with the Python of the JAX in question. `planted_mistakes.toml` follows its order.
"""

import contextlib
import functools
import importlib
import inspect
import random
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType

import jax
from jax._src.interpreters import ad, batching, partial_eval
from jax._src.state import discharge

HOME = Path(jax.__file__).parent
TABLES = {
    "derivative": [
        ad.primitive_jvps,
        ad.primitive_linearizations,
        ad.primitive_transposes,
        ad.fancy_transposes,
    ],
    "batching": [batching.fancy_primitive_batchers],
    "partial evaluation": [
        partial_eval.custom_partial_eval_rules,
        partial_eval.partial_eval_jaxpr_custom_rules,
    ],
    "discharge": [discharge._discharge_rules],
}
_REGISTERS = (
    "ad.def",
    "ad.primitive_",
    "primitive_batchers",
    "batching.def",
    "partial_eval_rules",
    "discharge_rule",
)


def import_all_rules() -> None:
    for file in sorted(HOME.rglob("*.py")):
        if any(map(file.read_text().__contains__, _REGISTERS)):
            with contextlib.suppress(ImportError):  # it needs TensorFlow, or another package
                importlib.import_module(".".join(file.relative_to(HOME.parent).with_suffix("").parts))


def functions(rule: object, depth: int = 0) -> Iterator[FunctionType]:
    """A table often holds a general function, with the rule itself as an argument or in its closure."""
    if isinstance(rule, functools.partial):
        parts = [rule.func, *rule.args, *rule.keywords.values()]
    elif isinstance(rule, FunctionType):
        yield inspect.unwrap(rule)
        parts = list(inspect.getclosurevars(rule).nonlocals.values())
    else:
        parts = list(rule) if isinstance(rule, tuple | list) else []
    for part in parts if depth < 3 else []:
        yield from functions(part, depth + 1)


def main(seed: int, count: int) -> None:
    warnings.simplefilter("ignore")
    import_all_rules()
    found = {
        (str(Path(code.co_filename).relative_to(HOME)), code.co_firstlineno, code.co_name): (kind, primitive)
        for kind, tables in TABLES.items()
        for table in tables
        for primitive, rule in table.items()
        for code in (function.__code__ for function in functions(rule))
        if Path(code.co_filename).is_relative_to(HOME)
    }
    print(f"{len(found)} functions in JAX {jax.__version__}")
    for place in random.Random(seed).sample(sorted(found), len(found))[:count]:
        print("{}:{} {}".format(*place), "({} of {})".format(*found[place]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
