"""Hypothesis strategies that draw programs.

They know the language and what JAX accepts, and nothing of any bug. A program is a tower of
constructs, down which two or three values are threaded: at each level a value becomes an argument, a
carry or a closure, mapped or not, and is otherwise left alone. Arithmetic on the way down would make
everything batched and perturbed, and the mixed cases, where the bugs are, would not come up.
"""

from dataclasses import replace

from hypothesis import assume
from hypothesis import strategies as st

from transfuzz import anatomy
from transfuzz.language import EVERYTHING, Language
from transfuzz.ops.convert import kept_whole
from transfuzz.oracle.expected import expect
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.flags import SELF_CHECKS, all_flags
from transfuzz.program.names import Use
from transfuzz.program.render import render
from transfuzz.program.syntax import Program
from transfuzz.program.typecheck import is_valid
from transfuzz.program.types import HALVES, INT, DType, Fill, Type
from transfuzz.reference.compare import Expected
from transfuzz.strategies.arithmetic import without_keys
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.graphs import draw_compiled
from transfuzz.strategies.kinds import draw_swarm
from transfuzz.strategies.placing import placed_anew, summed
from transfuzz.strategies.scope import Scope
from transfuzz.strategies.towers import draw_tower

__all__ = ["programs"]

_ELEMENTS_PER_COST = 500
_FLAGGED = 0.25  # of the towers


@st.composite
def programs(draw: st.DrawFn, language: Language = EVERYTHING) -> Program:
    """Well-typed programs that JAX has to accept."""
    return draw_with(Choices(draw), language)


def draw_with(choose: Choices, language: Language) -> Program:
    swarm = draw_swarm(choose, language)
    scope = Scope.top_level(choose, swarm, language)
    threads = _draw_threads(scope)
    scope.cost = max(1, scope[threads[0]].type.size / _ELEMENTS_PER_COST)
    if swarm.mesh:
        threads = [placed_anew(scope, x, "device_put") if choose.chance(0.8) else x for x in threads]
    results = scope.attempt(lambda: _draw_results(scope, threads))
    assume(results)
    program = Program(scope.block(), tuple(results or ()), swarm.x64, mesh=swarm.mesh, old=language.old)
    program = kept_whole(replace(program, exact=swarm.exact))
    assume(is_valid(program))
    if not swarm.shapes and choose.chance(_FLAGGED):
        program = _with_flag(choose, language, program)
    assume(
        not language.only
        or not language.only.isdisjoint(anatomy.vocabulary(program) | anatomy.areas(program))
    )
    if swarm.callee:
        assume(swarm.callee.name in anatomy.vocabulary(program))
    elif swarm.ops or swarm.mesh or not HALVES.isdisjoint(swarm.dtypes):
        # Only the numbers tell whether they hit a pole or a tie, or leave a half any digits.
        assume(isinstance(expect(render(program)), Expected))
    return program


def _draw_threads(scope: Scope) -> list[Use]:
    choose, swarm = scope.choose, scope.swarm
    if not swarm.shapes:
        return [scope.constant(scope.draw_type()) for _ in range(2 if swarm.lean else choose.between(2, 3))]
    dtype = choose.weighted(swarm.dtypes)
    if swarm.exact:
        return [
            scope.constant(Type(dtype, shape), Fill.WIDE if dtype in INT else None) for shape in swarm.shapes
        ]
    threads = [scope.constant(Type(dtype, shape)) for shape in swarm.shapes]
    if any(INT in op.takes[1:] for op in swarm.ops):
        threads += [scope.constant(Type(DType.INT, choose.one_of([(), (3,)])), Fill.WIDE) for _ in range(2)]
    return threads


def _draw_results(scope: Scope, threads: list[Use]) -> list[Use]:
    if scope.swarm.exact:
        return draw_compiled(scope, threads)
    return [summed(scope, x) for x in without_keys(scope, draw_tower(scope, threads, scope.swarm.height))]


def _with_flag(choose: Choices, language: Language, program: Program) -> Program:
    bearing = {*SELF_CHECKS}.union(*(node.flags for node in walk.find(Construct, program)))
    flags = [flag for flag in all_flags() if flag in bearing and flag in language.features]
    if not flags:
        return program
    flagged = replace(program, flags=(choose.one_of(flags),))
    return flagged if is_valid(flagged) else program
