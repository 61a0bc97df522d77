"""A generated program, which the model judges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from transfuzz import anatomy
from transfuzz.anatomy.traits import traits
from transfuzz.constructs.jit import under_jit
from transfuzz.execution.runner import Runner
from transfuzz.ops.invoke import calls_users_function
from transfuzz.oracle.expected import expect, has_converged
from transfuzz.oracle.references import executions
from transfuzz.oracle.testcase import Test, Tower
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program import walk
from transfuzz.program.construct import CONSTRUCTS, Construct
from transfuzz.program.executions import Execution
from transfuzz.program.render import Source, render
from transfuzz.program.syntax import Program
from transfuzz.program.typecheck import is_valid, typecheck
from transfuzz.reference.compare import Expected
from transfuzz.shrinking.rewrites import rewritten
from transfuzz.shrinking.shrink import shrink, size, without_ops


@dataclass(frozen=True)
class ProgramTest(Test):
    program: Program

    @property
    def source(self) -> Source:
        return render(self.program)

    def expected(self, runner: Runner | None) -> Expected | Inconclusive:
        return expect(self.source, runner)

    def has_converged(self, expected: Expected, runner: Runner) -> bool:
        return has_converged(self.source, expected, runner)

    @property
    def executions(self) -> list[Execution]:
        return executions(self.program)

    @property
    def is_valid(self) -> bool:
        return is_valid(self.program)

    @property
    def towers(self) -> Sequence[Tower]:
        return anatomy.towers(self.program)

    @property
    def ops(self) -> tuple[str, ...]:
        return anatomy.telling_ops(self.program)

    @property
    def traits(self) -> frozenset[str]:
        return traits(self.program)

    @property
    def flags(self) -> tuple[str, ...]:
        return self.program.flags

    @property
    def calls_users_function(self) -> bool:
        return calls_users_function(self.program)

    @property
    def fingerprint(self) -> int:
        return anatomy.fingerprint(self.program)

    @property
    def size(self) -> tuple[int, ...]:
        return size(self.program)

    def shrink(self, fails: Callable[["ProgramTest"], bool]) -> Iterator["ProgramTest"]:
        return map(ProgramTest, shrink(self.program, lambda program: fails(ProgramTest(program))))

    def staged(self) -> "ProgramTest | None":
        """Its results are in the order of this one's leaves."""
        program = under_jit(replace(self.program, results=self.source.results))
        return ProgramTest(program) if program else None

    def without_flags(self) -> "ProgramTest":
        return ProgramTest(replace(self.program, flags=()))

    def rewritten(self, name: str) -> "ProgramTest":
        return ProgramTest(rewritten(self.program, name))

    def without_ops(self, names: frozenset[str]) -> "ProgramTest":
        return ProgramTest(without_ops(self.program, names))

    def variations(self, failing: Execution) -> Iterator[tuple[str, "ProgramTest", Execution | None]]:
        program = self.program
        yield from (
            (execution.name, self, execution) for execution in self.executions if execution != failing
        )
        nodes, values = list(walk.find(Construct, program)), typecheck(program).values
        for keyword, kind in CONSTRUCTS.items():
            own = [node for node in nodes if node.keyword == keyword]
            if own and kind.without and keyword not in failing.replaced:
                is_possible = all(node.can_be_replaced(program, values) for node in own)
                yield kind.without, self, replace(failing, also_replaced=(keyword,)) if is_possible else None
        for flag in program.flags:
            yield f"without {flag}", self.without_flags(), failing
        if not self.source.preamble:  # a function that has no model keeps the precision of its example
            other = ProgramTest(replace(program, x64=not program.x64))
            yield "in float32" if program.x64 else "in float64", other, failing
