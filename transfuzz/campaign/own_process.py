"""Runs programs in this very process, for `transfuzz.check`, whose function no other process can import."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec

from transfuzz.campaign import around_function
from transfuzz.checking import call_types, plain_calls
from transfuzz.checking.declarations import Misuse, Options
from transfuzz.checking.plan import PROGRAMS
from transfuzz.checking.results import NOT_APPLICABLE, Result
from transfuzz.execution.outcomes import Outcome, Raised, from_reply
from transfuzz.execution.runner import Runner
from transfuzz.execution.target import Identity, Target
from transfuzz.language import all_features
from transfuzz.ops.callee import Callee
from transfuzz.program.executions import Execution, with_imports
from transfuzz.program.render import Source
from transfuzz.worker import features, serve

_NAME = "fn"
_PREAMBLE = "# fn is your function, and fn_example its example arguments"


class InProcess(Runner):
    """Nothing here limits time or memory."""

    def __init__(self, names: dict[str, Any]) -> None:
        identity = Identity(**serve.identify(), features=frozenset(filter(features.has, all_features())))
        super().__init__(Target(device=identity.device), timeout=0)
        self.identity, self._names = identity, names

    def identify(self) -> Identity:
        assert self.identity
        return self.identity

    def run(self, source: Source, execution: Execution, *, interpreted: bool = False, **_: Any) -> Outcome:
        outcome = from_reply(serve.run_program(with_imports(execution.of(source)), self._names))
        return self._weighed(outcome, source, self.identify().jax) if isinstance(outcome, Raised) else outcome

    def _ask_plainly(self, source: Source, question: dict[str, Any]) -> dict[str, Any]:
        return plain_calls.answer(question, self._names)


@contextmanager
def calling(
    fn: Callable[..., Any], examples: Sequence[Any], options: Options
) -> Iterator[tuple[Runner, Callee]]:
    """Raises `Misuse` if no program can call it."""
    facts = call_types.describe(fn, examples, options)
    try:
        runner = InProcess({_NAME: fn, f"{_NAME}_example": tuple(examples)})
        yield runner, msgspec.convert({**facts, "name": _NAME, "preamble": _PREAMBLE}, Callee)
    finally:
        plain_calls.forget()


def results(fn: Callable[..., Any], examples: Sequence[Any], options: Options) -> Iterator[Result]:
    try:
        with calling(fn, examples, options) as (runner, callee):
            yield from around_function.results(runner, callee, options)
    except Misuse as error:
        yield Result(NOT_APPLICABLE, str(error), PROGRAMS)
