"""What `run` tells its user about the JAX and its base."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from transfuzz.campaign.messages import Identified
from transfuzz.campaign.state import Caveat
from transfuzz.cli.stored_options import Plan
from transfuzz.corpus import store
from transfuzz.corpus.scripts import affected_by, using
from transfuzz.environments.checkout import Checkout
from transfuzz.execution.target import Identity, Target
from transfuzz.oracle.script_test import ScriptTest
from transfuzz.report.terminal import Advice
from transfuzz.spelling import counted, some_of

_NATIVE = "jaxlib", "third_party"  # the folders of a checkout from which jaxlib is built


def caveats(plan: Plan, found: Identified) -> Iterator[Caveat]:
    """The ways in which a campaign on this JAX and its base may not tell what the user wants to know."""
    identity, base = found.identity, found.base
    if plan.corpus and not identity.tells_lines:
        yield Caveat(
            "This JAX's Python is older than 3.12, so no line is recorded and the corpus does not grow."
        )
    if plan.sweep and not identity.has_scipy:
        yield Caveat(
            "SciPy is not installed beside this JAX, so the values of jax.scipy are not compared with it."
        )
    if base is None:
        return
    if lost := sorted(each for each in base.features - identity.features if "=" not in each):
        yield Caveat(f"The base has {some_of(lost)} and this JAX does not, so no generated program has that.")
    if at_import := sum(not hunk.lines for hunk in found.change):
        parts = counted(at_import, "part")
        text = f"The change has {parts} outside any function, and it is not known which tests depend on that."
        yield Caveat(text, leaves_change_untested=at_import == len(found.change))
    if identity.has_other_jaxlib(base):
        has_graphs = "compiler" in plan.only or not (plan.sweep or plan.only or "compiler" in plan.without)
        if not has_graphs and (plan.fast or (plan.fast is None and identity.device == "cpu")):
            yield Caveat(
                "The base has another jaxlib, and most programs are not compiled; see --no-fast.", True
            )
    elif identity == base and plan.jax and not found.change:
        yield Caveat("The base is the very JAX under test, so nothing can be a regression.", True)
    if checkout := plan.choice(identity.device).checkout:
        yield from _of_checkout(checkout, plan.against or "")


def _of_checkout(checkout: Checkout, against: str) -> Iterator[Caveat]:
    commit = checkout.has_history and (checkout.git.find(against) or checkout.git.find(f"jax-v{against}"))
    if commit:
        is_native = bool(checkout.git.read("diff", "--name-only", commit, "--", *_NATIVE))
    else:
        other = Checkout.at(against)
        is_native = bool(other) and _native_files(checkout.path) != _native_files(
            other.path if other else Path()
        )
    if is_native:
        yield Caveat(
            "The change to jaxlib or XLA is untested, since nothing is built; build it, and give --python.",
            True,
        )
    is_whole = commit and checkout.git.read("rev-parse", "--is-shallow-repository") == "false"
    if is_whole and (
        ahead := int(checkout.git.read("rev-list", "--count", str(commit), "^HEAD", "--", "jax"))
    ):
        yield Caveat(
            f"The base has {counted(ahead, 'commit')} that the checkout lacks, and what those mend "
            "counts as a regression; for the commit at which a branch left main, write --against main..."
        )


def _native_files(checkout: Path) -> dict[Path, bytes]:
    files = (file for folder in _NATIVE for file in (checkout / folder).rglob("*") if file.is_file())
    return {file.relative_to(checkout): file.read_bytes() for file in files if file.suffix != ".pyc"}


def scripts(plan: Plan, found: Identified) -> tuple[ScriptTest, ...]:
    """Those that a run against a base starts with."""
    if found.base is None or plan.sweep:
        return ()
    is_general = not (plan.blind or plan.only or plan.ops)
    files = affected_by(found.change, store.bundled(), found.identity, found.base) if is_general else []
    return *([using(found.lost_names)] if found.lost_names else []), *files


def advice(plan: Plan, target: Target, identity: Identity, base: Identity | None) -> Advice:
    """A repro is to run on the checkout itself, and not on our copy, so that it shows when a fix works."""
    checkout = plan.choice(identity.device).checkout
    flags = ["--jax", str(checkout.path)] if checkout else []
    if base and (good := Version(base.jax)).local:  # which no index has
        flags += ["--good", plan.against] if checkout and plan.against else []
    elif base and good < Version(identity.jax):
        flags += ["--good", base.jax]
    flags += ["--device", "gpu"] if identity.device == "gpu" else []
    return Advice(replace(target, source=checkout.path if checkout else None).command, flags)
