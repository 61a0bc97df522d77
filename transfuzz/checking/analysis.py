"""A function that works on its example, with all that the checks need to know of it."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..calls.context import Context
from ..reference import probes
from ..reference.expected import gives
from ..reference.subject import Subject, coarsest
from ..reference.tolerance import Tolerance
from .anatomy import Anatomy, dissect
from .declarations import Options
from .function import Function, traceable


@dataclass(frozen=True)
class Analysis:
    function: Function
    options: Options
    result: Any  # of the plain call

    @cached_property
    def untried(self) -> Subject:
        """As far as it is known without tracing the function."""
        function, eps = self.function, coarsest([self.function.values, self.result])
        return Subject(
            {"f": function.f},
            function.values,
            function.facts(self.result),
            Tolerance.of_users_function(eps, self.options.rtol),
            is_traced=False,
            surrogate=self.options.surrogate,
            stops_on_purpose=True,
        )

    @cached_property
    def jaxpr(self) -> Any | None:
        """None if it cannot be traced, which is for the check of `jit` to report."""
        with suppress(Exception):
            return self.untried.trace(Context()).jaxpr
        return None

    @cached_property
    def anatomy(self) -> Anatomy:
        return Anatomy(has_unknown_rules=True) if self.jaxpr is None else dissect(self.jaxpr)

    @property
    def eps(self) -> float:
        """Of the coarsest dtype that it takes, gives or computes in."""
        return max(self.anatomy.eps, self.untried.tolerance.eps)

    @property
    def may_not_end(self) -> bool:
        """At other points. What cannot be traced may loop in Python."""
        return self.jaxpr is None or self.anatomy.has_while_loop

    @cached_property
    def subject(self) -> Subject:
        """Its jaxpr and its form in float64 are used only if they give what the plain call does."""
        subject = replace(self.untried, tolerance=Tolerance.of_users_function(self.eps, self.options.rtol))
        own = subject.leaves(traceable(self.result))
        is_traced = self.jaxpr is not None and gives(replace(subject, is_traced=True), own)
        subject = replace(subject, is_traced=is_traced)
        return replace(subject, widens=gives(subject.widened, own))

    def shown(self, code: str, legend: str = "") -> str:
        """With its imports, and a comment that says what its names are."""
        arguments = self.function.arguments
        parts = [f"f({', '.join(self.function.live)}) is your function"]
        parts += [f"{x.variable} is a dict of its traced leaves" for x in arguments if x.held and x.free]
        parts += [f"{x.name} is fixed" for x in arguments if x.held and not x.free]
        used = [name for name in probes.__all__ if re.search(rf"\b{name}\(", code)]
        imports = ["import jax", *[f"from transfuzz.checking.probes import {', '.join(used)}"] * bool(used)]
        return "\n".join([*imports, "", f"# {legend or '; '.join(parts)}", code])
