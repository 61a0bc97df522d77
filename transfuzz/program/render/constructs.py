"""The source of each kind of statement."""

from collections.abc import Sequence
from typing import Any

from transfuzz.program import ops, walk
from transfuzz.program.render.rules import define_custom
from transfuzz.program.render.text import call, filled, literal, pack, pack_arguments
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import (
    AnyConstruct,
    Apply,
    Arg,
    Block,
    Cond,
    Constant,
    CustomJvp,
    CustomVjp,
    Grad,
    Jit,
    Jvp,
    Odeint,
    Output,
    Packing,
    Scan,
    Statement,
    Use,
    Vjp,
    Vmap,
)
from transfuzz.worker.trees import tree_map

# What a statement comes to: the pytree of values that it defines, and the expression that computes them.
Written = tuple[Any, str]

TIME_STEP = 0.25
SOLVER_TOLERANCE = 1e-6


def write_block(w: Writer, block: Block) -> None:
    for statement in block.statements:
        w.bind(*write_statement(w, statement))


def write_statement(w: Writer, node: Statement) -> Written:
    match node:
        case Constant():
            return node.name, literal(node)
        case Apply():
            extra: list[object] = [] if node.shape is None else [node.shape]
            extra += [ops.THRESHOLD] if isinstance(ops.OPS[node.op], ops.Comparison) else []
            return node.name, call(f"jnp.{node.op}", *map(w.show, node.operands), *extra)
        case Jit():
            f = _function(w, node, "f", _params(node, node.args), _results(node, node.outputs))
            return _names(node, node.outputs), call(call("jax.jit", f), *_values(w, node, node.args))
        case Vmap():
            return _vmap(w, node)
        case Grad():
            return _grad(w, node)
        case Vjp():
            return _vjp(w, node)
        case Jvp():
            return _jvp(w, node)
        case Scan():
            return _scan(w, node)
        case Cond():
            return _cond(w, node)
        case Odeint():
            return _odeint(w, node)
        case CustomJvp() | CustomVjp():
            return _custom(w, node)


def _params(node: AnyConstruct, args: Sequence[Arg]) -> tuple[Any, ...]:
    return pack_arguments(node.takes, [arg.param for arg in args])


def _values(w: Writer, node: AnyConstruct, args: Sequence[Arg]) -> tuple[Any, ...]:
    return pack_arguments(node.takes, [w.show(arg.value) for arg in args])


def _results(node: AnyConstruct, outputs: Sequence[Output]) -> Any:
    return pack(node.returns, [out.value for out in outputs])


def _names(node: AnyConstruct, outputs: Sequence[Output]) -> Any:
    return pack(node.returns, [out.name for out in outputs])


def _direction(w: Writer, direction: Use | None, primal: Use) -> str:
    return w.show(direction) if direction else filled("ones", w.type(primal))


def _body(w: Writer, block: Block, results: Any) -> tuple[Writer, str]:
    """Writes `block` in a scope of its own, and gives the expression that it returns."""
    inner = w.nested()
    write_block(inner, Block(block.statements[:-1]))
    for last in block.statements[-1:]:
        tree, expression = write_statement(inner, last)
        if tree_map(lambda name: name.id, tree) == tree_map(lambda result: result.id, results):
            return inner, expression
        inner.bind(tree, expression)
    return inner, inner.show(results)


def _function(
    w: Writer, node: AnyConstruct, stem: str, params: Sequence[Any], results: Any, block: Block | None = None
) -> str:
    parameters = w.parameters(params)
    return w.home(walk.captured(node)).function(stem, parameters, *_body(w, block or node.body, results))


def _vmap(w: Writer, node: Vmap) -> Written:
    f = _function(w, node, "each", _params(node, node.args), _results(node, node.outputs))
    axes = {}
    if any(arg.axis != 0 for arg in node.args):
        axes["in_axes"] = pack_arguments(node.takes, [arg.axis for arg in node.args])
    if any(out.axis != 0 for out in node.outputs):
        axes["out_axes"] = pack(node.returns, [out.axis for out in node.outputs])
    return _names(node, node.outputs), call(call("jax.vmap", f, **axes), *_values(w, node, node.args))


