"""The source of `pmap` and `shard_map`. For the model, each is a `vmap`."""

from transfuzz.program import syntax as s
from transfuzz.program import walk
from transfuzz.program.render.statements import Written, names, params, values, write, write_block
from transfuzz.program.render.text import AXIS, call, display, pack, pack_arguments
from transfuzz.program.render.transforms import write_map
from transfuzz.program.render.writer import Writer

# For a repro. A worker has its devices from the start, and some releases refuse this line after that.
SET_DEVICES = f'jax.config.update("jax_num_cpu_devices", {s.DEVICES})'


def needs_devices(text: str) -> bool:
    return "jax.pmap(" in text or "jax.shard_map(" in text


@write.register
def _pmap(node: s.Pmap, w: Writer) -> Written:
    if w.for_model:
        return write_map("jax.vmap", node, w)
    return write_map("jax.pmap", node, w)


@write.register
def _shard_map(node: s.ShardMap, w: Writer) -> Written:
    if w.for_model:
        return write_map("jax.vmap", node, w)
    w.prelude(f"mesh = jax.sharding.Mesh(jax.devices(), [{AXIS}])")
    options = {
        "mesh": "mesh",
        "in_specs": pack_arguments(node.takes, [_spec(arg.axis) for arg in node.args]),
        "out_specs": pack(node.returns, [_spec(out.axis) for out in node.outputs]),
        **({} if node.check_vma else {"check_vma": False}),
    }
    mapped = call("jax.shard_map", _on_blocks(node, w), **options)
    return names(node, node.outputs), call(mapped, *values(w, node, node.args))


def _spec(axis: int | None) -> str:
    return call("jax.P", *([] if axis is None else [*[None] * axis, AXIS]))


def _on_blocks(node: s.ShardMap, w: Writer) -> str:
    """Its function takes and gives blocks of one row, where its body has the row."""
    signature, inner = w.parameters(params(node, node.args)), w.nested()
    for arg in node.args:
        if arg.axis is not None:
            w.spell(arg.param, f"{w.show(arg.param)}[{':, ' * arg.axis}0]")
    write_block(inner, node.body)
    blocks = [
        w.show(out.value) if out.axis is None else call("jnp.expand_dims", w.show(out.value), out.axis)
        for out in node.outputs
    ]
    result = display(pack(node.returns, blocks))
    return w.home(walk.captured(node)).function("each", signature, inner, result, node.twice)
