"""How a script can end, and when two failures are the same."""

import re
from dataclasses import dataclass

# From here on a message differs between runs, machines and releases: its second sentence, a number, a
# path, or the repr of an object.
_UNSTABLE = re.compile(r"[.;]\s|[.;]$|(?<![\w.])-?\d|\S*/|(?<=\w)[<(\[](?!\))|(?<=\w\s)[<(\[]")
_LONGEST = 100


@dataclass(frozen=True)
class Passed:
    def __str__(self) -> str:
        return "passes"


@dataclass(frozen=True)
class Failed:
    message: str  # `ErrorType: message`, `crash: SIGSEGV`, `hang` or `exit status 3`
    output: str = ""  # the end of all that it printed
    lacks: str | None = None  # the API whose absence this is, if that is all there is to it

    @property
    def text(self) -> str:
        """On one line. A regression file's signature is looked for in this."""
        return " ".join(self.message.split())

    @property
    def headline(self) -> str:
        """The type and the first line. NumPy's assertions start with a line break."""
        return " ".join(re.sub(r"^(\w+:)\s*", r"\1 ", self.message).partition("\n")[0].split())

    @property
    def signature(self) -> str:
        """The start of `text`, as far as it stays the same for one fault."""
        start = _UNSTABLE.split(self.headline, maxsplit=1)[0]
        if len(start) > _LONGEST:
            start = start[:_LONGEST].rpartition(" ")[0]
        return re.sub(r"\s\w+=$", "", start).rstrip(" :,=([<'\"") or self.headline[:_LONGEST]

    def __str__(self) -> str:
        return self.headline if len(self.headline) <= 160 else f"{self.headline[:157]}..."


@dataclass(frozen=True)
class Skipped:
    reason: str

    def __str__(self) -> str:
        return f"skipped: {self.reason}"


Ending = Passed | Failed | Skipped


def alike(a: Ending, b: Ending) -> bool:
    if isinstance(a, Failed) and isinstance(b, Failed):
        return a.signature == b.signature
    return type(a) is type(b)
