"""What the oracle can say of a program."""

from dataclasses import dataclass, field
from enum import StrEnum

from transfuzz.program.executions import Execution
from transfuzz.program.gate import AT_THE_GATE
from transfuzz.refusals import BY_DESIGN, KNOWN_GAP


class Kind(StrEnum):
    EXCEPTION = "exception"
    CRASH = "crash"
    HANG = "hang"
    OUT_OF_MEMORY = "out-of-memory"
    WRONG_TREE = "wrong-tree"
    WRONG_SHAPE = "wrong-shape"
    WRONG_DTYPE = "wrong-dtype"
    WRONG_VALUE = "wrong-value"
    NOT_FINITE = "not-finite"  # of one op, where the true value is finite
    INACCURATE = "inaccurate"  # of one op, whose formula is right in float64
    WRONG_TYPE = "wrong-type"  # a Python or NumPy value, where JAX returns its own arrays
    WRONG_SHARDING = "wrong-sharding"
    WRONG_EFFECTS = "wrong-effects"  # callbacks ran too often, too seldom, out of order or on other values
    MISSING_RULE = "missing-rule"  # JAX says itself that it lacks what the transformation takes

    @property
    def is_of_a_number(self) -> bool:
        return self in (Kind.WRONG_VALUE, Kind.NOT_FINITE, Kind.INACCURATE)

    @property
    def is_of_a_result(self) -> bool:
        """So that it is silent."""
        return self.is_of_a_number or self.startswith("wrong")


@dataclass(frozen=True)
class Passed:
    not_applicable: tuple[str, ...] = ()  # references that had nothing to say
    shortened: bool = False  # `--fast` spared it the references


@dataclass(frozen=True)
class Inconclusive:
    reason: str


REFUSALS = Inconclusive(BY_DESIGN), Inconclusive(KNOWN_GAP)
ONLY_TRACED = Inconclusive("only traced")
REFUSED_PLAINLY = Inconclusive(AT_THE_GATE)


@dataclass(frozen=True)
class Failure:
    kind: Kind
    execution: Execution
    signature: str  # what stays the same as the program shrinks
    detail: str
    path: str = ""  # of the leaf that is wrong
    index: int = 0  # of its worst element, flattened
    assertions: str = field(default="", compare=False)  # for its repro, if the model alone cannot give them
    excuse: str = field(default="", compare=False)  # why it is no failure, unless a base passes

    @property
    def bucket(self) -> tuple[str, str]:
        return self.signature, self.execution.name

    @property
    def numbers(self) -> str:
        """Such as `result holds 0.39, expected 0.62`. Empty unless it returned a result."""
        return self.detail.partition(" within ")[0] if self.kind.is_of_a_result else ""

    @property
    def is_specific(self) -> bool:
        """Whether its signature points to a cause. One wrong value, crash or hang looks like any other."""
        return self.kind in (Kind.EXCEPTION, Kind.MISSING_RULE)


Verdict = Passed | Inconclusive | Failure
