"""JAX's version numbers, as people write them."""

import re

from packaging.version import Version


def parse_version(text: str) -> Version:
    """`0.4.20`, `v0.4.20`, `jax==0.4.20`, or the tag `jax-v0.4.20`. Raises `InvalidVersion`."""
    bare = re.sub(r"(?i)^jax(\[\w*\])?\s*(==?|-|@)?\s*", "", text.strip())
    version = Version(re.sub(r"^(v?\d+\.\d+)$", r"\1.0", bare))
    return Version(version.public)
