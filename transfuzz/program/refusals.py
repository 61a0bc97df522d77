"""The errors with which JAX may rightly refuse a valid program.

Whether it does turns on choices that JAX does not promise, so these programs are drawn, and a refusal is
excused. It is excused only in a program whose structure allows for it, on the versions that have it, and
if the code that refuses raised it.
"""

from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version


@dataclass(frozen=True)
class Refusal:
    text: str  # part of its message, or of the name of the function that raises it
    files: tuple[str, ...]  # of JAX's, one of which raises it
    versions: str

    def is_in(self, jax: str) -> bool:
        """A nightly or a commit counts as the release that it leads to, or that it has the number of."""
        return Version(jax).base_version in SpecifierSet(self.versions)

    def matches(self, message: str, frame: str) -> bool:
        file, _, function = frame.partition(":")
        return file in self.files and (self.text in message or self.text in function)


# Which outputs of a `custom_vjp` stay unbatched is JAX's choice.
SHARED_OUTPUT = Refusal("has a primal output that is shared across the batch", ("batching.py",), ">=0.12.0")
# The coming implementations find a rule more batched than its function.
BATCHED_RULE = Refusal("produced an output batched along the mapped axis", ("hijax.py",), ">=0.12.0")
# A Jacobian brings a `vmap` of its own, unseen in the nest, which may reach what a callback is given.
BATCHED_CALLBACK = Refusal(
    "vmap is only supported for the pure_callback primitive when", ("callback.py", "ffi.py"), ">=0.4.35"
)
# The first releases with checkpoint policies had them for only some primitives.
NO_POLICY = Refusal(
    "partial_eval_jaxpr_custom_rule_not_implemented", ("partial_eval.py",), ">=0.2.20,<0.3.16"
)
# Whether a `shard_map` runs eagerly turns on the execution as well as on the program.
EAGER_ZEROS = Refusal(
    "symbolic_zeros support with shard_map is not implemented", ("shard_map.py",), ">=0.7.0"
)
EAGER_REF = Refusal("Eager shard_map cannot return a `jax.Ref`", ("shard_map.py",), ">=0.10.0")
# Whether a ref counts as differentiated in a `checkpoint` turns on what JAX has pruned by then.
REF_IN_CHECKPOINT = Refusal(
    "Mutating a reference with unknown/differentiated values is not supported", ("primitives.py",), ">=0.11.2"
)
# Jacobians and custom rules bring a `vmap` or a partial evaluation of their own, unseen in the nest.
REF_IN_BRANCH = Refusal("State effect not supported in", ("conditionals.py",), ">=0.7.2")
# What is read from a ref outside any trace is committed to the first device.
REF_ON_ONE_DEVICE = (
    Refusal("Received incompatible devices for jitted computation", ("pjit.py", "stages.py"), ">=0.7.2"),
    Refusal("_device_assignment", ("pxla.py",), ">=0.7.2"),
)
