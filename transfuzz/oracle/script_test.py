"""A script that passes if it ends without an error, such as a regression file."""

from dataclasses import dataclass, replace

from transfuzz.execution.outcomes import Outcome, Raised
from transfuzz.execution.runner import Runner
from transfuzz.oracle.testcase import Test
from transfuzz.program.executions import AS_WRITTEN, Execution
from transfuzz.program.render import Source
from transfuzz.reference.compare import Expected


@dataclass(frozen=True)
class ScriptTest(Test):
    name: str
    text: str

    @property
    def source(self) -> Source:
        return Source(self.text, False, {}, is_whole=True)

    def expected(self, runner: Runner | None) -> Expected:
        return Expected(None, {})

    def run(self, runner: Runner, execution: Execution = AS_WRITTEN) -> Outcome:
        """Its name stands for the frame, so that two scripts never make one finding."""
        outcome = runner.run_script(self.text)
        return replace(outcome, frame=self.name) if isinstance(outcome, Raised) else outcome

    @property
    def ops(self) -> tuple[str, ...]:
        return (self.name,)
