"""Meshes of devices, and how a value is laid out on one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import prod

from transfuzz.program.nodes import Node, option
from transfuzz.program.types import Shape, require

CPU_DEVICES = 4  # that a worker for programs starts JAX with

Names = tuple[str, ...]  # of mesh axes


@dataclass(frozen=True)
class MeshAxis(Node):
    name: str
    size: int
    explicit: bool = option(False)  # or else Auto


@dataclass(frozen=True)
class Mesh(Node):
    axes: tuple[MeshAxis, ...]
    is_set: bool = option(False)  # with `jax.set_mesh`; or else it is passed to whatever needs it
    checked: bool = option(False)  # the text asserts the shardings that constructs promise

    @property
    def sizes(self) -> dict[str, int]:
        return {axis.name: axis.size for axis in self.axes}

    def devices(self, names: Iterable[str] | None = None) -> int:
        """Along these axes, or in all."""
        return prod(self.sizes[name] for name in (self.sizes if names is None else names))


@dataclass(frozen=True)
class Spec(Node):
    """A `PartitionSpec`. It has one spelling, since `dims` ends at the last one that is sharded."""

    dims: tuple[Names, ...] = option(())
    reduced: Names = option(())
    unreduced: Names = option(())

    def __post_init__(self) -> None:
        last = max((i for i, names in enumerate(self.dims) if names), default=-1)
        object.__setattr__(self, "dims", self.dims[: last + 1])

    def __str__(self) -> str:
        dims = [repr(names if len(names) > 1 else names[0]) if names else "None" for names in self.dims]
        sets = [
            f"{key}={{{repr([*names])[1:-1]}}}"
            for key in ("reduced", "unreduced")
            if (names := vars(self)[key])
        ]
        return f"P({', '.join(dims + sets)})".replace("'", '"')

    @property
    def sharding_axes(self) -> Names:
        return tuple(name for names in self.dims for name in names)

    @property
    def axes(self) -> Names:
        return *self.sharding_axes, *self.reduced, *self.unreduced

    @property
    def cotangent(self) -> "Spec":
        return Spec(self.dims, self.unreduced, self.reduced)

    def at(self, dim: int) -> Names:
        return self.dims[dim] if dim < len(self.dims) else ()

    def with_dim(self, dim: int, names: Names = ()) -> "Spec":
        return replace(self, dims=(*map(self.at, range(dim)), names, *self.dims[dim:]))

    def without_dim(self, dim: int) -> "Spec":
        return replace(self, dims=self.dims[:dim] + self.dims[dim + 1 :])

    def over(self, axes: Iterable[str]) -> "Spec":
        """With no other axes."""
        kept = set(axes).__contains__
        dims = tuple(tuple(filter(kept, names)) for names in self.dims)
        return Spec(dims, tuple(filter(kept, self.reduced)), tuple(filter(kept, self.unreduced)))

    def block(self, shape: Shape, mesh: Mesh) -> Shape:
        """What one device has of an array."""
        require(len(self.dims) <= len(shape), "a spec has more dimensions than its array")
        parts = [mesh.devices(self.at(dim)) for dim in range(len(shape))]
        require(not any(size % n for size, n in zip(shape, parts, strict=True)), "the shards are uneven")
        return tuple(size // n for size, n in zip(shape, parts, strict=True))


REPLICATED = Spec()


@dataclass(frozen=True)
class MeshContext:
    """What the axes of the mesh are where a statement stands."""

    mesh: Mesh
    explicit: Names  # those that types show
    manual: Names = ()
    mapped: Names = ()  # by a `vmap`, and so hidden from its function
    varying: Names = ()  # the manual ones that types show, under `check_vma`

    @classmethod
    def of(cls, mesh: Mesh | None) -> "MeshContext | None":
        if mesh is None:
            return None
        explicit = tuple(axis.name for axis in mesh.axes if axis.explicit)
        require(mesh.axes and (mesh.is_set or not explicit), "explicit axes need a mesh that is set")
        return cls(mesh, explicit)

    @property
    def free(self) -> Names:
        """Those that a spec may name."""
        return tuple(name for name in self.mesh.sizes if name not in self.manual + self.mapped)

    def allow(self, spec: Spec, axes: Iterable[str]) -> None:
        """Requires that `spec` name only these, and none of them twice."""
        named = set(spec.axes)
        require(len(named) == len(spec.axes) and named <= {*axes} & {*self.free}, "no such mesh axis")
        require({*spec.reduced, *spec.unreduced} <= {*self.explicit}, "only explicit axes are reduced")
