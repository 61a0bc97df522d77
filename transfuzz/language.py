"""The part of the language that one campaign draws from.

What some releases of JAX lack is a feature: a dotted name, such a name with a parameter in brackets, a flag
with a value that is not its default, or a number of devices. A worker looks each up, so nothing here knows a
version number.
"""

from dataclasses import dataclass, field

from transfuzz.constructs import CONSTRUCTS
from transfuzz.ops.table import BASIC, OPS
from transfuzz.program.flags import all_flags
from transfuzz.program.opaque import Callee


def all_features() -> frozenset[str]:
    of_constructs = (feature for kind in CONSTRUCTS.values() for feature in kind.needs + kind.may_use)
    return frozenset({*of_constructs, *all_flags()}).union(*(op.needs for op in OPS.values()))


def all_names() -> set[str]:
    """What `--only` and `--without` take. No program can do without the basic ops."""
    return {*CONSTRUCTS, *OPS} - {op.name for op in BASIC}


@dataclass(frozen=True)
class Language:
    features: frozenset[str] = field(default_factory=all_features)  # of the JAX under test
    only: frozenset[str] = frozenset()  # each program holds one of these, if there are any
    without: frozenset[str] = frozenset()
    callees: tuple[Callee, ...] = ()  # ops that have no model; each program calls one, if there are any

    def has(self, name: str) -> bool:
        """Whether this construct or op may be drawn."""
        needs = CONSTRUCTS[name].needs if name in CONSTRUCTS else OPS[name].needs if name in OPS else ()
        return name not in self.without and self.features.issuperset(needs)


EVERYTHING = Language()
