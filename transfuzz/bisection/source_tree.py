"""A `jax` package in a temporary folder, to be run on a jaxlib that it was not released with."""

import contextlib
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

_TOO_NEW = rb"if _jaxlib_version > _jax_version:"
_TOO_OLD = rb"if \w+ < _minimum_jaxlib_version:"


@contextlib.contextmanager
def jax_source(fill: Callable[[Path], object], *, any_jaxlib: bool = False) -> Iterator[Path]:
    """`fill` puts the package there. It then accepts a newer jaxlib, and with `any_jaxlib` an older too."""
    checks = b"|".join([_TOO_NEW, _TOO_OLD] if any_jaxlib else [_TOO_NEW])
    with tempfile.TemporaryDirectory(prefix="transfuzz-") as name:
        fill(Path(name))
        for file in (Path(name, "jax/_src/lib/__init__.py"), Path(name, "jax/lib/__init__.py")):
            if file.exists():
                file.write_bytes(re.sub(checks, b"if False:", file.read_bytes()))
        yield Path(name)
