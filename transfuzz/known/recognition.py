"""Tells whether a user's script fails by a known bug."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from transfuzz.execution.scripts.endings import Ending, Failed, Passed, alike
from transfuzz.execution.scripts.runnable import Script
from transfuzz.execution.scripts.spawn import TIMEOUT, Watch
from transfuzz.execution.target import Identity, Target
from transfuzz.known.cures import Patch
from transfuzz.known.header import load_all
from transfuzz.known.regression import Affected, Regression


@dataclass(frozen=True)
class Recognised:
    bug: Regression
    affected: Affected
    is_cured: bool  # the script passes with its cure; or else it only has the same error

    def __str__(self) -> str:
        bug, fixed = self.bug, self.affected.fixed
        source = f" ({bug.source})" if bug.source.startswith("http") else ""
        how = "The script passes with the cure of a" if self.is_cured else "It has the error of a"
        lines = [f"{how} known {bug.kind}, {bug.name}{source}{f': {bug.title}' * bool(bug.title)}."]
        lines += [f"JAX {fixed} mends it." if fixed else "No release mends it yet."]
        for old, new in bug.variants[:1]:
            lines += [f"Its repro works around it with `{new.strip()}` in place of `{old.strip()}`."]
        if not bug.variants and bug.rewrites:
            lines += [f"It does not show {' or '.join(map(_as_condition, bug.rewrites))}."]
        return " ".join(lines)


def recognise(failure: Failed, identity: Identity, patched: Callable[[Patch], Ending]) -> Recognised | None:
    """`patched` runs the script. A wrong result can end in any error, so the cures of those are all tried."""
    ranges = [(bug, affected) for bug in load_all() if (affected := bug.range_of(identity))]
    same = [(bug, x) for bug, x in ranges if x.is_on_any_device and x.signature in failure.text]
    silent = [(bug, x) for bug, x in ranges if not x.is_on_any_device]
    for suspects in (same, silent):
        curable = [each for each in suspects if each[0].patch]
        if found := _cured(curable, lambda patch: isinstance(patched(patch), Passed)):
            return Recognised(*found, is_cured=True)
    left = (each for each in same if not each[0].patch or not alike(patched(each[0].patch), failure))
    return next((Recognised(*each, is_cured=False) for each in left), None)


def recognise_script(
    script: Script, failure: Failed, identity: Identity, target: Target
) -> Recognised | None:
    watch = Watch(TIMEOUT)
    return recognise(failure, identity, lambda x: replace(script, setup={"patch": x}).run(target, watch))


def _cured(
    suspects: Sequence[tuple[Regression, Affected]], passes: Callable[[Patch], bool]
) -> tuple[Regression, Affected] | None:
    """All cures are tried at once, and then each half of them."""
    if not suspects or not passes(tuple(edit for bug, _ in suspects for edit in bug.patch)):
        return None
    half = len(suspects) // 2
    return (_cured(suspects[:half], passes) or _cured(suspects[half:], passes)) if half else suspects[0]


def _as_condition(rewrite: str) -> str:
    return rewrite if rewrite.startswith(("with", "as ")) else f"with {rewrite}"
