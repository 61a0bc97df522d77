"""A failure as a standalone script, which exits with an error while the bug is there."""

import math
import textwrap
from collections.abc import Iterator

import numpy as np

from transfuzz.execution.target import FULL_PRECISION, Identity
from transfuzz.oracle.expected import Expected, ExpectedLeaf, expect
from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.program.anatomy import nesting
from transfuzz.program.executions import AS_WRITTEN, with_imports
from transfuzz.program.render import render
from transfuzz.triage.finding import Case, Recurrence

_LARGEST_LITERAL = 24  # elements
_ON_A_GPU = {
    None: "Seen on a GPU.",
    True: "Seen on a GPU, and on the CPU too.",
    False: "Seen on a GPU, and not on the CPU.",
}


def script_of(case: Case, identity: Identity) -> str:
    """One that was stored stays as it is, whatever this release would write."""
    return case.script or repro(case, f"JAX {identity.jax}", identity.device)


def repro(case: Case, found_on: str, device: str = "cpu") -> str:
    source, failure = render(case.program, stored=True), case.failure
    expected = expect(source)
    assert isinstance(expected, Expected)
    parts = ['jax.config.update("jax_enable_x64", True)'] if source.x64 else []
    if device == "gpu":
        parts.append(f'jax.config.update("jax_default_matmul_precision", "{FULL_PRECISION}")  # no TF32')
    # An unconfirmed case keeps all that its worker ran, which it very rarely needs.
    history = case.history if case.recurrence is Recurrence.STATEFUL else ()
    parts += dict.fromkeys(line for each in (*history, source) for line in each.setup)
    for earlier in history:
        statements = textwrap.indent(earlier.text, "    ")
        parts.append(f"with suppress(Exception):  # only the state that it leaves matters\n{statements}")
    parts += [failure.execution.of(source), "\n".join(_assertions(expected, failure))]
    script = with_imports("\n\n".join(part.strip("\n") for part in parts))
    return "\n".join([*_comments(case, found_on, device), script, ""])


def _comments(case: Case, found_on: str, device: str) -> list[str]:
    where = "" if case.failure.execution == AS_WRITTEN else f", {case.failure.execution.name}"
    erratic = "" if case.recurrence is Recurrence.RELIABLE else f" ({case.recurrence})"
    lines = [f"{nesting(case.program)}{where}, on {found_on}{erratic}:", case.failure.signature]
    lines += [_ON_A_GPU[case.also_on_cpu]] if device == "gpu" else []
    # Part of this is JAX's text, and a line break in it would end the comment.
    return ["# " + "".join(c if c.isprintable() else " " for c in line) for line in lines]


def _assertions(expected: Expected, failure: Failure) -> Iterator[str]:
    """The one that fails, if the result is to blame; and always the values, so that a fix has to be right."""
    subject = f"result{failure.path}"
    match failure.kind:
        case Kind.WRONG_TREE:
            yield f"assert jax.tree_util.tree_map(lambda _: 0, result) == {expected.outline}, result"
        case Kind.WRONG_SHAPE:
            shape = expected.leaves[failure.path].values.shape
            yield f"assert np.shape({subject}) == {shape}, np.shape({subject})"
        case Kind.WRONG_DTYPE:
            yield f'assert jnp.result_type({subject}) == "{expected.leaves[failure.path].dtype}", {subject}'
        case Kind.WRONG_TYPE:
            yield f"assert isinstance({subject}, jax.Array), type({subject})"
    for path, leaf in expected.leaves.items():
        yield _close_to(f"result{path}", leaf, failure.index if path == failure.path else 0)


def _close_to(subject: str, leaf: ExpectedLeaf, worst: int) -> str:
    values = leaf.values
    if not values.size:
        return f"assert np.shape({subject}) == {values.shape}, np.shape({subject})"
    if values.size > _LARGEST_LITERAL:
        sample = sorted({0, worst, values.size // 2, values.size - 1})
        subject, values = f"np.ravel({subject})[{sample}]", values.ravel()[sample]
    decimals = 2 - math.floor(math.log10(leaf.tolerance))
    literal = (np.round(values, decimals) + 0).tolist()
    return f"np.testing.assert_allclose({subject}, {literal}, rtol=0, atol={leaf.tolerance:g})"
