"""Lays code out as a person would: what is used once is not named, and short functions are lambdas."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Protocol

from transfuzz.program.boxes import box_type
from transfuzz.program.gate import gate
from transfuzz.program.known import Values
from transfuzz.program.mesh import Mesh, Spec
from transfuzz.program.names import Def, Use
from transfuzz.program.old_names import HI_PRIMITIVE, OLD_NAMES
from transfuzz.program.text.expressions import call, display
from transfuzz.program.text.stand_ins import StandIn, definitions
from transfuzz.program.types import Type
from transfuzz.trees import by_path, tree_leaves, tree_map

_INLINE_WIDTH = 44  # longer expressions get a name
_LAMBDA_WIDTH = 62  # longer functions get a `def`


def _letters() -> Iterator[str]:
    for suffix in itertools.chain([""], map(str, itertools.count(2))):
        yield from (letter + suffix for letter in "xyzabcuvw")


@dataclass(frozen=True)
class Style:
    """Which of a program's texts is written."""

    for_model: bool = False
    replaced: frozenset[str] = frozenset()  # the constructs that plain Python stands in for
    gated: bool = False
    last_callee: str = ""  # what the construct in which the program ends is called, if not by its name


class _Construct(Protocol):
    keyword: ClassVar[str]

    @property
    def boxed(self) -> bool: ...


@dataclass
class Module:
    """What all the scopes of one program share."""

    values: Values
    uses: Counter[int]
    closed_over: set[int]
    top_level: set[int]
    style: Style
    mesh: Mesh | None
    old: tuple[str, ...]
    last: object  # the statement in which the program ends
    shardings: Mapping[int, Spec]
    is_exact: bool
    unboxed: frozenset[int]
    stand_ins: list[StandIn] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)
    preambles: dict[str, float] = field(default_factory=dict)
    preludes: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    expressions: dict[int, str] = field(default_factory=dict)
    letters: Iterator[str] = field(default_factory=_letters)
    stems: Counter[str] = field(default_factory=Counter)


