"""Tells whether JAX's own code makes the difference between two versions, or what is installed with it."""

import shutil
from dataclasses import dataclass, replace

from packaging.version import Version

from transfuzz.bisection.bench import Bench
from transfuzz.bisection.release_search import Ends
from transfuzz.bisection.source_tree import jax_source
from transfuzz.environments.cache import Environment
from transfuzz.environments.extras import Extras
from transfuzz.errors import Unavailable
from transfuzz.execution.pool import in_parallel
from transfuzz.execution.scripts.endings import Ending, alike

Changes = dict[str, tuple[str, str]]  # the older and the newer version of each package


@dataclass(frozen=True)
class Blame:
    suspects: Changes  # none if it is JAX
    evidence: str
    is_final: bool = False  # or else a commit may yet be found that acts only on the newer jaxlib

    @property
    def party(self) -> str:
        if not self.suspects:
            return "jax"
        if "jaxlib" not in self.suspects:
            return "libraries"
        return "jaxlib" if len(self.suspects) == 1 else "jaxlib or libraries"


def cross_check(bench: Bench, ends: Ends) -> Blame | None:
    """Runs each end's JAX among the other's packages. Often only the newer code can, and if neither, None."""
    older, newer = bench.environment(ends.older), bench.environment(ends.newer)
    if not _changes(older, newer):
        return Blame({}, "both ends have the same jaxlib and libraries")
    swaps = (older, newer), (newer, older)
    endings = in_parallel(lambda swap: _run_code_of(bench, *swap), swaps, bench.workers)
    for_code: list[str] = []
    for_packages: list[str] = []
    for (code, packages), ending in zip(swaps, endings, strict=True):
        label = f"the code of {code.jax} with the packages of {packages.jax}"
        bench.note(label, ending)
        for like, evidence in ((code, for_code), (packages, for_packages)):
            if alike(ending, bench.tried[Version(like.jax)]):
                evidence.append(f"{label} behaves like {like.jax}")
    if for_packages and not for_code:
        return replace(outside_jax(bench, ends, for_packages[0]), is_final=len(for_packages) == 2)
    return Blame({}, for_code[0]) if for_code and not for_packages else None


def outside_jax(bench: Bench, ends: Ends, evidence: str) -> Blame:
    """Tells jaxlib from the other packages, by giving the older JAX and jaxlib the newer libraries."""
    older = bench.environment(ends.older)
    changes = _changes(older, bench.environment(ends.newer))
    libraries = {name: pair for name, pair in changes.items() if name != "jaxlib"}
    if "jaxlib" not in changes or not libraries:
        return Blame(changes, evidence)
    pins = tuple(f"{name}=={new}" for name, (_, new) in libraries.items() if name != "python")
    extras = Extras(pins, python=f"=={libraries['python'][1]}.*" if "python" in libraries else "")
    try:
        mixed = bench.catalog.environment(ends.older, bench.extras + extras)
    except Unavailable:
        return Blame(changes, evidence)
    label = f"{older.jax} with only the newer {', '.join(libraries)}"
    ending = bench.note(label, bench.trial.run(mixed.target()))
    if alike(ending, bench.tried[ends.older]):
        return Blame({"jaxlib": changes["jaxlib"]}, f"{evidence}; {label} is unchanged")
    if alike(ending, bench.tried[ends.newer]):
        return Blame(libraries, f"{label} behaves like {ends.newer}")
    return Blame(changes, evidence)


def _run_code_of(bench: Bench, code: Environment, packages: Environment) -> Ending:
    with jax_source(lambda folder: shutil.copytree(code.package, folder / "jax"), any_jaxlib=True) as source:
        return bench.trial.run(packages.target(source=source))


def _changes(older: Environment, newer: Environment) -> Changes:
    old, new = (
        {"jaxlib": each.jaxlib, "python": each.python.rpartition(".")[0], **each.packages}
        for each in (older, newer)
    )
    return {name: (old[name], new[name]) for name in old if name in new and old[name] != new[name]}
