"""A call of one of JAX's functions in a context. A worker finds what is right for it, with `reference/`."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from msgspec import Struct, convert, structs

from transfuzz.anatomy.traits import ON_A_MESH
from transfuzz.calls import helpers, text
from transfuzz.calls.call import Call, Operand, Point, is_inexact
from transfuzz.calls.context import Context
from transfuzz.execution.outcomes import Returned
from transfuzz.execution.runner import Runner
from transfuzz.ops import gaps
from transfuzz.ops.operands import DOMAINS, DTYPE_TRAITS
from transfuzz.oracle.scene import Scene
from transfuzz.oracle.testcase import Test, Tower
from transfuzz.oracle.verdict import Inconclusive
from transfuzz.program.boxes import box_type
from transfuzz.program.executions import with_imports
from transfuzz.program.render import Source
from transfuzz.program.render.on_mesh import SET_DEVICES, assert_sharded
from transfuzz.program.text.stand_ins import definitions
from transfuzz.reference.compare import Array, Expected, ExpectedLeaf, from_json
from transfuzz.reference.tolerance import Tolerance, eps_of
from transfuzz.shrinking.rewrites import NO_CHECK_VMA, NOTHING_SHARDED, ORDINARY_POINT, REWRITES

NUMBER = "at"  # the argument that stands for a special number inside an array
_ORDINARY = 0.7
_PREAMBLE = "import jax.scipy"


class ResultType(Struct, frozen=True):
    array: str  # its shape, its dtype, and whether that is weak
    spec: str


class Traced(Struct, frozen=True):
    error: str = ""
    types: tuple[ResultType, ...] = ()
    digest: int = 0  # of its jaxpr, or of its StableHLO


@dataclass(frozen=True)
class CallTest(Test):
    call: Call  # its operands have the axes that the context maps
    context: Context = Context()  # noqa: RUF009 (it is frozen)
    special: Point | None = None
    against_base: bool = False  # what the base gives is expected, in place of the usual reference
    scene: Scene = Scene()  # noqa: RUF009

    is_one_call = True

    @property
    def source(self) -> Source:
        scene, (opening, earlier, statements) = self.scene, self._text
        if scene.specs:
            opening = definitions([assert_sharded]) + opening
            leaves = f"zip(jax.tree_util.tree_leaves(result), [{', '.join(scene.specs)}])"
            statements += f"for leaf, spec in {leaves}:\n    assert_sharded(leaf, spec)\n"
        if "reduced" in earlier + statements and scene.within:  # NumPy cannot read a sum that is pending
            statements += "result = jax.tree_util.tree_map(lambda leaf: placed(leaf, P()), result)\n"
        if scene.within:
            statements = f"with {scene.within}:\n{textwrap.indent(statements, '    ')}"
        is_on_several = scene.devices > 1 or "pmap" in self.context.kinds
        refusals = gaps.of(self.call, self.context, is_on_mesh=bool(scene.mesh))
        whole = opening + earlier + scene.setting + statements
        return Source(
            whole,
            self.call.x64,
            {},
            frozenset() if self.call.is_guessed else refusals,
            setup=(SET_DEVICES,) * is_on_several,
            preamble=_PREAMBLE * ("jax.scipy" in whole),
        )

    def traced(self, runner: Runner, *, lowers: bool = False) -> Traced:
        (opening, earlier, statements), scene = self._text, self.scene
        imports = with_imports(f"{opening}{earlier}{statements}{scene.within}").partition("\n\n")[0]
        question = {
            "opening": f"{imports}\n{_PREAMBLE}\n{opening}",
            "earlier": earlier,
            "setting": scene.setting,
            "statements": statements,
            "within": scene.within,
            "flag": scene.flag.partition("=")[0],
            "lowers": lowers,
        }
        answer = runner.plain_call(Source("", self.call.x64, {}), {"trace": question})
        return Traced(answer["undefined"]) if "undefined" in answer else convert(answer, Traced)

    @cached_property
    def _text(self) -> tuple[str, str, str]:
        """Definitions, what runs before the flag and the mesh are set, and what then sets `result`."""
        scene, callee = self.scene, text.outermost(self.context)
        functions = f"{self._function}\n{text.definitions(self.context, self._facts)}"
        operands = "".join(f"{each.name} = {each.text}\n" for each in self.arguments)
        first = f"with suppress(Exception):\n    {callee}({scene.earlier})\n" * bool(scene.earlier)
        last = f"result = {callee}({', '.join(self._facts.names)})\n"
        opening = definitions(each for each in _HELPERS if f"{each.__name__}(" in functions)
        opening += f"mesh = {scene.mesh}\n" * bool(scene.mesh)
        if re.search(r"placed\(|reduced", operands + functions):
            opening += f"placed = lambda array, spec: {scene.placing}\n"
        if "boxed(" in functions:
            opening += f"{definitions([box_type])}boxed, unboxed, Along = {scene.boxing}\n"
        if scene.is_earlier_outside:
            return opening, functions + first, operands + last
        return opening, "", operands + functions + first + last

    def expected(self, runner: Runner | None) -> Expected | Inconclusive:
        if runner is None:
            return Inconclusive("no JAX is there to call it")
        about = f"in {self.call.op}" + (f" {self.special.place}" if self.special else "")
        if self.against_base:
            return self._as_on(runner.base or runner, f"{about}, unlike the base")
        answer = self.ask("expected", runner)
        if "undefined" in answer:  # so only an error of its own can be judged
            return Expected(None, {}, is_measured=True, about=about)
        leaves = {path: ExpectedLeaf(**from_json(leaf)) for path, leaf in answer.pop("leaves").items()}
        # At ordinary numbers no formula loses that many digits, so it is the dtype that has a wrong result.
        answer["is_right_in_float64"] &= self.special is not None
        return Expected(leaves=leaves, is_measured=True, about=about, **answer)

    def ask(self, wants: str, runner: Runner) -> dict[str, Any]:
        """One of the questions of `worker/calls.py`."""
        call, point = self.call, self.special
        question = {
            "wants": wants,
            "imports": _imports(self._function),
            "function": _DEFINITIONS + self._function,
            "arguments": [(each.name, each.dtype, each.literal) for each in self.arguments],
            "facts": asdict(self._facts),
            "context": asdict(self.context.without_mesh()),
            "dtypes": call.gives,
            "unit": point and (min(abs(point.value), 1) if point.is_factor else 1),
            **{name: getattr(call, name) for name in ("like_numpy", "by_bits", "surrogate")},
        }
        return dict(runner.plain_call(Source("", call.x64, {}), {"call": question}))

    @property
    def arguments(self) -> list[Operand]:
        if (point := self.special) is None:
            return list(self.call.operands)
        moved = self.call.operands[point.operand]
        number = Operand(NUMBER if moved.shape else moved.name, moved.dtype, repr(point.value))
        others = [number if each.name == number.name else each for each in self.call.operands]
        return [number, *others] if moved.shape else others

    @property
    def towers(self) -> Sequence[Tower]:
        return [self.context.kinds] * bool(self.context.layers)

    @property
    def ops(self) -> tuple[str, ...]:
        return (self.call.op,)

    @property
    def traits(self) -> frozenset[str]:
        dtypes = {each.dtype for each in self.call.operands if not DOMAINS[each.name].dtype}
        kinds = ("unsigned" if x.startswith("uint") else "integer" if "int" in x else x for x in dtypes)
        found = (x for kind in kinds for x in DTYPE_TRAITS if kind.startswith(x))
        return frozenset([self.call.op, *found, *[ON_A_MESH] * bool(self.scene.mesh)])

    @property
    def flags(self) -> tuple[str, ...]:
        return (self.scene.flag,) * bool(self.scene.flag)

    @property
    def point(self) -> str | None:
        if (point := self.special) is None:
            return None
        return f"{self.call.operands[point.operand].name}{'*' if point.is_factor else '='}{point.value:.8g}"

    def shrink(self, fails: Callable[["CallTest"], bool]) -> Iterator["CallTest"]:
        """A layer can go if no operand has an axis for it."""
        smaller = (replace(self, context=each) for each in self.context.smaller())
        maps = self.context.without_mesh().kinds.count("vmap")
        fitting = (each for each in smaller if each.context.without_mesh().kinds.count("vmap") == maps)
        if not self.call.is_guessed and (found := next(filter(fails, fitting), None)):
            yield found
            yield from found.shrink(fails)

    def rewritten(self, name: str) -> "CallTest":
        if name == ORDINARY_POINT and self.special:
            return replace(self, special=structs.replace(self.special, value=_ORDINARY))
        if name == NOTHING_SHARDED and self.scene.mesh:
            return replace(self, scene=replace(self.scene, placing="array"))
        if name == NO_CHECK_VMA:
            layers = (
                replace(x, body=x.body.replace("mesh=mesh", "mesh=mesh, check_vma=False"))
                for x in self.context.layers
            )
            return replace(self, context=Context.of(*layers))
        return replace(self, call=REWRITES[name](self.call)) if name in REWRITES else self

    @property
    def _facts(self) -> text.Facts:
        is_number = self.special and self.call.rank == 0
        return text.Facts(
            [each.name for each in self.arguments], loss="" if is_number else "loss", is_flat=True
        )

    @property
    def _function(self) -> str:
        """Statements that define `f`. Under a derivative, all its results are floats."""
        call, point = self.call, self.special
        body = call.expression if call.rank is not None else f"jax.tree_util.tree_leaves({call.expression})"
        if self.context.order and not all(map(is_inexact, call.gives)):
            floats = (f"out[{i}]" + ".astype(float)" * (not is_inexact(x)) for i, x in enumerate(call.gives))
            body = (
                f"(lambda out: [{', '.join(floats)}])({body})"
                if call.rank is None
                else f"({body}).astype(float)"
            )
        if not (point and (moved := call.operands[point.operand]).shape):
            return f"f = lambda {call.parameters}: {body}\n"
        spelt = f"{NUMBER} * {moved.name}" if point.is_factor else f"with_first({moved.name}, {NUMBER})"
        passed = ", ".join(spelt if each is moved else each.name for each in call.operands)
        return (
            f"op = lambda {call.parameters}: {body}\nf = lambda {NUMBER}, {call.parameters}: op({passed})\n"
        )

    def _as_on(self, base: Runner, about: str) -> Expected | Inconclusive:
        """Up to rounding, but for a NaN, which nobody relies on."""
        outcome = self.run(base)
        if not isinstance(outcome, Returned) or len(around := self._rounding(outcome, base)) != len(
            outcome.leaves
        ):
            return Inconclusive("the base gives no result")
        leaves = {}
        for (path, leaf), within in zip(outcome.leaves.items(), around, strict=True):
            tolerance = np.where(np.isnan(leaf.values), np.inf, within)
            leaves[path] = ExpectedLeaf(leaf.values, tolerance, leaf.dtype, leaf.is_array, leaf.is_weak)
        return Expected(outcome.outline, leaves, is_measured=True, about=about)

    def _rounding(self, outcome: Returned, base: Runner) -> list[Array]:
        """For each leaf. The conditioning of a guessed call is not measured."""
        if not self.call.is_guessed:
            return [from_json(x)["tolerance"] for x in self.ask("rounding", base).get("leaves", {}).values()]
        dtypes = [*(x.dtype for x in self.call.operands), *(x.dtype for x in outcome.leaves.values())]
        rule = Tolerance.of_jax_function(max(map(eps_of, [*dtypes, "float32"])), False, None, False)
        return [rule.allowance(x.values, order=1) * is_inexact(x.dtype) for x in outcome.leaves.values()]


_HELPERS = helpers.weights, helpers.loss, helpers.with_first, helpers.total, helpers.inexact
_DEFINITIONS = definitions(_HELPERS)


@lru_cache(maxsize=16)
def _imports(function: str) -> str:
    return with_imports(f"{_PREAMBLE}\n{function}").partition("\n\n")[0]
