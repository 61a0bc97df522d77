"""The source of loops, branches and solvers."""

from collections.abc import Sequence
from typing import Any

from transfuzz.program import syntax as s
from transfuzz.program import walk
from transfuzz.program.render.statements import Written, function, names, params, results, values, write
from transfuzz.program.render.text import call, display, given, pack
from transfuzz.program.render.writer import Writer

TIME_STEP = 0.25
SOLVER_TOLERANCE = 1e-6


def _param(node: s.Construct, args: Sequence[s.Arg]) -> Any:
    """All of `args`, as one parameter."""
    return pack(node.takes, [arg.param for arg in args])


def _value(w: Writer, node: s.Construct, args: Sequence[s.Arg]) -> Any:
    return pack(node.takes, [w.show(arg.value) for arg in args])


def _updates(node: s.Scan | s.Loop | s.Odeint) -> Any:
    return pack(node.takes, [state.update for state in node.states])


def _finals(node: s.Scan | s.Loop | s.Odeint) -> Any:
    return pack(node.takes, [state.name for state in node.states])


@write.register
def _scan(node: s.Scan, w: Writer) -> Written:
    parameters = _param(node, node.states), _param(node, node.args)
    step = function(w, node, "step", parameters, (_updates(node), results(node, node.outputs)))
    options: dict[str, object] = {} if node.args else {"length": node.length}
    options |= given(reverse=node.reverse, unroll=node.unroll > 1 and node.unroll)
    expression = call("lax.scan", step, _value(w, node, node.states), _value(w, node, node.args), **options)
    return (_finals(node), names(node, node.outputs)), expression


@write.register
def _map(node: s.Map, w: Writer) -> Written:
    f = function(w, node, "each", [_param(node, node.args)], results(node, node.outputs))
    expression = call("lax.map", f, _value(w, node, node.args), **given(batch_size=node.batch_size))
    return names(node, node.outputs), expression


@write.register
def _loop(node: s.Loop, w: Writer) -> Written:
    start, init = w.show(node.start) if node.start else "0", _value(w, node, node.states)
    parameters = node.counter, _param(node, node.states)

    def counted(inner: Writer, result: str) -> str:
        if w.for_model or not (isinstance(node, s.WhileLoop) and node.in_place):
            return display((f"{w.show(node.counter)} + 1", result))
        inner.emit(f"state, count = {result}, {w.show(node.counter)}")
        inner.emit("count += 1")
        return "(count, state)"

    if isinstance(node, s.ForiLoop):
        step = function(w, node, "step", parameters, _updates(node))
        options = given(unroll=node.unroll > 1 and node.unroll)
        expression = call("lax.fori_loop", start, w.show(node.stop), step, init, **options)
    else:
        step = function(w, node, "step", [parameters], _updates(node), around=counted)
        goes_on = f"lambda carry: carry[0] < {w.show(node.stop)}"
        expression = call("lax.while_loop", goes_on, step, (start, init)) + "[1]"
    return _finals(node), call("lax.stop_gradient", expression) if node.stopped else expression


@write.register
def _cond(node: s.Cond, w: Writer) -> Written:
    parameters = params(node, node.args) if node.spread else [_param(node, node.args)]
    operands = values(w, node, node.args) if node.spread else [_value(w, node, node.args)]
    if_true, if_false = (
        function(w, node, stem, parameters, pack(node.returns, returned), block)
        for stem, (block, returned) in zip(["if_true", "if_false"], walk.functions(node), strict=True)
    )
    if isinstance(node, s.Switch):
        branches: list[Any] = [[if_true if is_true else if_false for is_true in node.branches]]
    else:
        branches = [if_true, if_false]
    return names(node, node.outputs), call(
        f"lax.{node.keyword}", w.show(node.predicate), *branches, *operands
    )


@write.register
def _odeint(node: s.Odeint, w: Writer) -> Written:
    parameters = [_param(node, node.states), node.time, *params(node, node.args)]
    dynamics, start = function(w, node, "dynamics", parameters, _updates(node)), _value(w, node, node.states)
    times = f"jnp.array({[TIME_STEP * point for point in range(node.points)]})"
    tolerances = {"rtol": SOLVER_TOLERANCE, "atol": SOLVER_TOLERANCE}
    return _finals(node), call("odeint", dynamics, start, times, *values(w, node, node.args), **tolerances)


def _driven(w: Writer, node: s.Driven, stem: str, parameters: list[str], form: str) -> str:
    """`form` is formatted with the drive."""
    return function(w, node, stem, parameters, node.drive, around=lambda inner, drive: form.format(drive))


@write.register
def _associative_scan(node: s.AssociativeScan, w: Writer) -> Written:
    a, b = w.fresh("left"), w.fresh("right")
    f = _driven(w, node, "combine", [a, b], f"jnp.{node.op}(jnp.{node.op}({a}, {b}), {{}})")
    options = given(reverse=node.reverse, axis=node.axis)
    return node.name, call("lax.associative_scan", f, w.show(node.operand), **options)


@write.register
def _custom_root(node: s.CustomRoot, w: Writer) -> Written:
    x = w.fresh("root")
    f = _driven(w, node, "residual", [x], f"jnp.subtract(jnp.sinh({x}), {{}})")
    solution: Any = "jnp.arcsinh(jnp.subtract(jnp.sinh(guess), fn(guess)))"
    tree: Any = node.name
    if node.aux:
        solution = solution, pack(node.returns, [w.show(each.value) for each in node.aux])
        tree = tree, pack(node.returns, [each.name for each in node.aux])
    solve = w.function("solve", ["fn", "guess"], w.nested(), display(solution))
    divide = "lambda fn, rhs: rhs / fn(jnp.ones_like(rhs))"
    return tree, call(
        "lax.custom_root", f, w.show(node.operand), solve, divide, **given(has_aux=bool(node.aux))
    )


@write.register
def _custom_linear_solve(node: s.CustomLinearSolve, w: Writer) -> Written:
    x = w.fresh("vector")
    matvec = _driven(w, node, "matvec", [x], f"jnp.multiply(jnp.cosh({{}}), {x})")
    solve = w.function(
        "solve", ["fn", "rhs"], w.nested(), "jnp.divide(rhs, fn(jnp.ones_like(rhs)))", named=True
    )
    options = {"symmetric": True} if node.symmetric else {"transpose_solve": solve}
    return node.name, call("lax.custom_linear_solve", matvec, w.show(node.operand), solve, **options)
