"""What each part of JAX adds to a program's probabilities."""

from dataclasses import replace

from transfuzz.constructs import CONSTRUCTS
from transfuzz.constructs.effects import CALLBACKS
from transfuzz.constructs.refs import NewRef
from transfuzz.constructs.sharding import REDUCED
from transfuzz.language import Language
from transfuzz.ops.meanings.groups import ARRAY_OPS, FUNCTIONS
from transfuzz.program.boxes import BOXES
from transfuzz.program.mesh import Mesh, MeshAxis
from transfuzz.program.old_names import PCAST
from transfuzz.program.types import WRAPPING
from transfuzz.strategies.choices import Choices
from transfuzz.strategies.registry import ROWS
from transfuzz.strategies.swarm import Swarm

# By number of programs.
SHARES = {
    "core": 70,
    "sharding": 9,
    "shard_map": 7,
    "refs": 4.5,
    "hijax": 2.5,
    "effects": 2.5,
    "staging": 3,
    "catalogue": 3,
    "pallas": 1,
    "pmap": 0.5,
}
_ON_A_MESH, _MAY_BE_ON_A_MESH = ("sharding", "shard_map"), ("refs", "hijax", "staging")
_MIXED = 0.1  # of the programs of those are
_FOREIGN = 0.3  # a factor on the weight of another area's construct


def in_area(area: str, swarm: Swarm, choose: Choices, language: Language) -> Swarm:
    """The core stays by itself. Any other area is nested with the core, and less often with the others."""
    foreign = 0 if area == "core" else _FOREIGN
    beyond = {
        name: 1 if kind.area == area else foreign for name, kind in CONSTRUCTS.items() if kind.area != "core"
    }
    swarm = replace(swarm, favour={**swarm.favour, **beyond})
    is_mixed = area in _MAY_BE_ON_A_MESH and choose.chance(_MIXED) and any(map(language.has, _ON_A_MESH))
    if area in _ON_A_MESH or is_mixed:
        swarm = _on_a_mesh(area, swarm, choose, language)
    swarm, needs_construct = _with_own_choices(area, swarm, choose, language)
    own = {
        name: ROWS[name].weight
        for name, kind in CONSTRUCTS.items()
        if kind.area == area and kind.opens_area and language.has(name)
    }
    return _around(choose.weighted(own), swarm, choose) if own and needs_construct else swarm


def _with_own_choices(area: str, swarm: Swarm, choose: Choices, language: Language) -> tuple[Swarm, bool]:
    """And whether it is to hold one of the area's constructs, which a type or a callback does not need."""
    if area == "refs":
        return replace(
            swarm, sizes=choose.weighted({(2,): 1, (2, 3): 2}), favour={**swarm.favour, "vmap": 2}
        ), True
    if area == "hijax" and language.has_feature(BOXES) and choose.chance(0.6):
        return replace(swarm, boxed=0.7), choose.chance(0.3)
    if area == "effects":
        count = choose.weighted({1: 4, 2: 1})
        callbacks = [(choose.one_of([*CALLBACKS]), choose.chance(0.7)) for _ in range(count)]
        return replace(swarm, callbacks=callbacks), choose.chance(0.4)
    return swarm, True


def _around(keyword: str, swarm: Swarm, choose: Choices) -> Swarm:
    """A construct that transforms nothing comes on top of the others. A ref is made outside its uses."""
    kind = CONSTRUCTS[keyword]
    height = swarm.height + (kind.area in ("refs", "hijax") and swarm.lean)
    at = height if kind is NewRef and choose.chance(0.5) else choose.between(1, height)
    return replace(swarm, height=height, due=[(keyword, at)])


def can_reduce(area: str, language: Language) -> bool:
    return language.has_feature(REDUCED) and (area == "sharding" or PCAST in language.features)


def _on_a_mesh(area: str, swarm: Swarm, choose: Choices, language: Language) -> Swarm:
    mesh = draw_mesh(choose, language, explicit=0.9 if area == "sharding" else 0.5)
    size = max(2, *mesh.sizes.values())
    may_reduce = can_reduce(area, language)
    steps = swarm.steps or (0 if swarm.lean else choose.weighted({0: 3, 1: 2, 2: 1}))
    return replace(
        swarm,
        mesh=mesh,
        homes={name: choose.weighted({0: 3, 1: 3, 2: 0.5}) for name in mesh.sizes},
        reduced=tuple(mesh.sizes)[:1] if may_reduce and choose.chance(0.3) else (),
        resharded=choose.one_of([0.0, 0.1, 0.3]),
        sizes=choose.weighted({(size,): 5, (size, 4): 2, (size, size, 3): 2}),
        scalars=0.12,
        shapes=[tuple(n + n % 2 * (n > 1) for n in shape) for shape in swarm.shapes],
        dtypes={dtype: weight for dtype, weight in swarm.dtypes.items() if dtype not in WRAPPING},
        ops=swarm.ops or [choose.one_of([*ARRAY_OPS, *FUNCTIONS]) for _ in range(steps)],
        steps=steps,
    )


def draw_mesh(choose: Choices, language: Language, explicit: float) -> Mesh:
    """With fewer than four devices, as on one GPU, its axes are shorter, down to 1."""
    shapes: dict[tuple[int, ...], float] = {(1,): 1, (1, 1): 1}
    if language.has_feature("2 devices"):
        shapes = {(2,): 5, (2, 1): 0.3}
    if language.has_feature("4 devices"):
        shapes |= {(2, 2): 4, (4,): 1}
    shape, may_set = choose.weighted(shapes), language.has("sharding")
    is_explicit = may_set and choose.chance(explicit)
    auto = choose.between(0, 1) if len(shape) > 1 and choose.chance(0.15) else None
    axes = tuple(MeshAxis("xy"[i], size, is_explicit and i != auto) for i, size in enumerate(shape))
    return Mesh(axes, is_set=is_explicit or (may_set and choose.chance(0.6)), checked=is_explicit)
