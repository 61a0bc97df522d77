"""Which versions of JAX there are, and the environment of each."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path

from packaging.version import InvalidVersion, Version

from transfuzz.environments import cuda, settings
from transfuzz.environments.build import Builder
from transfuzz.environments.cache import FORMAT, Cache, Environment
from transfuzz.environments.extras import Extras
from transfuzz.environments.index import File, Index
from transfuzz.environments.recipe import OLDEST, recipe
from transfuzz.errors import Unavailable, UserError
from transfuzz.targets import gpus
from transfuzz.versions import by_way_of, parse_version

LATEST, NIGHTLY = "latest", "nightly"


class Catalog:
    def __init__(
        self,
        nightly_url: str | None = None,
        announce: Callable[[str], None] = lambda _: None,
        device: str = "cpu",
    ) -> None:
        self.device = device
        self.cache = Cache()
        self.announce = announce
        self._index = Index(settings.index_url())
        self._nightly_index = Index(nightly_url or settings.NIGHTLIES)
        self.nightly_index_is_chosen = nightly_url is not None

    def resolve(self, text: str) -> Version:
        """A version by number needs no network, so that a cached one works without."""
        word = text.strip().lower()
        if word == LATEST:
            return self.releases()[-1]
        if word == NIGHTLY:
            if nightlies := self.nightlies():
                return nightlies[-1]
            raise UserError(f"the package index {self._nightly_index} has no nightly of both jax and jaxlib")
        try:
            version = parse_version(text)
        except InvalidVersion:
            raise UserError(f"{text!r} is not a JAX version, such as 0.4.20, {LATEST} or {NIGHTLY}") from None
        if version < OLDEST:
            raise UserError(f"JAX {version} is too old: the oldest that transfuzz can run is {OLDEST}")
        return version

    def releases(self, *, yanked: bool = False) -> list[Version]:
        files = [file for file in self._index.files("jax") if yanked or not file.yanked]
        if versions := {f.version for f in files if f.version >= OLDEST and not f.version.is_prerelease}:
            return sorted(versions)
        raise UserError(f"the package index {self._index} has no release of JAX")

    def nightlies(self) -> list[Version]:
        """Those that have a jaxlib of the same night."""
        jax, jaxlib = (
            {file.version for file in self._nightly_index.files(project) if not file.yanked}
            for project in ("jax", "jaxlib")
        )
        return sorted(version for version in jax & jaxlib if version.is_devrelease)

    def span(self, oldest: str | None, newest: str | None, *, yanked: bool = False) -> list[Version]:
        """The releases between two versions, and those two."""
        releases = self.releases(yanked=yanked)
        first = self.resolve(oldest) if oldest else releases[0]
        last = self.resolve(newest) if newest else releases[-1]
        self.check([first, last])
        if first > last:
            raise UserError(f"the range ends at {last}, before it starts at {first}")
        return by_way_of(first, last, releases)

    def check(self, versions: Iterable[Version]) -> None:
        """That they exist, and the indexes answer. A search would take either fault for a version to skip."""
        if self.nightly_index_is_chosen:
            self.nightlies()
        for version in versions:
            self._files(version)

    def _files(self, version: Version) -> list[File]:
        """Its files, or an error that names the versions around it."""
        index = self._nightly_index if version.is_prerelease else self._index
        if files := [file for file in index.files("jax") if file.version == version]:
            return files
        others = sorted({file.version for file in index.files("jax") if not file.yanked})
        nearest = [v for v in others if v < version][-1:] + [v for v in others if v > version][:1]
        hint = f"; the nearest: {', '.join(map(str, nearest))}" if nearest else ""
        raise UserError(f"unknown version: the package index {index} has no JAX {version}{hint}")

    def environment(self, version: Version, extras: Extras) -> Environment:
        origin = self._nightly_index.url if version.is_prerelease else ""
        plugins = cuda.majors() if self.device == "gpu" else ()
        if plugins and not gpus.visible():  # before gigabytes are downloaded
            raise UserError("nvidia-smi finds no gpu here, and the CPU will not stand in")
        digest = hashlib.sha256(repr((FORMAT, extras, origin, *plugins)).encode()).hexdigest()[:8]
        return self.cache.get(f"{version}-{digest}", lambda prefix: self._build(version, extras, prefix))

    @cached_property
    def _builder(self) -> Builder:
        return Builder(self.cache, self._index.url)

    def _build(self, version: Version, extras: Extras, prefix: Path) -> Environment:
        jax = self._files(version)
        jaxlibs = self._index.files("jaxlib")
        if version.is_prerelease or self.nightly_index_is_chosen:  # JAX's own index keeps old jaxlibs too
            jaxlibs = self._nightly_index.files("jaxlib") + jaxlibs
        self.announce(f"Installing JAX {version} ...")
        try:
            plan = recipe(jax, jaxlibs)
            if self.device == "gpu":
                plan = cuda.with_plugin(plan, partial(self._plugin_files, version))
            return self._builder.build(plan, extras, prefix)
        except Unavailable as error:
            raise Unavailable(f"JAX {version} won't install: {error}") from error

    def _plugin_files(self, version: Version, project: str) -> list[File]:
        indexes = [self._nightly_index] if version.is_prerelease or self.nightly_index_is_chosen else []
        return [file for index in [*indexes, self._index] for file in index.files(project, missing_ok=True)]
