"""How each construct is drawn, and how often."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from transfuzz.program.construct import Construct
from transfuzz.program.names import Use
from transfuzz.program.traces import Nest, Value
from transfuzz.strategies.scope import DrawBody, Scope

# Takes the construct's class, the scope and the threads. Gives the values that come out.
Draw = Callable[[Any, Scope, list[Use], DrawBody], list[Use]]
D = TypeVar("D", bound=Draw)


@dataclass(frozen=True, eq=False)
class Drawer:
    """A construct, its weight where nothing differentiates and where something does, and where it may go.

    The weights follow from the language: a rule runs only under a derivative, and one derivative is
    enough to make the most of what it encloses. What JAX builds from another construct is rarer than that
    one, and so is what is slow to compile.
    """

    kind: type[Construct]
    draw: Draw
    weight: float
    weight_under_derivative: float
    cost: float = 2  # about how many times the Python loops run its body
    order: int = 0  # how many derivatives it takes
    fits: Callable[[Nest, Sequence[Value]], bool] = lambda nest, threads: True


ROWS: dict[str, Drawer] = {}


def draws(kind: type[Construct], weight: float, under_derivative: float, **rest: Any) -> Callable[[D], D]:
    """Makes a function the strategy of a construct."""

    def register(draw: D) -> D:
        ROWS[kind.keyword] = Drawer(kind, draw, weight, under_derivative, **rest)
        return draw

    return register
