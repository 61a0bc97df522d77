"""Faults to plant in the real JAX, through an interpreter that patches it as it starts."""

import shlex
import sys
import textwrap

from transfuzz.execution.target import Target

_PRELUDE = """
import ctypes, functools, os, pathlib, time
import jax
from jax import lax
from jax._src.interpreters import ad, batching

def wrap(table, key, change):
    original = table[key]
    table[key] = lambda *args, **params: change(original(*args, **params))

def wrap_call(module, name, change):
    original = getattr(module, name)
    changed = lambda *args, **params: change(original(*args, **params))
    setattr(module, name, functools.wraps(original)(changed))

def fail(result):
    raise AssertionError("planted fault number 7")

def spin(result):
    while True:
        pass
"""

# Python goes on after an error in `sitecustomize`, and the test would then run on a sound JAX.
_LOUDLY = """
try:
    import planted_faults
except Exception as error:
    raise SystemExit(f"a fault could not be planted: {error!r}") from error
"""

WRONG_BATCHING = """
def flipped(result):
    out, axis = result
    return (out if axis is None else lax.rev(out, [axis])), axis
wrap(batching.fancy_primitive_batchers, lax.sin_p, flipped)
"""
WRONG_TRANSPOSE = "wrap(ad.primitive_transposes, lax.reduce_sum_p, lambda cts: [2 * ct for ct in cts])"
DROPPED_RULES = "jax.custom_jvp.__call__ = jax.custom_vjp.__call__ = lambda self, *args: self.fun(*args)"
SEGFAULT = "wrap(batching.fancy_primitive_batchers, lax.scan_p, lambda result: ctypes.string_at(0))"
HANG = "wrap(batching.fancy_primitive_batchers, lax.scan_p, spin)"
DEADLOCK = "wrap(batching.fancy_primitive_batchers, lax.scan_p, lambda result: time.sleep(1e6))"
ASSERTION = "wrap(batching.fancy_primitive_batchers, lax.scan_p, fail)"
ANY_VMAP_FAILS = "wrap_call(jax, 'vmap', fail)"
# Nothing is compiled, so a campaign goes at a steady pace, and all its failures are one.
EVERY_PROGRAM_FAILS = """
import builtins
def refuse(source, name, *rest, original=compile, **options):
    if str(name).endswith(("<program>", "/repro.py")):
        time.sleep(0.1)
        fail(None)
    return original(source, name, *rest, **options)
builtins.compile = refuse
"""


def plant(folder, *faults, python=sys.executable):
    """A target whose JAX has these."""
    (folder / "planted_faults.py").write_text("\n".join([_PRELUDE, *map(textwrap.dedent, faults)]))
    (folder / "sitecustomize.py").write_text(_LOUDLY)
    wrapper = folder / "python"
    wrapper.write_text(f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(folder))} exec {shlex.quote(python)} "$@"\n')
    wrapper.chmod(0o755)
    return Target(str(wrapper))
