"""How a script can end, and when two failures are the same."""

import re
from dataclasses import dataclass, field

# What differs between runs, machines and releases: the reprs of objects, numbers, paths and colours.
_UNSTABLE = re.compile(
    r"""(?x) \w* (?: <[^<>]*> | \[[^][]*\] | \([^()]+\) | \{[^{}]*\} )
    | (?<!\w) '[^']*\0[^']*' | (?:\w+=)? (?<![\w.])-?\d(?:[\w+-]|\.\d)* | \S*/\S* | \x1b\[[\d;]*m"""
)
OWN_MISTAKE = "it has a mistake of its own: "
_TELLING, _LONGEST = 30, 100  # characters of a signature


@dataclass(frozen=True)
class Passed:
    def __str__(self) -> str:
        return "passes"


@dataclass(frozen=True)
class Failed:
    message: str  # `ErrorType: message`, `crash: SIGSEGV`, `hang` or `exit status 3`
    output: str = ""  # the end of all that it printed
    lacks: str | None = None  # the API whose absence this is, if that is all there is to it
    mistake: str | None = None  # the script's own, which no JAX is to blame for

    def mentions(self, text: str) -> bool:
        return text in self.text or text in self.output

    @property
    def text(self) -> str:
        """On one line. A regression file's signature is looked for in this."""
        return " ".join(self.message.split())

    @property
    def headline(self) -> str:
        """The type and the first line. NumPy's assertions start with a line break."""
        return " ".join(re.sub(r"^(\w+:)\s*", r"\1 ", self.message).partition("\n")[0].split())

    @property
    def phrases(self) -> tuple[str, ...]:
        """The parts of its first sentence that stay the same for one fault."""
        masked, changes = self.headline[:2000], 1
        while changes:
            masked, changes = _UNSTABLE.subn("\0", masked)
        parts = re.split(r"[.;](?:\s|$)", masked)[0].split("\0")
        return tuple(part.strip(" :,=") for part in parts if re.search(r"[^\W\d]", part))

    @property
    def signature(self) -> str:
        """A part of `text` that tells this fault from others."""
        phrases = self.phrases or (self.headline,)
        best = phrases[0] if len(phrases[0]) >= _TELLING else max(phrases, key=len)
        return best if len(best) <= _LONGEST else best[:_LONGEST].rsplit(" ", 1)[0]

    def __str__(self) -> str:
        return self.headline if len(self.headline) <= 160 else f"{self.headline[:157]}..."


@dataclass(frozen=True)
class Skipped:
    reason: str
    is_mistake: bool = field(default=False, compare=False)  # then another JAX is unlikely to do better

    def __str__(self) -> str:
        return f"skipped: {self.reason}"


Ending = Passed | Failed | Skipped


def alike(a: Ending, b: Ending) -> bool:
    if isinstance(a, Failed) and isinstance(b, Failed):
        return a.phrases == b.phrases
    return type(a) is type(b)
