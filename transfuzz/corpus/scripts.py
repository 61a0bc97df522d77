"""The scripts that a change can affect: regression files, and a use of the public names that it removes."""

from collections.abc import Sequence

from transfuzz.corpus.change import Change
from transfuzz.corpus.store import Corpus
from transfuzz.execution.target import Identity
from transfuzz.known.given_repro import Repro
from transfuzz.known.header import load_all
from transfuzz.known.regression import Regression
from transfuzz.oracle.script_test import ScriptTest


def using(names: Sequence[str]) -> ScriptTest:
    imports = [f"import {module}" for module in sorted({name.rpartition(".")[0] for name in names})]
    comment = "# The base has these public names, and gives no warning that they are deprecated."
    return ScriptTest("public names", "\n".join([*imports, "", comment, *names, ""]))


def affected_by(change: Change, corpus: Corpus, identity: Identity, base: Identity) -> list[ScriptTest]:
    """The regression files that should pass on the base, and reach a changed function or use another jaxlib.

    Those whose headers expect this JAX to fail come first, and then those that reach the rarest code.
    """
    functions = {place.partition("#")[0] for hunk in change for place in hunk.places}
    is_everywhere = identity.jaxlib_build != base.jaxlib_build or not all(hunk.places for hunk in change)

    def rarity(bug: Regression) -> float | None:
        if bug.range_of(identity):
            return -1
        if bug.name not in corpus.scripts:
            return len(corpus.entries) if change or is_everywhere else None
        reached = (corpus.frequency[x] for x in corpus.scripts[bug.name] if x.partition("#")[0] in functions)
        return min(reached, default=float("inf") if is_everywhere else None)

    sound = (bug for bug in load_all() if bug.is_measured(base) and not bug.range_of(base))
    ranked = sorted((rank, bug.path) for bug in sound if (rank := rarity(bug)) is not None)
    return [ScriptTest(path.stem, Repro.read(path).body) for _, path in ranked]
