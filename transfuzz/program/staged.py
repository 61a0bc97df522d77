"""A program as one computation, which can be looked at without running any of it."""

from dataclasses import replace

from transfuzz.program import walk
from transfuzz.program.check import is_valid
from transfuzz.program.syntax import Block, Constant, Def, Jit, Output, Program, Result, Use


def under_jit(program: Program) -> Program | None:
    """The same values from one `jit`. None if JAX need not accept that.

    The constants stay outside, since it matters where one is born.
    """
    constants = tuple(node for node in program.body.statements if isinstance(node, Constant))
    rest = tuple(node for node in program.body.statements if not isinstance(node, Constant))
    unused = max(name.id for name in walk.find(Def, program)) + 1
    outputs = tuple(Output(Def(i), Result(result.id)) for i, result in enumerate(program.results, unused))
    jit = Jit(args=(), body=Block(rest), outputs=outputs)
    staged = replace(
        program, body=Block((*constants, jit)), results=tuple(Use(out.name.id) for out in outputs)
    )
    return staged if is_valid(staged) else None
