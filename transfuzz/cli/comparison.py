"""What `run` tells its user about the JAX and its base."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from transfuzz.cli.stored_options import Plan
from transfuzz.execution.target import Identity, Target
from transfuzz.report.terminal import Advice
from transfuzz.report.words import counted


def caveats(plan: Plan, identity: Identity, base: Identity | None) -> Iterator[str]:
    """The ways in which a campaign on them may not tell what the user wants to know."""
    if (base or plan.corpus) and not identity.tells_lines:
        yield "this JAX's Python is older than 3.12, so the lines that programs reach are not recorded"
    if base is None:
        return
    if lost := sorted(each for each in base.features - identity.features if "=" not in each):
        yield f"the base has {', '.join(lost)} and this JAX does not, so no program tests that"
    if identity == base and plan.jax:
        yield "the base is the very JAX under test, so nothing can be a regression"
    checkout = plan.choice(identity.device).checkout
    if checkout and checkout.has_history and (commit := checkout.git.find(plan.against or "")):
        ahead = int(checkout.git.read("rev-list", "--count", commit, "^HEAD", "--", "jax"))
        if ahead and checkout.git.read("rev-parse", "--is-shallow-repository") == "false":
            yield (
                f"the base has {counted(ahead, 'commit')} that the checkout lacks, and what those mend "
                "counts as a regression; for the commit at which a branch left main, write --against main..."
            )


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
