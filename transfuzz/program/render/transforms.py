"""The source of `jit` and its like, `vmap` and the derivatives."""

from typing import Any

from transfuzz.program import syntax as s
from transfuzz.program.render.statements import Written, function, names, params, results, values, write
from transfuzz.program.render.text import AXIS, call, display, filled, given, pack, pack_arguments
from transfuzz.program.render.writer import Writer


@write.register
def _call(node: s.Call, w: Writer) -> Written:
    static, positions = node.static, tuple(range(len(node.static)))
    parameters = [*(arg.param for arg in static), *params(node, node.args)]
    f = function(w, node, "f", parameters, results(node, node.outputs))
    arguments = [*(w.show(arg.value) for arg in static), *values(w, node, node.args)]
    match node:
        case _ if w.for_model:
            staged = call("jax.jit", f)
        case s.Jit():
            if node.donates:
                arguments[len(static)] = call("jnp.multiply", arguments[len(static)], 1)
            options = given(
                static_argnums=positions,
                donate_argnums=node.donates and (len(static),),
                inline=node.inline,
                keep_unused=node.keep_unused,
            )
            staged = call("jax.jit", f, **options)
        case s.Checkpoint():
            policy = node.policy and f"jax.checkpoint_policies.{node.policy}{s.POLICIES[node.policy]}"
            options = {} if node.prevent_cse else {"prevent_cse": False}
            staged = call("jax.checkpoint", f, **given(policy=policy, static_argnums=positions), **options)
        case s.CustomVmap():
            staged = _custom_vmap(w, node, f)
        case _:
            staged, hoisted = w.fresh("converted"), w.fresh("hoisted")
            arguments = [w.named(display(argument)) for argument in arguments]
            w.emit(f"{staged}, {hoisted} = {call('jax.closure_convert', f, *arguments)}")
            arguments.append(f"*{hoisted}")
    return names(node, node.outputs), call(staged, *arguments)


def _custom_vmap(w: Writer, node: s.CustomVmap, f: str) -> str:
    if node.sequential:
        return call("jax.custom_batching.sequential_vmap", f)
    f, name, rule = w.named(f, "f"), w.fresh("custom"), w.nested()
    rule.emit(
        "in_axes = jax.tree_util.tree_map(lambda is_batched: 0 if is_batched else None, tuple(batched))"
    )
    result = (
        call(call("jax.vmap", f, "in_axes", axis_size="size"), "*args"),
        pack(node.returns, [True] * len(node.outputs)),
    )
    w.emit(f"{name} = {call('jax.custom_batching.custom_vmap', f)}")
    w.emit(
        call(f"{name}.def_vmap", w.function("vmap_rule", ["size", "batched", "*args"], rule, display(result)))
    )
    return name


@write.register
def _vmap(node: s.Vmap, w: Writer) -> Written:
    return write_map("jax.vmap", node, w)


def write_map(name: str, node: s.Vmap, w: Writer) -> Written:
    f = function(w, node, "each", params(node, node.args), results(node, node.outputs))
    options = given(axis_name=node.named and AXIS)
    if any(arg.axis != 0 for arg in node.args):
        options["in_axes"] = pack_arguments(node.takes, [arg.axis for arg in node.args])
    if any(out.axis != 0 for out in node.outputs):
        options["out_axes"] = pack(node.returns, [out.axis for out in node.outputs])
    return names(node, node.outputs), call(call(name, f, **options), *values(w, node, node.args))


@write.register
def _jacobian(node: s.Jacobian, w: Writer) -> Written:
    varied, aux = params(node, node.args), names(node, node.aux)
    returned = (node.loss, results(node, node.aux)) if node.aux else node.loss
    f = function(w, node, "loss", [*(arg.param for arg in node.fixed), *varied], returned)
    positions = pack(s.Packing.PLAIN, range(len(node.fixed), len(node.fixed) + len(varied)))
    tree: Any = pack(node.takes, [arg.gradient for arg in node.args])
    if isinstance(node, s.Grad) and node.value:
        name, tree = "value_and_grad", ((node.value, aux) if node.aux else node.value, tree)
    else:
        name, tree = node.keyword, (tree, aux) if node.aux else tree
    derivative = call(f"jax.{name}", f, *([positions] if positions else []), **given(has_aux=bool(node.aux)))
    return tree, call(derivative, *(w.show(arg.value) for arg in node.fixed), *values(w, node, node.args))


def _direction(w: Writer, direction: s.Use | None, primal: s.Use) -> str:
    return w.show(direction) if direction else filled("ones", w.type(primal))


@write.register
def _vjp(node: s.Vjp, w: Writer) -> Written:
    f = function(w, node, "f", params(node, node.args), results(node, node.outputs))
    [out], pull_back = w.parameters([names(node, node.outputs)]), w.fresh("pull_back")
    w.emit(f"{out}, {pull_back} = {call('jax.vjp', f, *values(w, node, node.args))}")
    cotangent = pack(node.returns, [_direction(w, out.cotangent, out.value) for out in node.outputs])
    return pack_arguments(node.takes, [arg.gradient for arg in node.args]), call(pull_back, cotangent)


@write.register
def _linear_transpose(node: s.LinearTranspose, w: Writer) -> Written:
    f = function(w, node, "linear", params(node, node.args), node.result)
    transposed = call("jax.linear_transpose", f, *values(w, node, node.args))
    tree = pack_arguments(node.takes, [arg.gradient for arg in node.args])
    return tree, call(transposed, _direction(w, node.cotangent, node.result))


@write.register
def _jvp(node: s.Jvp, w: Writer) -> Written:
    f = function(w, node, "f", params(node, node.args), results(node, node.outputs))
    tangents = pack_arguments(node.takes, [_direction(w, arg.tangent, arg.value) for arg in node.args])
    pushed = pack(node.returns, [out.tangent for out in node.outputs])
    if not isinstance(node, s.Linearize):
        return (names(node, node.outputs), pushed), call("jax.jvp", f, values(w, node, node.args), tangents)
    [out], push = w.parameters([names(node, node.outputs)]), w.fresh("push")
    w.emit(f"{out}, {push} = {call('jax.linearize', f, *values(w, node, node.args))}")
    return pushed, call(push, *tangents)
