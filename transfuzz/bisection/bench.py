"""Tries one script on any version of JAX, several at a time, and remembers how it ended."""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from transfuzz.environments.cache import Environment
from transfuzz.environments.catalog import Catalog
from transfuzz.environments.extras import Extras
from transfuzz.errors import Unavailable
from transfuzz.execution.pool import in_parallel
from transfuzz.execution.scripts.endings import OWN_MISTAKE, Ending, Failed, Passed, Skipped
from transfuzz.execution.scripts.runnable import Runnable
from transfuzz.execution.scripts.spawn import Watch
from transfuzz.execution.smoke_check import smoke_test
from transfuzz.execution.target import Target


@dataclass(frozen=True)
class Trial:
    runnable: Runnable
    timeout: float
    repeat: int = 1
    match: str | None = None  # only a failure that says this is the one that is meant

    def matches(self, ending: Ending) -> bool:
        """Whether it is a failure, and the one that is meant."""
        return isinstance(ending, Failed) and (self.match is None or ending.mentions(self.match))

    def run(self, target: Target) -> Ending:
        """One failure in `repeat` runs is a failure."""
        worst: Ending = Passed()
        for _ in range(self.repeat):
            ending = self.runnable.run(target.on_next_card(), Watch(self.timeout, sought=self.match))
            if isinstance(ending, Skipped):
                return ending
            if isinstance(ending, Failed):
                is_sought = self.match and self.match in ending.text
                if ending.lacks and not is_sought:
                    return Skipped(f"it lacks {ending.lacks}")
                if ending.mistake and not is_sought:
                    return Skipped(OWN_MISTAKE + ending.mistake, is_mistake=True)
                if self.matches(ending):
                    return ending
                worst = ending
        return worst


class Bench:
    def __init__(self, catalog: Catalog, trial: Trial, extras: Extras, workers: int) -> None:
        self.catalog, self.trial, self.extras, self.workers = catalog, trial, extras, workers
        self.say = catalog.announce
        self.tried: dict[Version, Ending] = {}

    def endings(self, versions: Sequence[Version]) -> list[Ending]:
        new = [version for version in versions if version not in self.tried]
        for version, ending in zip(new, in_parallel(self._try, new, self.workers), strict=True):
            self.tried[version] = self.note(str(version), ending)
        return [self.tried[version] for version in versions]

    def environment(self, version: Version) -> Environment:
        return self.catalog.environment(version, self.extras)

    def note(self, label: str, ending: Ending) -> Ending:
        self.say(f"{label}: {ending}")
        return ending

    def _try(self, version: Version) -> Ending:
        try:
            target = self.environment(version).target()
            if target.device == "gpu":  # a plugin that cannot drive this card must be skipped, not blamed
                smoke_test(target.on_next_card())
            return self.trial.run(target)
        except Unavailable as error:
            return Skipped(str(error).replace(f"JAX {version} won't", "it won't", 1))
