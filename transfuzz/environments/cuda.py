"""The CUDA plugin that goes with a jaxlib."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from packaging.tags import compatible_tags

from transfuzz.environments.index import File
from transfuzz.environments.recipe import Recipe, wheels_by_python
from transfuzz.errors import Unavailable, UserError

# The oldest comes first: it runs on every later driver, and a bisection then seldom changes CUDA.
_MAJORS = "12", "13", "14"


def majors() -> tuple[str, ...]:
    chosen = os.environ.get("TRANSFUZZ_CUDA", "").strip()
    if chosen and not chosen.isdigit():
        raise UserError(f"TRANSFUZZ_CUDA must be a major version of CUDA, such as 13, not {chosen!r}")
    return (chosen,) if chosen else _MAJORS


def with_plugin(recipe: Recipe, files: Callable[[str], Sequence[File]]) -> Recipe:
    """A plugin works only with the jaxlib of its own number. JAX's extra brings NVIDIA's libraries."""
    jaxlibs = {wheel.version for wheel in recipe.jaxlib_wheels.values()}
    portable = frozenset(compatible_tags())
    for major in majors():
        names = f"jax-cuda{major}-plugin", f"jax-cuda{major}-pjrt"
        plugins, runtimes = ([file for file in files(name) if file.version in jaxlibs] for name in names)
        runtime = next((file for file in runtimes if file.tags & portable), None)
        plugin = wheels_by_python(plugins)
        if runtime and (both := {py: wheel for py, wheel in recipe.jaxlib_wheels.items() if py in plugin}):
            pins = {py: (f"{names[0]} @ {plugin[py].url}", f"{names[1]} @ {runtime.url}") for py in both}
            return replace(recipe, jaxlib_wheels=both, extra=f"cuda{major}", plugin_pins=pins)
    raise Unavailable("the package index has no CUDA plugin for it on this platform; PyPI's start at 0.4.23")
