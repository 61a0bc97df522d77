"""Hypothesis strategies that draw programs.

They know the language and what JAX accepts, and nothing of any bug. A program is a tower of
constructs, down which two or three values are threaded: at each level a value becomes an argument, a
carry or a closure, mapped or not, and is otherwise left alone. Arithmetic on the way down would make
everything batched and perturbed, and the mixed cases, where the bugs are, would not come up.
"""

from hypothesis import strategies as st

from transfuzz.program.syntax import Program
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.scope import Scope
from transfuzz.strategies.swarm import draw_swarm
from transfuzz.strategies.towers import CONSTRUCTS, draw_tower

__all__ = ["programs"]


@st.composite
def programs(draw: st.DrawFn) -> Program:
    """Well-typed programs that JAX has to accept."""
    choose = Choices(draw)
    swarm = draw_swarm(choose, len(CONSTRUCTS))
    scope = Scope.top_level(choose, swarm)
    threads = [scope.constant(scope.draw_type()) for _ in range(choose.between(2, 3))]
    results = draw_tower(scope, threads, swarm.height)
    return Program(scope.block(), tuple(results), swarm.x64)
