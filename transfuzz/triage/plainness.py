"""What is the plainer way to say the same, for each option and each construct that has one."""

from collections.abc import Iterable, Iterator
from typing import Any

from transfuzz.program import syntax as s
from transfuzz.program import walk
from transfuzz.program.check import Values
from transfuzz.program.types import SCALAR, DType, Fill, Origin, Type

# The plainest setting of each option, by the name of its field.
PLAINEST: dict[str, object] = {
    **dict.fromkeys(
        ["x64", "twice", "reverse", "named", "spread", "stopped", "in_place", "sequential"], False
    ),
    **dict.fromkeys(["inline", "keep_unused", "donates", "passes_function", "saves_output"], False),
    **dict.fromkeys(["symbolic_zeros", "none_for_zero", "optimize_remat", "adds"], False),
    **dict.fromkeys(["policy", "batch_size", "start", "gain", "row"], None),
    **dict.fromkeys(["prevent_cse", "symmetric", "check_vma"], True),
    **dict.fromkeys(["takes", "returns"], s.Packing.PLAIN),
    "flags": (),
    "unroll": 1,
    "points": 2,
    "axis": 0,
    "origin": Origin.JAX,
    "fill": Fill.MIXED,
}
# Other settings to try, which win if they make the source shorter.
ALTERNATIVES: list[tuple[type, str, Iterable[object]]] = [
    (s.Custom, "mark", [None]),
    (s.Custom, "derivation", s.Derivation),
    (s.Custom, "calls_itself", [False, True]),
    (s.Access, "name", [None]),
    (s.Access, "value", [None]),
    (s.Grad, "value", [None]),
    (s.Dual, "tangent", [None]),
    (s.Pulled, "cotangent", [None]),
    (s.LinearTranspose, "cotangent", [None]),
    (s.Scan, "length", [1]),
    (s.Switch, "branches", [(False, True)]),
    (s.Apply, "op", ["sum", "sin", "add"]),
]
PLAINER: dict[type, type[s.Construct]] = {
    s.Checkpoint: s.Jit,
    s.ClosureConvert: s.Jit,
    s.CustomVmap: s.Jit,
    s.Pmap: s.Vmap,
    s.ShardMap: s.Vmap,
    s.Jacrev: s.Grad,
    s.Jacfwd: s.Grad,
    s.Hessian: s.Grad,
    s.Linearize: s.Jvp,
    s.Map: s.Scan,
    s.ForiLoop: s.Scan,
    s.WhileLoop: s.Scan,
    s.Switch: s.Cond,
    s.CustomGradient: s.CustomVjp,
}


def plainer(node: s.Statement, values: Values) -> Iterator[list[s.Statement]]:
    """Statements that define what `node` does, though perhaps in other types."""
    if (kind := PLAINER.get(type(node))) is None:
        return
    fresh = s.Def(max(values) + 1)
    match node:
        case s.Map():
            yield [_as(kind, node, states=(), length=values[node.args[0].value.id].type.shape[0])]
        case s.Loop():
            counter = s.Constant(s.Def(node.counter.id), Type(DType.INT), Origin.JAX, seed=0)
            yield [counter, _as(kind, node, args=(), length=2)]
        case s.Switch():
            for op in ("greater", "less"):
                yield [s.Apply(fresh, op, (node.predicate,)), _as(kind, node, predicate=s.Use(fresh.id))]
        case s.Jacobian():
            body = s.Block((*node.body.statements, s.Apply(fresh, "sum", (s.Use(node.loss.id),))))
            is_scalar = values[node.loss.id].type == SCALAR
            yield [_as(kind, node) if is_scalar else _as(kind, node, body=body, loss=s.Result(fresh.id))]
            if not isinstance(node, s.Jacrev) and not node.fixed and not node.aux and len(node.args) == 1:
                [arg] = node.args
                args, outputs = (
                    (s.Dual(arg.param, arg.value, None),),
                    (s.Pushed(fresh, node.loss, arg.gradient),),
                )
                yield [_as(s.Jvp, node, args=args, outputs=outputs)]
        case _:
            yield [_as(kind, node)]


def _as(kind: Any, node: s.Statement, **changes: Any) -> s.Construct:
    shared = {
        name: getattr(node, name) for name in walk.field_names(node) if name in kind.__dataclass_fields__
    }
    construct: s.Construct = kind(**shared | changes)
    return construct
