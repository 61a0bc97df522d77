"""The part of the language that one campaign draws from."""

from dataclasses import dataclass

from transfuzz.program.features import FEATURES, Feature
from transfuzz.program.ops.table import BASIC, OPS
from transfuzz.program.syntax import CONSTRUCTS

KEYWORDS = tuple(cls.keyword for cls in CONSTRUCTS)
# What `--only` and `--without` take. No program can do without the basic ops.
NAMES = frozenset({*KEYWORDS, *OPS}) - {op.name for op in BASIC}

_NEEDS: dict[str, set[str]] = {
    "closure_convert": {Feature.CLOSURE_CONVERT},
    "associative_scan": {Feature.ASSOCIATIVE_SCAN},
    "custom_vmap": {Feature.CUSTOM_VMAP},
    "pmap": {Feature.SHARD_MAP, Feature.DEVICES},
    "shard_map": {Feature.SHARD_MAP, Feature.DEVICES},
    "new_ref": {Feature.REFS},
    **{name: op.needs for name, op in OPS.items()},
}


@dataclass(frozen=True)
class Language:
    features: frozenset[str] = FEATURES  # of the JAX under test
    only: frozenset[str] = frozenset()  # each program holds one of these, if there are any
    without: frozenset[str] = frozenset()

    def has(self, name: str) -> bool:
        """Whether this construct or op may be drawn."""
        return name not in self.without and _NEEDS.get(name, set()) <= self.features


EVERYTHING = Language()
