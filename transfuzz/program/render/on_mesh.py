"""The text that puts a program on its mesh."""

import textwrap
from typing import Any

from transfuzz.program.mesh import CPU_DEVICES
from transfuzz.program.old_names import SET_MESH
from transfuzz.program.text.expressions import call, quoted
from transfuzz.program.text.writer import Writer

SET_DEVICES = f'jax.config.update("jax_num_cpu_devices", {CPU_DEVICES})'
WRONG_SHARDING = "wrong sharding"


def on_mesh(w: Writer) -> str:
    if (mesh := w.mesh) is None:
        return w.text()
    if mesh.devices() > 1:
        w.set_up(SET_DEVICES)
    shape, names = tuple(mesh.sizes.values()), quoted([*mesh.sizes])
    if not mesh.is_set:
        devices = call("np.reshape", f"jax.devices()[:{mesh.devices()}]", shape)
        return f"mesh = {call('jax.sharding.Mesh', devices, names)}\n{w.text()}"
    types = tuple(f"AxisType.{'Explicit' if axis.explicit else 'Auto'}" for axis in mesh.axes)
    made = call("jax.make_mesh", shape, names, axis_types=types)
    return f"mesh = {made}\nwith {w.spelling(SET_MESH)}(mesh):\n{textwrap.indent(w.text(), '    ')}"


def assert_sharded(x: Any, spec: Any) -> None:
    import jax

    def layout(spec: Any) -> Any:
        sizes = jax.sharding.get_abstract_mesh().shape
        dims = [each if isinstance(each, tuple) else (each,) for each in getattr(spec, "partitions", spec)]
        pending = [(key, getattr(spec, key, None) or ()) for key in ("reduced", "unreduced")]
        return {
            (at, name)
            for at, names in [*enumerate(dims), *pending]
            for name in names
            if sizes.get(name, 1) > 1
        }

    assert layout(jax.typeof(x).sharding.spec) == layout(spec), (
        f"wrong sharding: {jax.typeof(x)}, expected {spec}"
    )
