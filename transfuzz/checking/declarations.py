"""What a user declares about a function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .domain import Bounds

TRANSFORMATIONS = "jit", "vmap", "scan", "cond", "checkpoint", "jvp", "grad"
SKIPPABLE = *TRANSFORMATIONS, "second-order", "pytrees", "leaks", "points", "accuracy", "sharding"


class Misuse(ValueError):
    """The check was asked for wrongly, which says nothing of the function."""


@dataclass(frozen=True)
class Options:
    state: tuple[str, ...] = ()  # each `ARGUMENT`, or `ARGUMENT=KEY` with its place in the result
    static: tuple[str, ...] = ()  # arguments, or paths into them
    skip: tuple[str, ...] = ()
    surrogate: bool = False
    rtol: float = 0
    budget: float = 0  # seconds
    seed: int = 0
    domain: tuple[str, ...] = ()  # each such as `x > 0`
    ignore: tuple[str, ...] = ()  # parts of the result, such as `result.state`
    recorded: bool = False  # the call was only seen, and nobody has said that the function composes

    @classmethod
    def of(
        cls,
        state: Any = (),
        static: Any = (),
        skip: Any = (),
        domain: Any = (),
        ignore: Any = (),
        **rest: Any,
    ) -> Options:
        """From the looser forms that people write."""
        for name in rest.keys() - cls.__dataclass_fields__.keys():
            raise Misuse(f"there is no option {name!r}; there are {', '.join(cls.__dataclass_fields__)}")
        if isinstance(state, Mapping):
            state = [f"{argument}={key}" for argument, key in state.items()]
        options = cls(
            _words(state), _words(static), _words(skip), domain=_words(domain), ignore=_words(ignore), **rest
        )
        for name in set(options.skip).difference(SKIPPABLE):
            raise Misuse(f"cannot skip {name!r}; choose from {', '.join(SKIPPABLE)}")
        for text in (text for text in options.domain if Bounds.parse(text) is None):
            raise Misuse(f"{text!r} is no domain, such as 'x > 0', '0 < p < 1' or 'a fixed'")
        for name in ("rtol", "budget"):
            if not isinstance(number := getattr(options, name), (int, float)) or not number >= 0:
                raise Misuse(f"{name} must be a number that is not negative, not {number!r}")
        return options

    def over(self, marked: Options) -> Options:
        """These where they are not the defaults, and else those."""
        chosen = {name: value for name, value in vars(self).items() if value != getattr(Options, name)}
        return replace(marked, **chosen)

    @classmethod
    def from_marks(cls, marks: Sequence[Any]) -> Options:
        """Of pytest's, the nearest first."""
        if any(mark.args for mark in marks):
            raise Misuse("the marker takes only keyword arguments")
        return cls.of(**{name: value for mark in reversed(marks) for name, value in mark.kwargs.items()})


def _words(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    return tuple(map(str, given if isinstance(given, (list, tuple, set, frozenset)) else [given]))
