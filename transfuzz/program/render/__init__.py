"""Writes a program as the JAX source that every execution runs and that its repro shows."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.names import Def, Packing, Use
from transfuzz.program.render.on_mesh import on_mesh
from transfuzz.program.render.statements import bind, write_block, write_statement
from transfuzz.program.syntax import Block, Program
from transfuzz.program.text.expressions import display, pack
from transfuzz.program.text.writer import Module, Style, Writer
from transfuzz.program.traces import Value
from transfuzz.program.typecheck import Typed, describe
from transfuzz.program.types import HALVES, DType
from transfuzz.refusals import Refusal
from transfuzz.trees import by_path, tree_leaves

_BFLOAT_EPS = 2**-7


@dataclass(frozen=True)
class Source:
    """Statements that set `result`, and `calls` for callbacks, once `with_imports` has completed them.

    `meaning` is the same for the model. It calls each op by its name in the table, and has none of the
    options that must not change a result.
    """

    text: str
    x64: bool
    leaves: dict[str, Value] = field(hash=False)  # what stands at each path of `result`
    refusals: frozenset[Refusal] = frozenset()  # as in `Typed`
    meaning: str = ""
    has_half: bool = False
    results: tuple[Use, ...] = ()  # the program's, in the order of `leaves`
    fills_zeros: bool = False  # JAX may give a value that nothing perturbs a real tangent of zeros
    setup: tuple[str, ...] = ()  # what a repro starts with, and a worker has done
    preamble: str = ""  # gives it the ops that have no model
    eps: float = 0  # of the coarsest dtype in those, or of bfloat16
    is_whole: bool = False  # it is a script as it stands, and sets no result
    program: Program | None = field(default=None, compare=False)  # without one, it has no other text

    @property
    def has_callbacks(self) -> bool:
        return bool(self.program and describe(self.program).call_orders)

    @property
    def is_exact(self) -> bool:
        return bool(self.program and self.program.exact)

    @property
    def has_gate(self) -> bool:
        return bool(self.program and self.program.mesh)

    def in_style(self, style: Style) -> tuple[str, str]:
        """The definitions that this other text of the program needs, and that text."""
        if self.program is None:
            return "", self.text
        writer, _ = _write(self.program, describe(self.program), style)
        return writer.definitions(), _settings(self.program) + on_mesh(writer)


@lru_cache(maxsize=4)
def render(program: Program) -> Source:
    typed = describe(program)
    writer, names = _write(program, typed, Style())
    dtypes = {value.type.dtype for value in typed.values.values()}
    return Source(
        writer.definitions() + _settings(program) + on_mesh(writer),
        program.x64,
        {path: typed.values[name.id] for path, name in names.items()},
        typed.refusals,
        _write(program, typed, Style(for_model=True))[0].text(),
        not dtypes.isdisjoint(HALVES),
        tuple(Use(name.id) for name in names.values()),
        not all(node.keeps_zeros_symbolic for node in walk.find(Construct, program)),
        writer.setup,
        "\n".join(writer.preambles),
        max([*writer.preambles.values(), _BFLOAT_EPS * (DType.BFLOAT in dtypes)]),
        program=program,
    )


def _settings(program: Program) -> str:
    pairs = (flag.split("=") for flag in program.flags)
    return "".join(f'jax.config.update("{name}", {value})\n' for name, value in pairs)


def _writer(program: Program, typed: Typed, style: Style) -> Writer:
    statements = [s for block in walk.find(Block, program) for s in block.statements]
    closed_over = {i for statement in statements for i in walk.captured(statement)}
    closed_over.update(use.id for s in statements if isinstance(s, Construct) for use in s.closure)
    top_level = {i for statement in program.body.statements for i in walk.defined(statement)}
    uses, last = Counter(use.id for use in walk.find(Use, program)), program.body.statements[-1]
    module = Module(
        typed.values,
        uses,
        closed_over,
        top_level,
        style,
        program.mesh,
        program.old,
        last,
        typed.shardings,
        program.exact,
        typed.unboxed,
    )
    return Writer(module, module.lines)


def _write(program: Program, typed: Typed, style: Style) -> tuple[Writer, dict[str, Def | Use]]:
    writer = _writer(program, typed, style)
    *statements, last = program.body.statements
    write_block(writer, Block(tuple(statements)))
    tree, expression = write_statement(writer, last)
    # Handing on the last call's own tree lets the oracle see whether JAX got that tree right.
    is_own = sorted(name.id for name in tree_leaves(tree)) == sorted(result.id for result in program.results)
    if not is_own or "Partial" in display(tree) or (program.mesh and program.mesh.checked):
        bind(writer, last, tree, expression)
        tree = pack(Packing.PLAIN, program.results)
        expression = writer.take_back(writer.show(tree))
    writer.emit(f"result = {expression}")
    if typed.call_orders:
        writer.emit("calls = list(jnp.calls.value)" if style.for_model else "jax.effects_barrier()")
        if None in typed.call_orders or len(typed.call_orders) > 1:
            writer.emit("calls.sort()")
    return writer, by_path(tree)
