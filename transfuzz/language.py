"""The part of the language that one campaign draws from.

What some releases of JAX lack is a feature: a dotted name, such a name with a parameter in brackets, a flag
with a value that is not its default, a number of devices, or `not` and one of those. A worker looks each up,
so nothing here knows a version number.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property

from transfuzz.constructs import CONSTRUCTS
from transfuzz.constructs.sharding import REDUCED
from transfuzz.ops.callee import Callee
from transfuzz.ops.meanings.groups import BASIC, OPS
from transfuzz.ops.table import CATALOGUE
from transfuzz.program.flags import all_flags
from transfuzz.program.old_names import (
    COMPANIONS,
    HI_PRIMITIVE,
    NEW_REF,
    OLD_NAMES,
    RESHARD,
    SET_MESH,
    SHARD_MAP,
    lacking,
)

# The parts of JAX, with what each needs. Every construct is in one.
AREAS = {
    "core": (),
    "sharding": (SET_MESH, RESHARD),
    "shard_map": (SHARD_MAP,),
    "pmap": (),
    "refs": (NEW_REF,),
    "hijax": (HI_PRIMITIVE,),
    "effects": ("jax.effects_barrier", "jax.debug.callback"),
    "staging": (),
    "pallas": CONSTRUCTS["pallas_call"].needs,
    "catalogue": ("jax.random.key",),
    "compiler": ("jax.Array",),
}
DEVICES = "2 devices", "4 devices"


def all_features() -> frozenset[str]:
    of_constructs = (feature for kind in CONSTRUCTS.values() for feature in kind.needs + kind.may_use)
    others = *all_flags(), *OLD_NAMES, *OLD_NAMES.values(), *DEVICES, REDUCED
    return frozenset({*of_constructs, *others}).union(
        *AREAS.values(), *COMPANIONS.values(), *(op.needs for op in OPS.values())
    )


def all_names() -> set[str]:
    """What `--only` and `--without` take, beside the catalogue's names. The basic ops are always drawn."""
    return {*AREAS, *CONSTRUCTS, *OPS} - {op.name for op in BASIC}


@dataclass(frozen=True)
class Language:
    features: frozenset[str] = field(default_factory=all_features)  # of the JAX under test
    only: frozenset[str] = frozenset()  # each program holds one of these, if there are any
    without: frozenset[str] = frozenset()
    callees: tuple[Callee, ...] = ()  # ops that have no model; each program calls one, if there are any

    @cached_property
    def old(self) -> tuple[str, ...]:
        return lacking(self.features)

    def spelt(self, text: str) -> str:
        """With the names that this JAX has."""
        for name in self.old:
            text = re.sub(rf"{re.escape(name)}\b", OLD_NAMES[name], text)
        return text

    def has_feature(self, feature: str) -> bool:
        """Under any name."""
        return feature in self.features or feature in self.old

    def has(self, name: str) -> bool:
        """Whether this area, construct or op may be drawn."""
        if name in CATALOGUE and not self.has("catalogue"):
            return False
        if name in CONSTRUCTS and CONSTRUCTS[name].area in self.without:
            return False
        needs = CONSTRUCTS[name].needs if name in CONSTRUCTS else OPS[name].needs if name in OPS else ()
        return name not in self.without and all(map(self.has_feature, [*needs, *AREAS.get(name, ())]))


EVERYTHING = Language()
