"""Which traces own a value, and which compositions JAX has to accept.

JAX raises the same exception for a leak of its own as for a closure that it does not support, so only
a program's structure can tell a bug from a refusal. The rules here err towards refusing: that can cost
a bug, while the opposite costs a false alarm. `docs/programs.md` gives the reason for each.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

from transfuzz.program.mesh import MeshContext
from transfuzz.program.types import IllTyped, Invalid, Origin, Type


class Refused(Invalid):
    """JAX rejects this by design, or gives it no single meaning."""


class Limitation(Invalid):
    """JAX's maintainers accept that this may fail."""


class TraceKind(Enum):
    STAGING = "staged"
    BATCHING = "batched"
    FORWARD = "forward"
    REVERSE = "reverse"
    VARYING = "varying"  # no trace of JAX's: it follows what may differ along a manual axis of the mesh
    SOLVING = "time-dependent"  # no trace of JAX's: it follows what changes along an ODE's solution


@dataclass(frozen=True)
class Trace:
    depth: int
    kind: TraceKind
    hoists: bool = False  # the adjoint of an ODE differentiates every tracer that its dynamics touch
    hoists_arrays: bool = False  # and the rule of a solver every array, traced or not
    splits: bool = False  # forward mode that is taken apart, as reverse mode always is
    linear: bool = False  # it is transposed as it stands, so only linear ops may touch its tracers
    named: bool = False
    on_devices: bool = False

    @property
    def differentiates(self) -> bool:
        return self.kind in (TraceKind.FORWARD, TraceKind.REVERSE)


@dataclass(frozen=True)
class Value:
    type: Type
    owners: frozenset[Trace] = frozenset()  # the traces whose tracer it may be
    surely: frozenset[Trace] = frozenset()  # the derivatives that perturb it in every execution
    origin: Origin | None = None  # None where JAX may hand back a Python or NumPy value as it came
    is_weak: bool | None = None  # None where JAX does not promise either
    is_ref: bool = False

    def owned_by(self, kind: TraceKind) -> bool:
        return any(trace.kind is kind for trace in self.owners)

    @property
    def is_concrete(self) -> bool:
        """Whether Python can branch on it."""
        return not (self.owned_by(TraceKind.STAGING) or self.owned_by(TraceKind.BATCHING))

    @property
    def passed_origin(self) -> Origin | None:
        """Its origin once it has gone through a construct, which may or may not have converted it."""
        return Origin.JAX if self.origin is Origin.JAX else None

    @property
    def is_linear(self) -> bool:
        return any(trace.linear for trace in self.owners)


def array(type: Type) -> Value:
    """One that is sure to be a JAX array."""
    return Value(type, origin=Origin.JAX)


def accept_choice(deciding: Iterable[Value]) -> None:
    """Of a branch, a number of rounds or a row that turns on these."""
    if any(value.owned_by(TraceKind.SOLVING) for value in deciding):
        raise Refused("dynamics that jump have no derivative that solvers agree on")


@dataclass(frozen=True)
class Axis:
    """A named axis of a map."""

    name: str
    size: int
    trace: Trace


@dataclass(frozen=True)
class Nest:
    """The traces that enclose a statement, outermost first."""

    traces: tuple[Trace, ...] = ()
    axes: tuple[Axis, ...] = ()  # of the innermost map that has names, while its examples run in step
    mesh: MeshContext | None = None
    readable: frozenset[int] = frozenset()  # the refs in reach
    writable: frozenset[int] = frozenset()
    plumbing: frozenset[int] = frozenset()  # those from outside a derivative, which take no tangents
    may_be_mapped: bool = False  # by a `vmap` of JAX's own, which is not among the traces
    counts_calls: bool = True  # a statement here runs just as often as in Python
    rows: frozenset[int] = frozenset()  # the values that every `vmap` around is sure to have batched
    is_checked: bool = False  # a `checkify` is around
    may_check: bool = False  # and sees a check here just where Python would

    @property
    def context(self) -> MeshContext:
        if self.mesh is None:
            raise IllTyped("it needs a mesh")
        return self.mesh

    def push(self, kind: TraceKind, **traits: bool) -> "Nest":
        return replace(self, traces=(*self.traces, Trace(len(self.traces), kind, **traits)))

    def since(self, outer: "Nest") -> tuple[Trace, ...]:
        return self.traces[len(outer.traces) :]

    def of_kind(self, *kinds: TraceKind) -> list[Trace]:
        return [trace for trace in self.traces if trace.kind in kinds]

    @property
    def derivatives(self) -> list[Trace]:
        return self.of_kind(TraceKind.FORWARD, TraceKind.REVERSE)

    @property
    def carried(self) -> frozenset[Trace]:
        """The owners of a state here, which may come to hold anything, short of becoming linear."""
        return frozenset(trace for trace in self.traces if not trace.linear)

    def owners(self, inputs: Iterable[Value]) -> frozenset[Trace]:
        """The owners of what is computed here from `inputs`. Staging takes even what has no inputs."""
        return frozenset(self.of_kind(TraceKind.STAGING)).union(*(value.owners for value in inputs))

    def constant(self, type: Type, origin: Origin) -> Value:
        return Value(type, self.owners([]) if origin is Origin.JAX else frozenset(), origin=origin)

    def perturbing(self, values: Iterable[Value]) -> list[Trace]:
        """The derivatives that may perturb any of `values`, outermost first."""
        values = list(values)
        owners = frozenset[Trace]().union(*(value.owners for value in values))
        has_arrays = any(value.origin is not Origin.PYTHON for value in values)
        return [
            trace
            for trace in self.derivatives
            if trace in owners or (trace.hoists and owners) or (trace.hoists_arrays and has_arrays)
        ]

    def may_part_ways(self, value: Value) -> bool:
        """Whether devices that branch on it could miss one another at a collective that JAX puts in."""
        return value.owned_by(TraceKind.VARYING) and bool(self.derivatives or self.context.free)

    def may_transpose(self, values: Iterable[Value]) -> bool:
        """Reverse mode can reach a value through its tangent alone, so any that is around counts."""
        return bool(self.perturbing(values) and self.of_kind(TraceKind.REVERSE))

    def may_split(self, values: Iterable[Value]) -> bool:
        """Whether their derivative may be separated from its primal."""
        return bool(self.perturbing(values)) and any(
            t.splits or t.kind is TraceKind.REVERSE for t in self.traces
        )
