"""How a program names its values, and passes them in and out of constructs.

Every value has an id, unique in its program. A `Def` binds an id and a `Use` reads it; a closure is
simply a `Use` of an id that was bound further out. Whatever belongs to one argument or one output of a
construct stands in one record, so dropping a record never leaves two lists out of step.
"""

from dataclasses import dataclass

from transfuzz.program.nodes import Node, StoredEnum


@dataclass(frozen=True)
class Def(Node):
    """Binds a value for the rest of the block."""

    id: int


@dataclass(frozen=True)
class Param(Def):
    """Binds a value inside a construct's function."""


@dataclass(frozen=True)
class RefParam(Param):
    """Binds a ref that is passed."""


@dataclass(frozen=True)
class Use(Node):
    """Reads a value where the statement stands."""

    id: int


@dataclass(frozen=True)
class Result(Use):
    """Reads a value inside a construct's function, which returns it."""


class Packing(StoredEnum):
    """The pytree in which several values travel."""

    PLAIN = "plain"  # separate arguments; one bare result, or a tuple of several
    TUPLE = "tuple"
    DICT = "dict"
    NESTED = "nested"  # a tuple that holds a dict
    LIST = "list"  # with a None in front
    PARTIAL = "partial"  # as `PLAIN`, with each value in an instance of a registered class


class Record(Node):
    """All that belongs to one argument or one output."""

    def falls_with(self, name: int) -> bool:
        """Whether it has to go if that value does."""
        return any(isinstance(part, Def) and part.id == name for part in vars(self).values())


@dataclass(frozen=True)
class Arg(Record):
    param: Param
    value: Use


@dataclass(frozen=True)
class Output(Record):
    name: Def
    value: Result


@dataclass(frozen=True)
class State(Arg):
    """A carry of a loop, or a state of a solver. `update` is its next value, or its time derivative."""

    update: Result
    name: Def
