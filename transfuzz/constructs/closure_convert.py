"""`jax.closure_convert`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transfuzz.constructs.call import StagedCall
from transfuzz.constructs.jit import Jit
from transfuzz.program.known import Known
from transfuzz.program.text.expressions import call, display
from transfuzz.program.text.writer import Writer


@dataclass(frozen=True, kw_only=True)
class ClosureConvert(StagedCall):
    keyword = "closure_convert"

    needs = ("jax.closure_convert",)
    keeps_zeros_symbolic, wider_family, plainer = True, "staging", Jit

    def keeps_varying_types(self, known: Known) -> bool:
        return True

    def stages_in_python_loops(self, flags: Sequence[str]) -> bool:
        return True

    def write_call(self, w: Writer, f: str, arguments: list[Any]) -> str:
        converted, hoisted = w.fresh("converted"), w.fresh("hoisted")
        arguments = [w.named(display(argument)) for argument in arguments]
        w.emit(f"{converted}, {hoisted} = {call('jax.closure_convert', f, *arguments)}")
        return call(converted, *arguments, f"*{hoisted}")
