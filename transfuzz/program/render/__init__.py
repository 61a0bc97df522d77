"""Writes a program as the JAX source that every execution runs and that its repro shows."""

from dataclasses import dataclass

from transfuzz.program.check import check
from transfuzz.program.render.constructs import write_block, write_statement
from transfuzz.program.render.text import pack
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import Block, Packing, Program
from transfuzz.program.traces import Value
from transfuzz.worker.trees import by_path, tree_leaves


@dataclass(frozen=True)
class Source:
    """Statements that set `result`, given `jax`, `jnp`, `lax`, `np`, `odeint` and `partial`."""

    text: str
    x64: bool
    leaves: dict[str, Value]  # what stands at each path of `result`
    refusals: frozenset[str] = frozenset()  # as in `Checked`


def render(program: Program) -> Source:
    checked = check(program)
    writer = Writer.for_program(program, checked.values)
    *statements, last = program.body.statements
    write_block(writer, Block(tuple(statements)))
    tree, expression = write_statement(writer, last)
    # Handing on the last call's own tree lets the oracle see whether JAX got that tree right.
    if sorted(name.id for name in tree_leaves(tree)) != sorted(result.id for result in program.results):
        writer.bind(tree, expression)
        tree = pack(Packing.PLAIN, program.results)
        expression = writer.take_back(writer.show(tree))
    writer.emit(f"result = {expression}")
    leaves = {path: checked.values[name.id] for path, name in by_path(tree).items()}
    return Source(writer.text(), program.x64, leaves, checked.refusals)
