"""Each program's own probabilities.

With one fixed set, every program has a little of everything, and none has enough of any two things to
make them meet. See Groce et al., "Swarm Testing" (ISSTA 2012).
"""

from dataclasses import dataclass

from transfuzz.strategies.choices import Choices


@dataclass(frozen=True)
class Swarm:
    height: int  # of the tower
    x64: bool
    sizes: tuple[int, ...]  # of axes; few and small, so that shapes agree and executables are reused
    favour: tuple[float, ...]  # a factor on the weight of each construct, in the order of their table
    closure: float  # that a value is closed over rather than passed
    packed: float  # that several values travel in a pytree
    host: float  # that a constant is a NumPy array or a Python scalar
    complex: float  # that a new value is complex
    marked: float  # that a custom rule is scaled
    arithmetic: float  # that a level computes something besides calling the next
    plumbing: float  # that a level forwards an input or repeats an output
    wide: float  # that a level holds a second construct


def draw_swarm(choose: Choices, constructs: int) -> Swarm:
    return Swarm(
        height=choose.weighted({2: 1, 3: 4, 4: 6, 5: 4, 6: 1}),
        x64=choose.chance(0.2),
        sizes=choose.weighted({(2,): 5, (2, 3): 4, (1, 2): 1}),
        favour=tuple(choose.weighted({1.0: 5, 0.05: 2}) for _ in range(constructs)),
        closure=choose.one_of([0.15, 0.4, 0.7]),
        packed=choose.one_of([0.0, 0.15, 0.5]),
        host=choose.one_of([0.0, 0.15, 0.5]),
        complex=choose.weighted({0.0: 5, 0.4: 1}),
        marked=choose.one_of([0.0, 0.4, 0.8]),
        arithmetic=choose.one_of([0.0, 0.1, 0.3]),
        plumbing=choose.one_of([0.0, 0.1, 0.3]),
        wide=choose.weighted({0.0: 4, 0.25: 1}),
    )
