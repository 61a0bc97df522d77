"""Puts other statements in the place of one, with every type around it unchanged."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from transfuzz.constructs.jit import in_jit
from transfuzz.ops.convert import convert
from transfuzz.program import walk
from transfuzz.program.construct import Construct
from transfuzz.program.known import Values
from transfuzz.program.names import Use
from transfuzz.program.syntax import Block, Program, Statement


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
        self.statements = [in_jit(self.statements, {name: self._aliases.pop(name) for name in names})]

    def into(self, program: Program, old: Statement) -> Program:
        def edit(node: Any) -> Any:
            if isinstance(node, Block) and old in node.statements:
                at = node.statements.index(old)
                return Block((*node.statements[:at], *self.statements, *node.statements[at + 1 :]))
            return node

        return walk.substitute(walk.rewrite(program, edit), self._aliases)


def inlined(node: Construct, values: Values) -> Iterator[Splice]:
    """For each function that `node` takes, its body in place of `node`."""
    for branch, (body, results) in enumerate(node.functions()):
        if not (results or node.outputs_when_inlined(branch)):
            continue
        splice = Splice(values)
        for param, value in node.params_when_inlined().items():
            splice.alias(param, value)
        splice.statements += body.statements
        sources = node.outputs_when_inlined(branch)
        for name in walk.defined(node):
            splice.alias(name, sources[name] if name in sources else results[0].id)
        yield splice
