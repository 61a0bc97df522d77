"""What surrounds a call and its context: a flag, a mesh, an earlier call."""

import math
from dataclasses import dataclass

from transfuzz.language import DEVICES, Language
from transfuzz.program.old_names import HI_PRIMITIVE, RESHARD, SET_MESH

EXPLICIT, AUTO, UNSET = "Explicit", "Auto", "unset"  # the last is a mesh that is not the current one
_AXES = '("x", "y", "one")'
_DEVICE_PUT = "jax.device_put(array, jax.sharding.NamedSharding(mesh, spec))"


@dataclass(frozen=True)
class Scene:
    flag: str = ""  # with its value
    mesh: str = ""  # the text that makes it
    devices: int = 1
    within: str = ""  # the context manager that makes the mesh the current one
    placing: str = ""  # puts `array` on the mesh with `spec`
    boxing: str = ""  # gives a hijax type's `boxed`, `unboxed` and `Along`
    earlier: str = ""  # the arguments of another call, which comes first
    is_earlier_outside: bool = False  # that call comes before the flag and the mesh are set
    specs: tuple[str, ...] = ()  # that the leaves of the result have to have

    @classmethod
    def on(cls, mesh: str, language: Language) -> "Scene":
        """`mesh` is one of the three kinds above, or empty."""
        shape = (2, 2, 1) if mesh and DEVICES[-1] in language.features else (1, 1, 1)
        made = f"jax.make_mesh({shape}, {_AXES}, axis_types=(AxisType.{mesh},) * 3)"
        if mesh == UNSET:
            made = f"jax.sharding.Mesh(np.reshape(jax.devices()[:{math.prod(shape)}], {shape}), {_AXES})"
        return cls(
            mesh=made if mesh else "",
            devices=math.prod(shape),
            within=language.spelt(f"{SET_MESH}(mesh)") if mesh not in ("", UNSET) else "",
            placing=language.spelt(f"{RESHARD}(array, spec)") if mesh == EXPLICIT else _DEVICE_PUT,
            boxing=language.spelt(f"box_type({HI_PRIMITIVE})"),
        )

    @property
    def setting(self) -> str:
        name, _, value = self.flag.partition("=")
        return f'jax.config.update("{name}", {value})\n' * bool(name)
