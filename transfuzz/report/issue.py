"""The text for JAX's bug form, whatever it is a draft of. A person reads it, and files it or not."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass

from transfuzz.execution.target import Identity
from transfuzz.known.replay import cpu_devices_in
from transfuzz.markdown import fenced
from transfuzz.printable import printable

_LINES = 40  # of a traceback's end
_MODEL_WRITTEN = (
    "---\n\n## Model-written notes\n\n"
    "A language model wrote what follows. It is no part of the report: check it, and use your own words."
)
_FRAME = re.compile(r'File "(?:[^"\n]*/)?(jax/[^"\n]*)", line (\d+)')


@dataclass(frozen=True, kw_only=True)
class Issue:
    """The title and the paragraphs are Markdown."""

    title: str
    reported_as: str = ""  # a paragraph that warns against filing it again
    description: Sequence[str]
    script: str
    actual: str  # as it was printed
    expected: str
    works: Sequence[str]
    versions: Sequence[str]
    cause: Sequence[str]
    identity: Identity
    model_written: Sequence[str] = ()  # all else is measured

    def __str__(self) -> str:
        identity = self.identity
        versions = f"jax:    {identity.jax}\njaxlib: {identity.jaxlib}\ndevice: {identity.device}"
        parts = {
            "Actual": [fenced(self.actual, "text")],
            "Expected": [self.expected],
            "What works": self.works,
            "Versions": self.versions,
            "Where": self.cause,
        }
        paragraphs = [
            f"# {' '.join(printable(self.title).split())}",
            self.reported_as,
            "## Description",
            *self.description,
            fenced(self.script, "python"),
            *(text for heading, own in parts.items() if own for text in [f"### {heading}", *own]),
            "## System info (python version, jaxlib version, accelerator, etc.)",
            fenced(self._with_own_devices(identity.environment) or versions, "text"),
            *[_MODEL_WRITTEN] * bool(self.model_written),
            *self.model_written,
        ]
        return "\n\n".join(filter(None, paragraphs)) + "\n"

    def _with_own_devices(self, environment: str) -> str:
        """The worker that was asked has several CPU devices, whatever the script sets up."""
        count = cpu_devices_in(self.script) or 1
        return re.sub(r"(?<=device info: cpu-)\d+, \d+", f"{count}, {count}", environment)


def anonymous_end(output: str) -> str:
    """The end of a traceback, with nothing that tells whose machine it was."""
    text = re.sub(
        r'(?<=File ")[^"\n]*/(?=(?:site|dist)-packages/|python3\.\d+/(?!site|dist)|transfuzz/worker/)',
        "",
        output,
    )
    text = re.sub(r'(?<=File ")/[^"\n]*/(?=jax/|[^/"\n]*")', "", text)  # a checkout, or the script
    text = re.sub(r"(?i)(\bhost(?:name)?: *)\S+", r"\1<host>", text)  # as CUDA's diagnostics give it
    if host := platform.node():
        text = re.sub(rf"(?<![\w./-]){re.escape(host)}(?![\w/-]|\.\w)", "<host>", text)
    lines = text.strip().split("\n")
    return "\n".join(["...", *lines[-_LINES:]] if len(lines) > _LINES else lines)


def raised_at(output: str) -> list[str]:
    """The innermost line of JAX's in a traceback, if it has one."""
    return [f"{file}:{line}" for file, line in _FRAME.findall(output)[-1:]]
