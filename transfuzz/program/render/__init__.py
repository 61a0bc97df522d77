"""Writes a program as the JAX source that every execution runs and that its repro shows."""

from dataclasses import dataclass, field
from functools import lru_cache

from transfuzz.program import anatomy
from transfuzz.program.check import Checked, check, describe
from transfuzz.program.refusals import Refusal
from transfuzz.program.render import control_flow, devices, refs, rules, transforms  # noqa: F401 (they register)
from transfuzz.program.render.statements import write_block, write_statement
from transfuzz.program.render.text import display, pack
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import Block, Def, Packing, Program, Use
from transfuzz.program.traces import Value
from transfuzz.program.types import DType
from transfuzz.worker.trees import by_path, tree_leaves

# The rest make their carries, branches or rules agree on what is perturbed, by instantiating zeros.
_KEEP_ZEROS_SYMBOLIC = {
    *("jit", "checkpoint", "closure_convert", "vmap", "pmap", "shard_map"),
    *("grad", "vjp", "jvp", "linearize", "jacfwd", "jacrev", "hessian", "linear_transpose"),
}


@dataclass(frozen=True)
class Source:
    """Statements that set `result`, given the names that `executions.with_imports` provides.

    `meaning` is the same for the model. It calls each op by its name in the table, and has none of the
    options that must not change a result.
    """

    text: str
    x64: bool
    leaves: dict[str, Value] = field(hash=False)  # what stands at each path of `result`
    refusals: frozenset[Refusal] = frozenset()  # as in `Checked`
    meaning: str = ""
    has_half: bool = False
    results: tuple[Use, ...] = ()  # the program's, in the order of `leaves`
    fills_zeros: bool = False  # JAX may give a value that nothing perturbs a real tangent of zeros


@lru_cache(maxsize=4)
def render(program: Program, *, stored: bool = False) -> Source:
    checked = describe(program) if stored else check(program)
    text, names = _write(program, checked, for_model=False)
    return Source(
        "".join(map(_setting, program.flags)) + text,
        program.x64,
        {path: checked.values[name.id] for path, name in names.items()},
        checked.refusals,
        _write(program, checked, for_model=True)[0],
        any(value.type.dtype is DType.HALF for value in checked.values.values()),
        tuple(Use(name.id) for name in names.values()),
        not anatomy.keywords(program) <= _KEEP_ZEROS_SYMBOLIC,
    )


def _setting(flag: str) -> str:
    name, _, value = flag.partition("=")
    return f'jax.config.update("{name}", {value})\n'


def _write(program: Program, checked: Checked, *, for_model: bool) -> tuple[str, dict[str, Def | Use]]:
    writer = Writer.for_program(program, checked.values, for_model)
    *statements, last = program.body.statements
    write_block(writer, Block(tuple(statements)))
    tree, expression = write_statement(writer, last)
    # Handing on the last call's own tree lets the oracle see whether JAX got that tree right.
    is_own = sorted(name.id for name in tree_leaves(tree)) == sorted(result.id for result in program.results)
    if not is_own or "Partial" in display(tree):
        writer.bind(tree, expression)
        tree = pack(Packing.PLAIN, program.results)
        expression = writer.take_back(writer.show(tree))
    writer.emit(f"result = {expression}")
    return writer.text(), by_path(tree)
