"""What the oracle runs, and what triage needs to know of it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Self

from transfuzz.execution.outcomes import Outcome
from transfuzz.execution.runner import Runner
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.executions import AS_WRITTEN, Execution
from transfuzz.program.render import Source
from transfuzz.reference.compare import Expected

Tower = tuple[str, ...]  # the keywords of nested transformations and constructs, outermost first


class Test(ABC):
    """A generated program, a call in a context, or a script. Each is frozen data, which `codec` can store."""

    __test__ = False  # for pytest
    is_one_call = False  # of one function, so no other can be at fault
    against_base = False  # what the base gives is expected of it

    @property
    @abstractmethod
    def source(self) -> Source: ...

    @abstractmethod
    def expected(self, runner: Runner | None) -> Expected | Inconclusive:
        """What `is_measured` takes a `runner`."""

    def run(self, runner: Runner, execution: Execution = AS_WRITTEN) -> Outcome:
        return runner.run(self.source, execution)

    def has_converged(self, expected: Expected, runner: Runner) -> bool:
        """Whether a closer look at `expected`, which is too slow for every test, leaves it as it is."""
        return True

    @property
    def executions(self) -> list[Execution]:
        """Those that have something to say of it. Its structure decides, and never an outcome."""
        return [AS_WRITTEN]

    @property
    def is_valid(self) -> bool:
        """One that an earlier release stored may not be."""
        return True

    # What findings are told apart and matched by.

    @property
    def towers(self) -> Sequence[Tower]:
        return ()

    @property
    def nesting(self) -> str:
        """Such as `grad > vmap > scan`."""
        return ", ".join(" > ".join(tower) for tower in self.towers) or "no transformation"

    @property
    @abstractmethod
    def ops(self) -> tuple[str, ...]:
        """Those that it has for their own sake, once it is shrunk."""

    @property
    def traits(self) -> frozenset[str]:
        return frozenset(self.ops)

    @property
    def flags(self) -> tuple[str, ...]:
        return ()

    @property
    def point(self) -> str | None:
        """The special number that it is about, such as `x=-100.37`."""
        return None

    @property
    def calls_users_function(self) -> bool:
        return False

    @property
    def fingerprint(self) -> int:
        return int.from_bytes(hashlib.sha256(repr(self).encode()).digest()[:8])

    # Its relatives.

    @property
    def size(self) -> tuple[int, ...]:
        """What "smaller" means. It starts with the number of constructs."""
        return sum(map(len, self.towers)), 0, 0, 0, 0, len(self.source.text)

    def shrink(self, fails: Callable[[Self], bool]) -> Iterator[Self]:
        """Ever smaller tests for which `fails` holds."""
        return iter(())

    def staged(self) -> Self | None:
        """All of it under one `jit`, if it can be traced and interpreted in that way."""
        return None

    def without_flags(self) -> Self:
        return self

    def rewritten(self, name: str) -> Self:
        """By one of `REWRITES`. It is the same if that has no bearing on it."""
        return self

    def without_ops(self, names: frozenset[str]) -> Self | None:
        """With those taken out, and all types as they were. None if nothing would be left."""
        return None

    def variations(self, failing: Execution) -> Iterator[tuple[str, Self, Execution | None]]:
        """The single changes that a reporter would try. One without an execution is not applicable."""
        return iter(())
