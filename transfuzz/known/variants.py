"""The nearest script to a repro that passes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from transfuzz.errors import UserError
from transfuzz.execution.scripts.endings import Passed
from transfuzz.execution.scripts.spawn import Watch
from transfuzz.execution.target import Target
from transfuzz.known.adoption import alone
from transfuzz.known.given_repro import Repro

_FLAGS = "jax_disable_jit", "jax_enable_x64"


def working_variant(repro: Repro, target: Target, watch: Watch) -> str | None:
    """The first that passes on `target`: of those that its header gives, and then of those that suit any."""
    for text in _variants(repro):
        with alone(replace(repro, text=text)) as script:
            if isinstance(script.run(target, watch), Passed):
                return text
    return None


def own_variants(repro: Repro) -> list[str]:
    for old, _ in repro.known.variants:
        if (count := repro.body.count(old)) != 1:
            raise UserError(
                f"{repro.path}: in [[works]], {old!r} must stand once in the script, not {count} times"
            )
    return [repro.body.replace(old, new) for old, new in repro.known.variants]


def _variants(repro: Repro) -> Iterator[str]:
    yield from own_variants(repro)
    body = repro.body
    if imports := [*re.finditer(r"(?m)^(import .*|from .* import [^(\n]*)\n", body)]:
        at, needed = imports[-1].end(), "" if "import jax\n" in body else "import jax\n"
        for flag in _FLAGS:
            yield f'{body[:at]}{needed}jax.config.update("{flag}", True)\n{body[at:]}'
