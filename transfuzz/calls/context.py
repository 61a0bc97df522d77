"""The transformations around a call."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

FORWARD, REVERSE = ("jvp", "jacfwd"), ("grad", "jacrev")
DERIVATIVES = FORWARD + REVERSE
LOOPS = "vmap", "scan"
INNER = "<f>"  # in a layer's body, the function that it transforms


@dataclass(frozen=True)
class Layer:
    kind: str
    chosen: tuple[str, ...] = ()  # the arguments that it maps, scans or differentiates
    closed: tuple[str, ...] = ()  # those that it closes over and could have passed
    axes: tuple[int, ...] = ()  # of a `vmap`, for each chosen argument. A leaf with too few gets its last
    body: str = ""  # of its function, in place of the usual one

    def __str__(self) -> str:
        closed = [f"closes over {','.join(self.closed)}"] if self.closed else []
        axes = list(dict.fromkeys(self.axes or [0]))
        place = {0: "", -1: "last axis"}.get(axes[0], f"axis {axes[0]}")
        place = f"axes {','.join(map(str, self.axes))}" if axes[1:] else place
        details = "; ".join(filter(None, [",".join(self.chosen), *closed, place]))
        return f"{self.kind}({details})" if details else self.kind

    def axis_of(self, name: str) -> int:
        return self.axes[self.chosen.index(name)] if self.axes else 0

    def on_axis(self, axis: int) -> Layer:
        return replace(self, axes=(axis,) * len(self.chosen) if axis else ())

    def repeats(self, other: Layer) -> bool:
        """Whether a fault of `other` would show here too. Reverse mode uses the rules of forward mode."""
        if other.kind not in DERIVATIVES:
            return self.kind == other.kind
        return self.kind in (DERIVATIVES if other.kind in FORWARD else REVERSE) and {*other.chosen} <= {
            *self.chosen
        }


@dataclass(frozen=True)
class Context:
    layers: tuple[Layer, ...] = ()  # outermost first; none for the plain call

    def __str__(self) -> str:
        return " > ".join(map(str, self.layers))

    @classmethod
    def of(cls, *layers: Layer) -> Context:
        return cls(layers)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Context:
        layers = data["layers"]
        return cls(tuple(Layer(x["kind"], (*x["chosen"],), (*x["closed"],), (*x["axes"],)) for x in layers))

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(layer.kind for layer in self.layers)

    @property
    def order(self) -> int:
        """Of its derivatives."""
        return sum(kind in DERIVATIVES for kind in self.kinds)

    @property
    def is_derivative(self) -> bool:
        """And nothing else."""
        return self.order == len(self.layers) > 0

    @property
    def inner(self) -> Context:
        return Context(self.layers[1:])

    def without_mesh(self) -> Context:
        """A `shard_map` that gives each device one example means the same as a `vmap`."""
        return Context(tuple(replace(x, kind="vmap") if x.kind == "shard_map" else x for x in self.layers))

    def repeats(self, other: Context) -> bool:
        """Whether it has all the layers of `other`, in their order, and so would show the same faults."""
        remaining = iter(self.layers)
        return all(any(own.repeats(layer) for own in remaining) for layer in other.layers)

    def smaller(self) -> list[Context]:
        return [Context(self.layers[:i] + self.layers[i + 1 :]) for i in range(len(self.layers))]
