"""A failure as a standalone script, which exits with an error while the bug is there."""

import textwrap

from transfuzz.execution.target import FULL_PRECISION, Identity
from transfuzz.oracle.assertions import ANY_RESULT, assertions
from transfuzz.program.executions import AS_WRITTEN, with_imports
from transfuzz.reference.compare import Expected
from transfuzz.triage.finding import Case, Recurrence

_ON_A_GPU = {
    None: "Seen on a GPU.",
    True: "Seen on a GPU, and on the CPU too.",
    False: "Seen on a GPU, and not on the CPU.",
}


def script_of(case: Case, identity: Identity) -> str:
    """One that was stored stays as it is, whatever this release would write."""
    return case.script or repro(case, f"JAX {identity.jax}", identity.device)


def repro(case: Case, found_on: str, device: str = "cpu") -> str:
    source, failure = case.test.source, case.failure
    if source.is_whole:
        return "\n".join([*_comments(case, found_on, device), source.text])
    parts = ['jax.config.update("jax_enable_x64", True)'] if source.x64 else []
    if device == "gpu" and not source.is_exact:
        parts.append(f'jax.config.update("jax_default_matmul_precision", "{FULL_PRECISION}")  # no TF32')
    # An unconfirmed case keeps all that its worker ran, which it very rarely needs.
    history = case.history if case.recurrence is Recurrence.STATEFUL else ()
    parts += dict.fromkeys(line for each in (*history, source) for line in each.setup)
    parts += dict.fromkeys(each.preamble for each in (*history, source) if each.preamble)
    for earlier in history:
        statements = textwrap.indent(earlier.text, "    ")
        parts.append(f"with suppress(Exception):  # only the state that it leaves matters\n{statements}")
    parts += [failure.execution.of(source), failure.assertions or _assertions(case)]
    script = with_imports("\n\n".join(part.strip("\n") for part in parts))
    return "\n".join([*_comments(case, found_on, device), script, ""])


def _comments(case: Case, found_on: str, device: str) -> list[str]:
    where = "" if case.failure.execution == AS_WRITTEN else f", {case.failure.execution.name}"
    erratic = "" if case.recurrence is Recurrence.RELIABLE else f" ({case.recurrence})"
    lines = [f"{case.test.nesting}{where}, on {found_on}{erratic}:", case.failure.signature]
    lines += [_ON_A_GPU[case.also_on_cpu]] if device == "gpu" else []
    # Part of this is JAX's text, and a line break in it would end the comment.
    return ["# " + "".join(c if c.isprintable() else " " for c in line) for line in lines]


def _assertions(case: Case) -> str:
    """Without a JAX to measure with, all that can be asked of some tests is a result."""
    expected = case.test.expected(None)
    return assertions(expected, case.failure) if isinstance(expected, Expected) else ANY_RESULT
