"""Which versions of JAX there are, and the environment of each."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from packaging.version import InvalidVersion, Version

from transfuzz.environments import cuda, index_settings
from transfuzz.environments.build import Builder
from transfuzz.environments.cache import FORMAT, Cache, Environment
from transfuzz.environments.checkout import Checkout, Tree
from transfuzz.environments.extras import Extras
from transfuzz.environments.index import File, Index
from transfuzz.environments.recipe import OLDEST, OPTIONAL, Recipe, recipe, wheels_by_python
from transfuzz.errors import Unavailable, UserError
from transfuzz.execution import gpus
from transfuzz.execution.smoke_check import smoke_test
from transfuzz.versions import by_way_of, parse_version

LATEST, NIGHTLY = "latest", "nightly"


class UnknownJax(UserError):
    pass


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
        self._index = Index(index_settings.index_url())
        self._nightly_index = Index(nightly_url or index_settings.NIGHTLIES)
        self.nightly_index_is_chosen = nightly_url is not None
        self.trees: dict[Version, Tree] = {}  # the states of checkouts that have been resolved

    def resolve(self, text: str, refs_of: Checkout | None = None) -> Version:
        """A version, a checkout or a git ref. A number needs no network, so a cached JAX works without."""
        word = text.strip().lower()
        if word == LATEST:
            return self.releases()[-1]
        if word == NIGHTLY:
            if nightlies := self.nightlies():
                return nightlies[-1]
            parts = "jax, jaxlib and a CUDA plugin" if self.device == "gpu" else "both jax and jaxlib"
            raise UserError(
                f"the package index {self._nightly_index} has no nightly of {parts} for this machine"
            )
        tree = refs_of and refs_of.ref(text)
        if not tree and (checkout := Checkout.at(text)):
            tree = checkout.work_tree()
        if tree:
            return self.trees.setdefault(tree.version, tree).version
        try:
            version = parse_version(text)
        except InvalidVersion:
            raise UnknownJax(_unknown(text, refs_of)) from None
        if version < OLDEST:
            raise UserError(f"JAX {version} is too old: the oldest that transfuzz can run is {OLDEST}")
        return version

    def spell(self, version: Version) -> str:
        """What `resolve` takes for it, given its checkout."""
        if (tree := self.trees.get(version)) is None:
            return str(version)
        return tree.commit if tree.commit and not tree.files else str(tree.checkout.path)

    def releases(self, *, yanked: bool = False) -> list[Version]:
        files = [file for file in self._index.files("jax") if yanked or not file.yanked]
        if versions := {f.version for f in files if f.version >= OLDEST and not f.version.is_prerelease}:
            return sorted(versions)
        raise UserError(f"the package index {self._index} has no release of JAX")

    def nightlies(self) -> list[Version]:
        """Those whose own night has a jaxlib for this machine, and for a GPU, a CUDA plugin."""
        jaxlibs: defaultdict[Version, list[File]] = defaultdict(list)
        for file in self._nightly_index.files("jaxlib"):
            jaxlibs[file.version] += [] if file.yanked else [file]
        return sorted(
            version
            for version, jax in self.published_nightlies().items()
            if self._fits(Recipe(jax, wheels_by_python(jaxlibs[version])))
        )

    def published_nightlies(self) -> dict[Version, File]:
        files = self._nightly_index.files("jax")
        return {file.version: file for file in files if file.version.is_devrelease and not file.yanked}

    def _fits(self, plan: Recipe) -> bool:
        if self.device == "gpu":
            try:
                plan = cuda.with_plugin(plan, partial(self._nightly_index.files, missing_ok=True))
            except Unavailable:
                return False
        return bool(plan.jaxlib_wheels)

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
            if version not in self.trees:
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
        tree = self.trees.get(version)
        origin = self._nightly_index.url if version.is_prerelease and not tree else ""
        plugins = cuda.majors() if self.device == "gpu" else ()
        if plugins and not gpus.visible():  # before gigabytes are downloaded
            raise UserError("nvidia-smi finds no gpu here, and the CPU will not stand in")
        digest = hashlib.sha256(repr((FORMAT, OPTIONAL, extras, origin, *plugins)).encode()).hexdigest()[:8]
        build = partial(self._copy, tree, extras) if tree else partial(self._build, version, extras)
        return self.cache.get(f"{version}-{digest}", build)

    def _copy(self, tree: Tree, extras: Extras, prefix: Path) -> Environment:
        """Puts `tree` over the first release whose jaxlib it can compute with."""
        self.cache.remove_old_checkouts()
        self.announce(f"Copying JAX {tree.version} from {tree.checkout.path} ...")
        (prefix / "site-packages").mkdir()
        tree.write(prefix / "site-packages")
        complaints = []
        for release in self._fitting(tree):
            try:
                beneath = self.environment(release, extras)
                copy = replace(beneath, prefix=prefix, jax=str(tree.version), over=str(beneath.prefix))
                smoke_test(copy.target().on_cpu())
            except UserError as error:
                complaints.append(f"over JAX {release}, {error}")
            else:
                return copy
        why = (
            complaints[0]
            if complaints
            else f"no release has a jaxlib of {tree.oldest_jaxlib} or later for it"
        )
        raise Unavailable(f"JAX {tree.version} of {tree.checkout.path} won't run: {why}")

    def _fitting(self, tree: Tree) -> Iterator[Version]:
        """Its own release if it has one, and else the oldest that it accepts, which JAX's own CI tests."""
        newest = Version(tree.version.base_version)
        first = newest if tree.version.is_postrelease else tree.oldest_jaxlib
        if first >= OLDEST:
            yield first
        yield from [v for v in reversed(self.releases()) if tree.oldest_jaxlib <= v <= newest and v != first][
            :2
        ]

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


def _unknown(text: str, refs_of: Checkout | None) -> str:
    if Path(text).is_dir() and text:
        return f"{text} is no checkout of JAX: it has no jax/version.py"
    if refs_of and not refs_of.has_history:
        return f"{text!r} is no JAX version or checkout, and {refs_of.path} has no .git to look for a ref in"
    others = f"a checkout, nor a git ref of {refs_of.path}" if refs_of else "a checkout of JAX"
    return f"{text!r} is not a JAX version, such as 0.4.20, {LATEST} or {NIGHTLY}, nor {others}"
