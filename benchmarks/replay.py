"""Runs scripts in one process of the JAX under test, and judges nothing.

Standard input is a JSON list of each script with its `jax_enable_x64`.
"""

import contextlib
import json
import sys
import warnings

import jax

UNCOMPILED = {"traced": jax.make_jaxpr, "interpreted": lambda f: jax.jit(f).lower}


def main() -> None:
    warnings.simplefilter("ignore")
    settings = dict(jax.config.values)
    for text, x64 in json.load(sys.stdin):
        print("started", flush=True)
        jax.config.update("jax_enable_x64", x64)
        with contextlib.suppress(Exception):
            exec(text, names := dict(UNCOMPILED))
            jax.block_until_ready(names["result"])
        for name, value in settings.items():
            if jax.config.values[name] != value:
                jax.config.update(name, value)


if __name__ == "__main__":
    main()
