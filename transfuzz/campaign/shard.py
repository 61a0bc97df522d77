"""One machine's part of a campaign's programs."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, order=True)
class Shard:
    """Every `of`th program, from the `number`th on. So shards need not know how many there will be."""

    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"\s*(\d+)\s*(?:/|of)\s*(\d+)\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise ValueError(f"{text!r} is not a shard K/N, with K from 1 to N, such as 2/4")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    def index(self, position: int) -> int:
        """Of the program that stands at this position in the shard."""
        return position * self.of + self.number - 1

    def size(self, programs: int) -> int:
        """How many of the campaign's first `programs` are this shard's."""
        return len(range(self.number - 1, programs, self.of))

    def overlaps(self, other: "Shard") -> bool:
        return (self.number - other.number) % math.gcd(self.of, other.of) == 0


def missing(shards: Collection[Shard]) -> list[Shard]:
    """Those that would make a whole campaign of `shards`, which do not overlap."""
    of = math.lcm(*(shard.of for shard in shards))
    candidates = (Shard(number, of) for number in range(1, of + 1))
    return [candidate for candidate in candidates if not any(map(candidate.overlaps, shards))]


def terms_of(options: Mapping[str, Any], transfuzz: str) -> dict[str, str]:
    """What the shards of one seed must agree on, or they would not add up to one run."""
    focus = {f"--{key}": ",".join(sorted(map(str, options.get(key) or ()))) for key in ("only", "without")}
    focus["--op"] = ",".join(map(str, options.get("ops") or ()))
    focus["command"] = "sweep" if options.get("sweep") else "run"
    focus["--blind"] = "yes" if options.get("blind", True) else ""
    focus["--corpus"] = ",".join(options.get("corpus_files") or ())
    return {**focus, "--programs": str(options.get("programs") or ""), "transfuzz": transfuzz}