def _grad(w: Writer, node: Grad) -> Written:
    params = _params(node, node.args)
    f = _function(w, node, "loss", [*(arg.param for arg in node.fixed), *params], node.loss)
    positions = pack(Packing.PLAIN, range(len(node.fixed), len(node.fixed) + len(params)))
    derivative = call(
        "jax.value_and_grad" if node.value else "jax.grad", f, *([positions] if positions else [])
    )
    expression = call(derivative, *(w.show(arg.value) for arg in node.fixed), *_values(w, node, node.args))
    gradients = pack(node.takes, [arg.gradient for arg in node.args])
    return (node.value, gradients) if node.value else gradients, expression


def _vjp(w: Writer, node: Vjp) -> Written:
    f = _function(w, node, "f", _params(node, node.args), _results(node, node.outputs))
    [out], pull_back = w.parameters([_names(node, node.outputs)]), w.fresh("pull_back")
    w.emit(f"{out}, {pull_back} = {call('jax.vjp', f, *_values(w, node, node.args))}")
    cotangent = pack(node.returns, [_direction(w, out.cotangent, out.value) for out in node.outputs])
    return pack_arguments(node.takes, [arg.gradient for arg in node.args]), call(pull_back, cotangent)


def _jvp(w: Writer, node: Jvp) -> Written:
    f = _function(w, node, "f", _params(node, node.args), _results(node, node.outputs))
    tangents = pack_arguments(node.takes, [_direction(w, arg.tangent, arg.value) for arg in node.args])
    tree = _names(node, node.outputs), pack(node.returns, [out.tangent for out in node.outputs])
    return tree, call("jax.jvp", f, _values(w, node, node.args), tangents)


def _scan(w: Writer, node: Scan) -> Written:
    params = [pack(node.takes, [arg.param for arg in args]) for args in (node.states, node.args)]
    init, xs = (pack(node.takes, [w.show(arg.value) for arg in args]) for args in (node.states, node.args))
    results = pack(node.takes, [state.update for state in node.states]), _results(node, node.outputs)
    options: dict[str, object] = {} if node.args else {"length": node.length}
    options |= {"reverse": True} if node.reverse else {}
    tree = pack(node.takes, [state.name for state in node.states]), _names(node, node.outputs)
    return tree, call("lax.scan", _function(w, node, "step", params, results), init, xs, **options)


def _cond(w: Writer, node: Cond) -> Written:
    # One operand, packed, is the only form that every JAX takes.
    params = [pack(node.takes, [arg.param for arg in node.args])]
    branches = [
        _function(w, node, stem, params, pack(node.returns, results), block)
        for stem, (block, results) in zip(["if_true", "if_false"], walk.functions(node), strict=True)
    ]
    operand = pack(node.takes, [w.show(arg.value) for arg in node.args])
    return _names(node, node.outputs), call("lax.cond", w.show(node.predicate), *branches, operand)


def _odeint(w: Writer, node: Odeint) -> Written:
    params = [pack(node.takes, [state.param for state in node.states]), node.time, *_params(node, node.args)]
    dynamics = _function(
        w, node, "dynamics", params, pack(node.takes, [state.update for state in node.states])
    )
    start = pack(node.takes, [w.show(state.value) for state in node.states])
    times = f"jnp.array({[TIME_STEP * point for point in range(node.points)]})"
    tolerances = {"rtol": SOLVER_TOLERANCE, "atol": SOLVER_TOLERANCE}
    expression = call("odeint", dynamics, start, times, *_values(w, node, node.args), **tolerances)
    return pack(node.takes, [state.name for state in node.states]), expression


def _custom(w: Writer, node: CustomJvp | CustomVjp) -> Written:
    home = w.home(walk.captured(node) | ({node.mark.id} if node.mark else set()))
    nondiff, args = w.parameters(arg.param for arg in node.nondiff), w.parameters(_params(node, node.args))
    inner, result = _body(w, node.body, _results(node, node.outputs))
    function, leading = define_custom(home, node, nondiff, args, inner, result)
    leading += [w.show(arg.value) for arg in node.nondiff]
    return _names(node, node.outputs), call(function, *leading, *_values(w, node, node.args))
