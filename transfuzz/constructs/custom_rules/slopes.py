"""Differentiates an elementwise body symbolically, for rules that look written by hand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

from transfuzz.ops.apply import Apply
from transfuzz.ops.meanings.elementwise import ARITHMETIC
from transfuzz.ops.meanings.groups import OPS
from transfuzz.ops.meanings.op import Elementwise
from transfuzz.program import walk
from transfuzz.program.known import Known
from transfuzz.program.names import Def, Use
from transfuzz.program.syntax import Constant, Statement
from transfuzz.program.text.constants import literal
from transfuzz.program.text.expressions import call
from transfuzz.program.text.writer import Writer
from transfuzz.program.types import FLOAT, Shape, broadcasts

if TYPE_CHECKING:
    from transfuzz.constructs.custom_rules import Custom

_BY_HAND = {op.name for op in ARITHMETIC if isinstance(op, Elementwise) and op.slopes}


@dataclass(frozen=True)
class Term:
    text: str
    shape: Shape = ()
    is_number: bool = False


ONE = Term("1.0", is_number=True)


def _as_term(x: Term | float) -> Term:
    return x if isinstance(x, Term) else Term(repr(x), is_number=True)


class _Printer:
    """Stands in for `jnp`: its functions return their own call."""

    def __getattr__(self, op: str) -> Callable[..., Term]:
        def apply(*operands: Term | float) -> Term:
            terms = [_as_term(operand) for operand in operands]
            return Term(call(f"jnp.{op}", *(t.text for t in terms)), max((t.shape for t in terms), key=len))

        return apply


_jnp = _Printer()


def product(a: Term, b: Term) -> Term:
    return b if a == ONE else a if b == ONE else _jnp.multiply(a, b)


def total(terms: Iterable[Term]) -> Term | None:
    """None stands for zero."""
    listed = list(terms)
    return reduce(_jnp.add, listed) if listed else None


def slopes(w: Writer, node: Custom, params: Mapping[int, str]) -> dict[tuple[int, int], Term]:
    """The derivative of output `i` with respect to argument `j` under `(i, j)`, unless it is zero.

    `params` gives the expression for each of the body's params, where the slopes are to be used.
    """
    made = {s.name.id: s for s in node.body.statements if isinstance(s, Constant | Apply)}

    def value(use: Use) -> Term:
        match made.get(use.id):
            case Apply() as apply:
                return _as_term(getattr(_jnp, apply.op)(*map(value, apply.operands)))
            case Constant() as constant:
                return Term(
                    literal(constant.type, constant.origin, constant.fill, constant.seed), constant.type.shape
                )
            case _:
                return Term(params.get(use.id) or w.show(use), w.type(use).shape)

    def slope(use: Use, param: Def) -> Term | None:
        apply = made.get(use.id)
        if not isinstance(apply, Apply):
            return ONE if use.id == param.id else None
        op = OPS[apply.op]
        assert isinstance(op, Elementwise)
        chain = zip(
            (each(_jnp, *map(value, apply.operands)) for each in op.slopes), apply.operands, strict=True
        )
        return total(product(_as_term(outer), inner) for outer, x in chain if (inner := slope(x, param)))

    return {
        (i, j): term
        for i, out in enumerate(node.outputs)
        for j, arg in enumerate(node.args)
        if (term := slope(out.value, arg.param))
    }


def is_elementwise(node: Custom, known: Known) -> bool:
    def is_simple(statement: Statement) -> bool:
        if not isinstance(statement, Apply):
            return isinstance(statement, Constant)
        shape = known.type(statement.name).shape
        return statement.op in _BY_HAND and all(
            broadcasts(known.type(x).shape, shape) for x in statement.operands
        )

    is_real = all(known.type(use).dtype in FLOAT for use in walk.find(Use, node))
    return is_real and all(map(is_simple, node.body.statements))
