"""JAX's version numbers: how people write them, and the way from one to another."""

import re
from collections.abc import Iterable

from packaging.version import Version


def parse_version(text: str) -> Version:
    """`0.4.20`, `v0.4.20`, `jax==0.4.20`, or the tag `jax-v0.4.20`. Raises `InvalidVersion`."""
    bare = re.sub(r"(?i)^jax(\[\w*\])?\s*(==?|-|@)?\s*", "", text.strip())
    version = Version(re.sub(r"^(v?\d+\.\d+)$", r"\1.0", bare))
    return Version(version.public)


def by_way_of(start: Version, end: Version, versions: Iterable[Version]) -> list[Version]:
    """From `start` to `end`, both included, through those of `versions` that lie between."""
    inner = {version for version in versions if min(start, end) < version < max(start, end)}
    return sorted({start, *inner, end}, reverse=end < start)
