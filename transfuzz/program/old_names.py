"""What earlier releases of JAX called things. A program is written with today's names if its JAX has them."""

from collections.abc import Container

SET_MESH, RESHARD, AUTO_AXES = "jax.set_mesh", "jax.sharding.reshard", "jax.sharding.auto_axes"
SHARD_MAP, PCAST = "jax.shard_map", "jax.lax.pcast"
NEW_REF, FREEZE, HI_PRIMITIVE = "jax.new_ref", "jax.freeze", "jax.experimental.hijax.HiPrim"

OLD_NAMES = {
    SET_MESH: "jax.sharding.use_mesh",
    RESHARD: "jax.experimental.shard.reshard",
    AUTO_AXES: "jax.experimental.shard.auto_axes",
    SHARD_MAP: "jax.experimental.shard_map.shard_map",
    PCAST: "jax.lax.pvary",
    NEW_REF: "jax.array_ref",
    FREEZE: "jax.ref.freeze",
    HI_PRIMITIVE: "jax.experimental.hijax.VJPHiPrimitive",
}
# An old name is older than these, which the text that has it uses too.
COMPANIONS = {
    SET_MESH: ("jax.sharding.AxisType", "jax.make_mesh(axis_types)"),
    HI_PRIMITIVE: ("jax.experimental.hijax.instantiate_zeros", "jax.experimental.hijax.Zero"),
}


def lacking(features: Container[str]) -> tuple[str, ...]:
    """Today's names for which such a JAX has only the old one."""
    return tuple(
        name
        for name, old in OLD_NAMES.items()
        if name not in features and all(each in features for each in (old, *COMPANIONS.get(name, ())))
    )
