"""The errors with which JAX may rightly refuse a valid test.

A refusal is excused only in a test that lists it, on the versions that have it, and if the code that refuses
raised it. `check` uses this beside the JAX under test, so it needs only the standard library to be imported.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

BY_DESIGN = "refused by design"
KNOWN_GAP = "a known gap in JAX"  # its message or its source says that it is yet to be done


@dataclass(frozen=True)
class Refusal:
    pattern: str  # is found in `ErrorType: message`, or in the name of the function that raises it
    files: tuple[str, ...] = ()  # of JAX's, one of which raises it; any, if none is named
    versions: str = ""
    reason: str = BY_DESIGN

    def is_in(self, jax: str) -> bool:
        """A nightly or a commit counts as the release that it leads to, or that it has the number of."""
        from packaging.specifiers import SpecifierSet
        from packaging.version import Version

        return Version(jax).base_version in SpecifierSet(self.versions)

    def matches(self, error: str, frame: str = "") -> bool:
        """`frame` is the innermost one in JAX, as `file.py:function`."""
        file, _, function = frame.partition(":")
        is_placed = not self.files or file in self.files
        return is_placed and any(re.search(self.pattern, each, re.DOTALL) for each in (error, function))


# A Jacobian brings a `vmap` of its own, unseen in the nest, which may reach what a callback is given.
BATCHED_CALLBACK = Refusal(
    "vmap is only supported for the pure_callback primitive when", ("callback.py", "ffi.py"), ">=0.4.35"
)
# What is read from a ref outside any trace is committed to the first device.
REF_ON_ONE_DEVICE = (
    Refusal("Received incompatible devices for jitted computation", ("pjit.py", "stages.py"), ">=0.7.2"),
    Refusal("^DeviceAssignmentMismatchError:", ("pxla.py",), ">=0.7.2"),
)
# Whether a ref counts as differentiated there turns on what JAX has pruned by then.
REF_IN_CHECKPOINT = Refusal(
    "Mutating a reference with unknown/differentiated values is not supported", ("primitives.py",), ">=0.11.2"
)

WHILE_LOOP = Refusal(
    "differentiation does not work for lax.while_loop", reason="JAX has no reverse mode for a while_loop."
)
# Of a user's function, whose insides we do not know.
OF_ANY_FUNCTION = (
    Refusal(
        r"forward-mode autodiff \(jvp\) to a custom_vjp|for 'custom_lin' not implemented",
        reason="JAX has no forward mode for a custom_vjp.",
    ),
    WHILE_LOOP,
    Refusal(
        "callbacks do not support JVP|cannot be differentiated",
        reason="JAX does not differentiate a callback.",
    ),
    Refusal(
        "Linearization failed to produce known values",
        reason="JAX has no reverse mode for a custom_vmap, or the like.",
    ),
    Refusal(
        "Cannot `vmap` ordered|Effects not supported in|effect not supported in",
        reason="JAX does not allow the function's side effects there.",
    ),
    Refusal(
        "primal output that is shared across the batch",
        reason="JAX does not differentiate a custom_vjp with an output that the examples of a vmap share.",
    ),
)
# These give JAX's own words as their reason.
NO_RULE = Refusal(r"^NotImplementedError: .*rule.* for '[\w-]+' not implemented", reason="")
NO_BATCHING_RULE = Refusal("(?i)^NotImplementedError: .*(batch|vmap)", reason="")
NOT_IMPLEMENTED = Refusal("^NotImplementedError: .", reason="")