class Writer:
    """Writes one Python scope."""

    def __init__(self, module: Module, lines: list[str]) -> None:
        self._module = module
        self._lines = lines

    @property
    def for_model(self) -> bool:
        return self._module.style.for_model

    @property
    def is_exact(self) -> bool:
        return self._module.is_exact

    @property
    def mesh(self) -> Mesh | None:
        """None too for the model and the Python loops, which shard nothing."""
        return None if self.for_model or self.replaces("shard_map") else self._module.mesh

    @property
    def mesh_sizes(self) -> dict[str, int]:
        return mesh.sizes if (mesh := self._module.mesh) else {}

    @property
    def is_gated(self) -> bool:
        return self._module.style.gated

    def gated(self, expression: str) -> str:
        return self.stand_in(gate)(f"lambda: {expression}") if self.is_gated else expression

    def promised_shardings(self, node: object, defined: Iterable[int]) -> dict[int, Spec]:
        """Those that the text is to assert. What stands in for a `jit` gives no sharded arrays."""
        module = self._module
        if not (self.mesh and self.mesh.checked) or (module.style.last_callee and node is module.last):
            return {}
        return {i: module.shardings[i] for i in defined if i in module.shardings and module.uses[i]}

    def boxes(self, node: _Construct) -> bool:
        """Whether the values of `node` travel in boxes in this text, which then has the type."""
        if not node.boxed or self.for_model or self.replaces("vmap") or self.replaces(node.keyword):
            return False
        self.prelude(f"boxed, unboxed, Along = {self.stand_in(box_type)(self.spelling(HI_PRIMITIVE))}")
        return True

    def unboxes_at_once(self, param: Def) -> bool:
        """Or else it leaves its box where it is used, so that an inner function may close over the box."""
        return param.id in self._module.unboxed

    def spelling(self, name: str) -> str:
        """Of one of JAX's names that has changed."""
        return OLD_NAMES[name] if name in self._module.old and not self.for_model else name

    def replaces(self, keyword: str) -> bool:
        return keyword in self._module.style.replaced

    def stand_in(self, helper: StandIn, *leading: str) -> Callable[..., str]:
        """Has the script define `helper`, and gives what writes a call of it."""
        self._module.stand_ins.append(helper)
        return partial(call, helper.__name__, *leading)

    def callee(self, node: _Construct, name: str, helper: StandIn, *leading: str) -> Callable[..., str]:
        """What writes a call of JAX's function `name`, or in a reference, of the `helper` that stands in."""
        if self.replaces(node.keyword):
            return self.stand_in(helper, *leading)
        return partial(call, (node is self._module.last and self._module.style.last_callee) or name)

    def nested(self) -> Writer:
        return Writer(self._module, [])

    def home(self, closure: Iterable[int]) -> Writer:
        """Where a function over `closure` is defined: at the top of the module, if it can be."""
        at_top = self._module.top_level.issuperset(closure)
        return Writer(self._module, self._module.lines) if at_top else self

    def emit(self, line: str) -> None:
        self._lines.append(line)

    def prelude(self, line: str) -> None:
        """Puts `line` at the top of the module, once."""
        self._module.preludes.append(line)

    def set_up(self, line: str) -> None:
        """A line that a repro starts with. A worker has done what it does, and may refuse to do it again."""
        self._module.setup.append(line)

    def require(self, preamble: str, eps: float) -> None:
        """Statements that define a function whose precision is `eps`. A worker runs them only once."""
        self._module.preambles[preamble] = eps

    @property
    def preambles(self) -> dict[str, float]:
        return self._module.preambles

    @property
    def setup(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._module.setup))

    def text(self) -> str:
        return "\n".join([*dict.fromkeys(self._module.preludes), *self._lines]) + "\n"

    def definitions(self) -> str:
        """Of the stand-ins that the text calls."""
        return definitions(self._module.stand_ins)

    def named(self, expression: str, stem: str = "arg") -> str:
        """For an expression that is needed twice."""
        if expression.isidentifier():
            return expression
        self.emit(f"{(name := self.fresh(stem))} = {expression}")
        return name

    def fresh(self, stem: str) -> str:
        self._module.stems[stem] += 1
        count = self._module.stems[stem]
        return stem if count == 1 else f"{stem}{count}"

    def type(self, name: Def | Use) -> Type:
        return self._module.values[name.id].type

    def show(self, tree: Any) -> str:
        """A pytree of values, as an expression."""
        return display(tree_map(lambda name: self._module.expressions[name.id], tree))

    def parameters(self, trees: Iterable[Any]) -> list[str]:
        """Names one parameter for each pytree of params. A string is its own name."""
        blanks = ("_" * length for length in itertools.count(1))
        return [
            tree if isinstance(tree, str) else self._name(tree) if tree else next(blanks) for tree in trees
        ]

    def spell(self, name: Def, expression: str) -> None:
        self._module.expressions[name.id] = expression

    def is_ref(self, name: Use) -> bool:
        return self._module.values[name.id].is_ref

    def bind(self, tree: Any, expression: str, now: bool = False) -> None:
        """Makes the parts of `expression` available as the pytree of values `tree`.

        Unless it is to be computed `now`, it may move to where it is used.
        """
        module = self._module
        used = {path: name.id for path, name in by_path(tree).items() if module.uses[name.id]}
        if not used:
            self.emit(expression)
        elif len(used) == 1:
            [(path, only)] = used.items()
            may_move = not now and module.uses[only] == 1 and only not in module.closed_over
            if may_move and len(expression) <= _INLINE_WIDTH:
                module.expressions[only] = expression + path
            else:
                self.emit(f"{self._name(Def(only))} = {expression}{path}")
        else:
            self.emit(f"{self._target(tree, outermost=True)} = {expression}")

    def take_back(self, expression: str) -> str:
        """If the last line does nothing but name `expression`, removes it and gives what it named."""
        if expression.isidentifier() and self._lines and self._lines[-1].startswith(f"{expression} = "):
            return self._lines.pop().removeprefix(f"{expression} = ")
        return expression

    def function(
        self, stem: str, parameters: Sequence[str], body: Writer, result: str, named: bool = False
    ) -> str:
        """Defines a function, unless a lambda will do, and gives the expression for it."""
        signature, result = ", ".join(parameters), body.take_back(result)
        anonymous = f"lambda{' ' * bool(signature)}{signature}: {result}"
        if not body._lines and len(anonymous) <= _LAMBDA_WIDTH and not named:
            return anonymous
        name = self.fresh(stem)
        at_top = self._lines is self._module.lines
        if at_top and self._lines and self._lines[-1]:
            self.emit("")
        self.emit(f"def {name}({signature}):")
        self._lines.extend(f"    {line}" for line in [*body._lines, f"return {result}"])
        if at_top:
            self.emit("")
        return name

    def _target(self, tree: Any, outermost: bool = False) -> str:
        if isinstance(tree, tuple) and len(tree) > 1:
            targets = ", ".join(map(self._target, tree))
            return targets if outermost else f"({targets})"
        return self._name(tree) if any(self._module.uses[name.id] for name in tree_leaves(tree)) else "_"

    def _name(self, tree: Any) -> str:
        name = next(self._module.letters)
        self._module.expressions.update({leaf.id: name + path for path, leaf in by_path(tree).items()})
        return name
