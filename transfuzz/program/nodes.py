"""What everything in a program is made from, and how its fields are marked for the shrinker."""

from collections.abc import Callable, Container, Iterable
from dataclasses import MISSING, field
from enum import Enum
from typing import Any, Self


def option(plainest: Any, *, trait: str = "", required: bool = False) -> Any:
    """A field that the shrinker sets to its `plainest` value, which is the default too.

    A program in which it is set has the `trait`.
    """
    return field(default=MISSING if required else plainest, metadata={"plainest": plainest, "trait": trait})


def choice(default: Any = MISSING, *, tries: Iterable[Any] = (), trait: str = "") -> Any:
    """A field with no plainest value. The shrinker `tries` these, and keeps one that shortens the text."""
    return field(default=default, metadata={"tries": tuple(tries), "trait": trait})


class Node:
    """A frozen dataclass that can be stored, under the name of its class."""

    def pruned(self, used: Container[int]) -> Self:
        """Without what it need not define, if only these values are used."""
        return self

    def with_lengths(self, change: Callable[[int], int]) -> Self:
        """When all axes change their sizes, so must a length that a node holds as a number."""
        return self


class StoredEnum(Enum):
    """An enum that can be stored, under the name of its class."""
