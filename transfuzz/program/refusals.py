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


# A Jacobian brings a `vmap` of its own, unseen in the nest, which may reach what a callback is given.
BATCHED_CALLBACK = Refusal(
    "vmap is only supported for the pure_callback primitive when", ("callback.py", "ffi.py"), ">=0.4.35"
)
# What is read from a ref outside any trace is committed to the first device.
REF_ON_ONE_DEVICE = (
    Refusal("Received incompatible devices for jitted computation", ("pjit.py", "stages.py"), ">=0.7.2"),
    Refusal("_device_assignment", ("pxla.py",), ">=0.7.2"),
)
