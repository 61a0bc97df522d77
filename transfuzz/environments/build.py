"""Turns a recipe into an environment, and checks that it holds the JAX that was asked for."""

import importlib.metadata
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from transfuzz import worker
from transfuzz.environments.cache import Cache, Environment, site_packages
from transfuzz.environments.extras import JAX_ITSELF, Extras, name_of
from transfuzz.environments.index import without_passwords
from transfuzz.environments.recipe import PYTHONS, Recipe, jaxlib_range
from transfuzz.environments.uv import Uv
from transfuzz.errors import Unavailable
from transfuzz.execution.smoke_check import smoke_test
from transfuzz.execution.target import Target

if TYPE_CHECKING:
    from transfuzz.environments.conda import CondaForge


class Builder:
    def __init__(self, cache: Cache, index_url: str) -> None:
        self._downloads = cache.downloads
        self._uv = Uv(cache.downloads / "uv", index_url)

    @cached_property
    def _conda(self) -> "CondaForge":
        from transfuzz.environments.conda import CondaForge  # slow to import, and seldom needed

        return CondaForge(self._downloads / "conda")

    def build(self, recipe: Recipe, extras: Extras, prefix: Path) -> Environment:
        if recipe.jaxlib_wheels:
            python = self._create(prefix, list(recipe.jaxlib_wheels), extras)
            wheel = recipe.jaxlib_wheels[python]
            jaxlib, pins = wheel.version, [f"jaxlib @ {wheel.url}", *recipe.plugin_pins.get(python, ())]
        else:
            jaxlib = self._create_with_jaxlib(prefix, recipe, extras)
            pins = [f"jaxlib=={jaxlib}"]
        pins.append(f"jax[{recipe.extra}] @ {recipe.jax.url}")
        self._install(prefix, [*pins, *recipe.optional], recipe.bounds, *recipe.cutoff)
        if extras.requirements or extras.constraints:
            self._add(prefix, pins, recipe, extras)
        _add_hooks(prefix, ["pin", *(["old_client"] if recipe.needs_old_client else [])])

        found = smoke_test(Target(str(prefix / "bin" / "python")))
        if (Version(found.jax), Version(found.jaxlib).release) != (recipe.jax.version, jaxlib.release):
            raise Unavailable(f"what was installed imports as JAX {found.jax} with jaxlib {found.jaxlib}")
        if not SpecifierSet(extras.python).contains(found.python):
            raise Unavailable(f"its Python is {found.python}, and the script requires {extras.python}")
        asked = [without_passwords(line) for line in extras.requirements]
        return Environment(
            prefix, found.jax, found.jaxlib, found.python, _packages(prefix), asked, recipe.device
        )

    def _create(self, prefix: Path, pythons: Sequence[str], extras: Extras) -> str:
        """On the best of `pythons` that the machine has; failing that, on one from conda-forge."""
        allowed = _allowed(pythons, extras)
        for python in allowed:
            if interpreter := self._find(f"=={python}.*,{extras.python}".strip(","), prefix):
                self._uv("venv", "--no-project", "--python", interpreter, prefix, folder=prefix.parent)
                return python
        try:
            self._conda.install(prefix, [f"python {allowed[0]}.*"])
        except Unavailable as error:
            raise Unavailable(f"it needs Python {' or '.join(allowed)}, and {error}") from error
        return allowed[0]

    def _find(self, specifier: str, folder: Path) -> str | None:
        if SpecifierSet(specifier).contains("{}.{}.{}".format(*sys.version_info)):
            return sys.executable
        # uv does not see behind pyenv's shims.
        pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
        for interpreter in sorted(pyenv.glob("versions/3.*[0-9]/bin/python")):
            if SpecifierSet(specifier).contains(interpreter.parents[1].name):
                return str(interpreter)
        try:
            return self._uv(
                "python", "find", "--system", "--no-project", f"cpython{specifier}", folder=folder
            )
        except Unavailable:
            return None

    def _create_with_jaxlib(self, prefix: Path, recipe: Recipe, extras: Extras) -> Version:
        oldest, newest = jaxlib_range(recipe.jax.version)
        builds = [
            (version, python)
            for version, python in self._conda.jaxlibs()
            if oldest <= version <= newest and python in SpecifierSet(recipe.jax.requires_python)
        ]
        if not builds:
            raise Unavailable("neither the package index nor conda-forge has a jaxlib for it")
        allowed = _allowed([python for python in PYTHONS if python in {each for _, each in builds}], extras)
        jaxlib, python = max(
            (build for build in builds if build[1] in allowed),
            key=lambda build: (Version(build[1]) >= Version("3.9"), build[0], -allowed.index(build[1])),
        )
        specs = [f"jaxlib =={jaxlib}", f"python {python}.*"]
        self._conda.install(prefix, specs, [*recipe.bounds, "python-flatbuffers<3"])
        return jaxlib

    def _add(self, prefix: Path, pins: list[str], recipe: Recipe, extras: Extras) -> None:
        """Leaves JAX's libraries as they are if it can. The last resort is packages of this JAX's time."""
        frozen = [f"{name}=={version}" for name, version in _packages(prefix).items()]
        errors = []
        for limits, flags in ((frozen, ()), (recipe.bounds, ()), (recipe.bounds, recipe.cutoff)):
            unnamed = [limit for limit in limits if name_of(limit) not in extras.pinned]
            try:
                return self._install(
                    prefix, [*pins, *extras.requirements], [*unnamed, *extras.constraints], *flags
                )
            except Unavailable as error:
                errors.append(error)
        raise errors[1]  # the one that no choice of ours has caused

    def _install(self, prefix: Path, requirements: Iterable[str], limits: Iterable[str], *flags: str) -> None:
        (prefix / "requirements.txt").write_text("\n".join(requirements), encoding="utf-8")
        (prefix / "constraints.txt").write_text("\n".join(limits), encoding="utf-8")
        files = "--requirements", "requirements.txt", "--constraints", "constraints.txt"
        self._uv("pip", "install", "--python", prefix / "bin" / "python", *files, *flags, folder=prefix)


def _allowed(pythons: Sequence[str], extras: Extras) -> list[str]:
    if allowed := [python for python in pythons if extras.allows(python)]:
        return allowed
    raise Unavailable(
        f"its jaxlib is for Python {', '.join(pythons)}, and the script requires {extras.python}"
    )


def _packages(prefix: Path) -> dict[str, str]:
    found = importlib.metadata.distributions(path=[str(site_packages(prefix))])
    versions: dict[str, str] = {canonicalize_name(each.name): each.version for each in found}
    return {name: versions[name] for name in sorted(versions) if not JAX_ITSELF.fullmatch(name)}


def _add_hooks(prefix: Path, hooks: Sequence[str]) -> None:
    """Has the interpreter import these modules of `worker/` whenever it starts."""
    site = site_packages(prefix)
    for hook in hooks:
        shutil.copy(Path(worker.__file__).with_name(f"{hook}.py"), site / f"_transfuzz_{hook}.py")
    (site / "transfuzz.pth").write_text("".join(f"import _transfuzz_{hook}\n" for hook in hooks))
