"""Puts other statements in the place of one, with every type around it unchanged."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from transfuzz.program import walk
from transfuzz.program.check import Values
from transfuzz.program.convert import convert
from transfuzz.program.syntax import (
    Block,
    Def,
    Held,
    Jit,
    Loop,
    Merged,
    Output,
    Program,
    Pushed,
    Result,
    State,
    Statement,
    Use,
)


class Splice:
    def __init__(self, values: Values) -> None:
        self.statements: list[Statement] = []
        self._values = values
        self._ids = itertools.count(max(values) + 1)
        self._aliases: dict[int, int] = {}

    def alias(self, name: int, source: int) -> None:
        """Lets `source`, converted if need be, stand for `name`."""
        have, want = self._values[source].type, self._values[name].type
        statements, converted = convert(Use(self._aliases.get(source, source)), have, want, self._ids)
        self.statements += statements
        self._aliases[name] = converted.id

    def wrap_in_jit(self, names: Iterable[int]) -> None:
        outputs = tuple(Output(Def(name), Result(self._aliases.pop(name))) for name in names)
        self.statements = [Jit(args=(), body=Block(tuple(self.statements)), outputs=outputs)]

    def into(self, program: Program, old: Statement) -> Program:
        def edit(node: Any) -> Any:
            if isinstance(node, Block) and old in node.statements:
                at = node.statements.index(old)
                return Block((*node.statements[:at], *self.statements, *node.statements[at + 1 :]))
            return node

        return walk.substitute(walk.rewrite(program, edit), self._aliases)


def inlined(node: Statement, values: Values) -> Iterator[Splice]:
    """For each function that `node` takes, its body in place of `node`."""
    for branch, (body, results) in enumerate(walk.functions(node)):
        splice = Splice(values)
        for arg in walk.arguments(node):
            splice.alias(arg.param.id, arg.value.id)
        if isinstance(node, Loop):
            splice.alias(node.counter.id, node.stop.id)
        splice.statements += body.statements
        sources = _sources(node, otherwise=branch > 0)
        for name in walk.defined(node):
            splice.alias(name, sources[name] if name in sources else results[0].id)
        yield splice


def _sources(node: Statement, otherwise: bool) -> dict[int, int]:
    """For the outputs of `node` that stand for one result of its body, that result."""
    sources = {state.name.id: state.update.id for state in walk.find(State, node, into_blocks=False)}
    sources |= {x.final.id: x.value.id for x in walk.find(Held, node, into_blocks=False) if x.final}
    for out in walk.find(Output, node, into_blocks=False):
        sources[out.name.id] = out.otherwise.id if otherwise and isinstance(out, Merged) else out.value.id
        if isinstance(out, Pushed):
            sources[out.tangent.id] = out.value.id
    return sources
