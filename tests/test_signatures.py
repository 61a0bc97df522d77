"""What tells one exception from another."""

import re
from dataclasses import replace

import pytest

from support.results import VMAP, raw, results, shrunk
from transfuzz.known.regression import Pattern
from transfuzz.oracle.signatures import gist
from transfuzz.results import reading

VERIFIER = "INTERNAL: during context [{}]: Expected instruction to have shape equal to f32[{}], actual is"
RET_CHECK = "INTERNAL: RET_CHECK failure (external/xla/xla/service/{}.cc:{}) operand != nullptr"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("INTERNAL: Unsupported op", "INTERNAL: Failed to materialize symbols", False),
        (VERIFIER.format("hlo verifier", 2), VERIFIER.format("end-of-simplification", "3,4"), True),
        (VERIFIER.format("a", 2), "INTERNAL: during context [a]: Duplicate channel id 3", False),
        (RET_CHECK.format("layout", 10), RET_CHECK.format("layout", 12), True),
        (RET_CHECK.format("layout", 10), RET_CHECK.format("sharding", 10), False),
        ("UNKNOWN: <unknown>:0: error: bad operand", "UNKNOWN: <unknown>:0: error: bad result", False),
        ("INVALID_ARGUMENT: Cannot fuse %add.1 = f32[]", "INVALID_ARGUMENT: Cannot fuse %sine.7", True),
    ],
)
def test_errors_of_xla_differ_by_what_follows_their_status_code(one, other, same):
    assert (gist("JaxRuntimeError", one) == gist("JaxRuntimeError", other)) == same


def test_a_signature_that_was_stored_with_the_status_code_alone_still_fits(tmp_path):
    short, whole = (f"JaxRuntimeError: INTERNAL{words} [compiler.py:compile]" for words in ("", ": Bad op"))
    stored = shrunk(VMAP, short, "Traceback\njax.errors.JaxRuntimeError: INTERNAL: Bad op %add.3\n")
    [finding] = reading.read(results(tmp_path, stored)).findings
    assert finding.case.failure == replace(stored.failure, signature=whole)
    assert Pattern((), frozenset(), re.compile(f"^{re.escape(short)}$")).matches(raw(VMAP, whole))
