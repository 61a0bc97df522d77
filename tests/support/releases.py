"""A world of a few real releases, so that tests are quick and no new release changes them."""

from pathlib import Path

RELEASES = "0.4.8", "0.5.3", "0.6.0", "0.6.1"  # no jaxlib can be had for the first
# A real bug, of 0.6.0 alone.
BUG = next(Path(__file__).parents[2].glob("regressions/28144_*.py"))
# The start of a script that decides by the version, without the wait for importing JAX.
BY_VERSION = "import importlib.metadata\njax = importlib.metadata.version('jax')\n"
