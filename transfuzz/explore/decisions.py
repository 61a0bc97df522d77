"""A guessed call in its context, as a few independent decisions. A mutant makes some of them anew."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum, auto
from functools import cached_property
from random import Random

import numpy as np
from msgspec import structs

from transfuzz.calls.call import Operand
from transfuzz.calls.context import INNER, Context, Layer
from transfuzz.explore import forms, layers
from transfuzz.explore.subjects import with_steps
from transfuzz.language import Language
from transfuzz.ops.rows import Row, Takes
from transfuzz.ops.variants import KEY, WEAK, Depth, Drawn, Variant
from transfuzz.oracle.call_test import CallTest
from transfuzz.oracle.scene import AUTO, EXPLICIT, UNSET, Scene
from transfuzz.program.boxes import BOXES

DEEPEST = 3

_DTYPES = [
    *[(name,) for name in ("bfloat16", "float16", "complex64", "int32", "bool")] * 2,
    *[(name,) for name in ("float64", "uint8", "int8", "uint32", "float8_e4m3fn", KEY)],
    *[("bfloat16", WEAK), ("int32", "float32"), ("float32", "complex64"), ("float32", "bfloat16")],
]
_SIZES = 0, 1, 1, 4, 4, 4, 300  # bfloat16 counts up to 256
_NUMBERS = "30 * {}", "-30 * {}", "1e-6 * {}", "0 * {}", "np.round({})", "np.sign({})"
_LENGTHS = 2, 2, 2, 4, 4, 5, 3, 1, 0  # of a mapped axis
# What another call differs in, which comes first and must leave nothing behind in a cache.
_EARLIER = "{}.astype('float16')", "{}[None]", "{} + 1", "np.asarray({})", "jnp.zeros_like({})"


# How often a mutant makes each decision anew.
_ANEW = {"layers": 12, "specs": 5, "steps": 4, "options": 3, "dtypes": 3, "form": 3, "mesh": 2, "sizes": 2}
_ANEW |= {"origins": 1, "numbers": 2, "earlier": 1, "flag": 1, "row": 2, "stage": 2}
_SEEDS = {"steps", "dtypes", "form", "sizes", "origins", "numbers", "earlier"}  # which are mostly 0


class Stage(IntEnum):
    """How far it is taken."""

    TRACED = 0
    LOWERED = auto()
    RUN = auto()


@dataclass(frozen=True)
class Decisions:
    """Each number is a seed, and 0 gives the plainest."""

    row: Row
    options: int = 0
    layers: tuple[tuple[str, int], ...] = ()  # the kind and the seed of each, outermost first
    steps: int = 0  # other ops, before and after the call
    mesh: str = ""
    specs: int = 0
    dtypes: int = 0
    sizes: int = 0
    form: int = 0
    origins: int = 0
    numbers: int = 0
    earlier: int = 0
    flag: str = ""
    stage: Stage = Stage.TRACED

    def plainer(self) -> Iterator["Decisions"]:
        for field in fields(self)[2:-1]:
            if getattr(self, field.name) != field.default:
                yield replace(self, **{field.name: field.default})  # type: ignore[arg-type]
        for i, (kind, seed) in enumerate(self.layers):
            yield replace(self, layers=self.layers[:i] + self.layers[i + 1 :])
            if seed:
                yield replace(self, layers=(*self.layers[:i], (kind, 0), *self.layers[i + 1 :]))

    def under_jit(self) -> "Decisions":
        return replace(self, layers=(("jit", 0), *self.layers))


@dataclass(frozen=True)
class Space:
    """All the decisions that a campaign can make."""

    language: Language
    flags: Sequence[str]  # each with its value
    parameters: forms.Parameters

    def fresh(self, row: Row, random: Random) -> Decisions:
        def seed(chance: float) -> int:
            return random.getrandbits(30) if random.random() < chance else 0

        depth = random.choices(range(DEEPEST + 1), [1.5, 4, 3.5, 1])[0]
        return Decisions(
            row,
            options=seed(1),
            layers=tuple(self._layer(random) for _ in range(depth)),
            steps=seed(0.3),
            mesh=random.choice(self._meshes),
            specs=seed(0.9),
            dtypes=seed(0.3),
            sizes=seed(0.2),
            form=seed(0.35),
            origins=seed(0.2),
            numbers=seed(0.25),
            earlier=seed(0.06),
            flag=random.choice(self.flags) if self.flags and random.random() < 0.12 else "",
            stage=random.choices(list(Stage), [90, 9, 1])[0],
        )

    def mutant(self, parent: Decisions, fresh: Decisions, random: Random) -> Decisions:
        """It takes a few decisions from a `fresh` one."""
        count = random.choices(range(1, 6), [5, 4, 2, 1, 1])[0]
        changes = {
            name: getattr(fresh, name) for name in random.choices([*_ANEW], [*_ANEW.values()], k=count)
        }
        for name in changes.keys() & _SEEDS:
            changes[name] = changes[name] or (0 if getattr(parent, name) else random.getrandbits(30))
        if "layers" in changes:
            changes["layers"] = self._changed(parent.layers, random)
        return replace(parent, **changes)

    def test(self, decisions: Decisions) -> CallTest:
        row, kinds = with_steps(decisions.row, decisions.steps), [kind for kind, _ in decisions.layers]
        usual = ("float32",) if Takes.FLOAT in row.takes else ("int32",)
        dtypes = Random(decisions.dtypes).choice(_DTYPES) if decisions.dtypes else usual
        drawn = Drawn(Variant(row, decisions.options % 3, dtypes, Depth.SINGLES), decisions.options)
        if not drawn.shapes:  # its only operand has become a number in its text
            return self.test(replace(decisions, dtypes=0))
        call, names = drawn.call, list(drawn.shapes)
        expression = call.expression
        if decisions.form:
            expression = forms.varied(expression, row.name, names, self.parameters, Random(decisions.form))
        needs_mesh = not {*kinds}.isdisjoint(layers.ON_A_MESH) or re.search(r"\bP\(", expression)
        mesh = decisions.mesh or (self._meshes[-1] if needs_mesh else "")
        operands = _Operands(drawn, decisions, mesh, self._holders)
        seeded = zip(operands.layers, decisions.layers, strict=True)
        context = Context(tuple(self._in_form(layer, seed, decisions.form) for layer, (_, seed) in seeded))
        spelt, passed = self.language.spelt(expression), tuple(map(operands.of, names))
        call = structs.replace(call, expression=spelt, operands=passed, is_guessed=True)
        return CallTest(call, context, against_base=True, scene=self._scene(decisions, mesh, passed))

    @cached_property
    def _meshes(self) -> list[str]:
        """The most telling is last."""
        if self.language.has("sharding"):
            return ["", "", "", "", AUTO, UNSET, EXPLICIT, EXPLICIT, EXPLICIT, EXPLICIT]
        return [""] * 3 + [UNSET] * ("sharding" not in self.language.without)

    @cached_property
    def _holders(self) -> list[str]:
        return [
            x
            for x in layers.HOLDERS
            if self.language.has(x) and (x != "hijax" or self.language.has_feature(BOXES))
        ]

    @cached_property
    def _weights(self) -> dict[str, float]:
        return {kind: x for kind, x in layers.WEIGHTS.items() if self.language.has(kind)}

    def _layer(self, random: Random) -> tuple[str, int]:
        return random.choices(list(self._weights), list(self._weights.values()))[0], random.getrandbits(30)

    def _changed(self, old: tuple[tuple[str, int], ...], random: Random) -> tuple[tuple[str, int], ...]:
        """With one layer added, dropped, replaced, or drawn anew in its kind."""
        at, new = random.randint(0, len(old)), self._layer(random)
        ways = [(*old[:at], new, *old[at:])] * (DEEPEST - len(old))
        if old:
            at = random.randrange(len(old))
            ways += [(*old[:at], *x, *old[at + 1 :]) for x in ([], [new], [(old[at][0], new[1])])]
        return random.choice(ways)

    def _scene(self, decisions: Decisions, mesh: str, operands: Sequence[Operand]) -> Scene:
        scene, random = replace(Scene.on(mesh, self.language), flag=decisions.flag), Random(decisions.earlier)
        if not decisions.earlier:
            return scene
        if (scene.within or scene.flag) and random.random() < 0.6:
            plain = (structs.replace(each, spelling="").text for each in operands)
            return replace(scene, earlier=", ".join(plain), is_earlier_outside=True)
        other = random.choice(_EARLIER)
        return replace(scene, earlier=", ".join(other.format(each.name) for each in operands))

    def _in_form(self, layer: Layer, seed: int, form: int) -> Layer:
        """A transformation has parameters to guess, as any function does."""
        body, random = layer.body, Random(f"{form}/{seed}")
        if form and seed and random.random() < 0.3:
            parsable = body.replace(INNER, "INNER")
            body = forms.varied(parsable, layer.kind, layer.chosen, self.parameters, random)
        return replace(layer, body=self.language.spelt(body.replace("INNER", INNER)))


class _Operands:
    """With the axes that the layers map, each of which may lie along an axis of the mesh."""

    def __init__(self, drawn: Drawn, decisions: Decisions, mesh: str, holders: Sequence[str]) -> None:
        self._drawn, self._origins, self._mesh = drawn, decisions.origins, mesh
        self._numbers = decisions.numbers
        self._axes: dict[str, list[int]] = {name: [] for name in drawn.shapes}
        self._random, self._is_placed = Random(decisions.specs), bool(mesh and decisions.specs)
        self._free = ["x", "y"]
        self._shapes = self._resized(Random(decisions.sizes) if decisions.sizes else None)
        self._specs = {name: [""] * len(shape) for name, shape in self._shapes.items()}
        if any(kind == "shard_map" for kind, _ in decisions.layers):
            self._free.remove("x")
        self._place_data()
        floats = [each.name for each in drawn.call.operands if each.is_inexact]
        self.layers: list[Layer] = []
        for kind, seed in reversed(decisions.layers):
            ranks = {name: len(shape) for name, shape in self._shapes.items()}
            self.layers.insert(0, layers.draw(kind, seed, list(ranks), floats, ranks, holders))
            if kind in layers.MAPS:
                self._stack(self.layers[0], Random(seed).choice(_LENGTHS) if seed else 2)

    def of(self, name: str) -> Operand:
        operand, shape = self._drawn.operand(name, self._axes[name]), tuple(self._shapes[name])
        numbers = operand.literal if shape == operand.shape else f"np.resize({operand.literal}, {shape})"
        if (
            self._numbers
            and operand.is_inexact
            and (change := Random(f"{self._numbers}/{name}")).random() < 0.7
        ):
            numbers = change.choice(_NUMBERS).format(f"np.array({numbers})")
        if numbers != operand.literal and shape == operand.shape:  # for a reference to be given
            operand = structs.replace(operand, literal=repr(np.asarray(eval(numbers, {"np": np})).tolist()))
        text, random = f'jnp.array({numbers}, "{operand.dtype}")', Random(f"{self._origins}/{name}")
        if self._origins and random.random() < 0.7:
            weak = f"jnp.full({shape}, {np.ravel(ast.literal_eval(operand.literal))[:1].sum().item()})"
            others = [f'np.array({numbers}, jnp.dtype("{operand.dtype}"))'] * 2 + [weak if shape else numbers]
            return structs.replace(operand, spelling=random.choice(others))
        if self._is_placed:
            parts = [f'"{axis}"' if axis else "None" for axis in self._specs[name]]
            if self._mesh == EXPLICIT and self._reduced and self._random.random() < 0.7:
                parts.append(self._reduced)
            text = f"placed({text}, P({', '.join(parts)}))"
        return structs.replace(operand, spelling=text)

    def _resized(self, random: Random | None) -> dict[str, list[int]]:
        """Sizes that were equal stay so."""
        sizes = sorted({size for shape in self._drawn.shapes.values() for size in shape})
        new = {random.choice(sizes): random.choice(_SIZES)} if random and sizes else {}
        if self._is_placed and self._random.random() < 0.5:
            new = {3: 4} | new
        shapes = self._drawn.shapes.items()
        return {name: [new.get(size, size) for size in shape] for name, shape in shapes}

    def _place_data(self) -> None:
        """One axis from the end, of some operands."""
        self._reduced = ""
        if not self._is_placed:
            return
        random, axis = self._random, self._free[0]
        if random.random() < 0.2:
            self._reduced = f'{random.choice(["reduced", "reduced", "unreduced"])}=set("{self._free.pop(0)}")'
        elif random.random() < 0.8:
            back = random.randrange(6)
            for name, shape in self._shapes.items():
                if shape and random.random() < 0.7:
                    at = len(shape) - 1 - back % len(shape)
                    self._specs[name][at] = "one" if shape[at] % 2 else axis
            self._free.remove(axis)

    def _stack(self, layer: Layer, length: int) -> None:
        length = 2 if layer.kind in ("shard_map", "pmap") else length
        may_shard = self._is_placed and self._free and length in (2, 4) and layer.kind in ("vmap", "map")
        along = self._free.pop() if may_shard and self._random.random() < 0.5 else ""
        for name in layer.chosen:
            at = layer.axis_of(name)
            self._axes[name].insert(0, at)
            self._shapes[name].insert(at, length)
            self._specs[name].insert(at, along)
