"""Which checks a function gets, the most telling first. The arguments decide that, and never what it does."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from ..calls import enumeration
from ..calls.context import DERIVATIVES, LOOPS, Context, Layer
from ..calls.enumeration import Signature
from .declarations import TRANSFORMATIONS, Options

PRIMAL, POINTS, ACCURACY, PROGRAMS = "primal", "points", "accuracy", "programs"
UNBATCHED, SHARDED, SHARD_MAP = "unbatched", "sharded", "shard_map"
TURNED = " turned over"  # after the name of a static boolean
_FIRST = "jit", "grad", "jvp", "vmap"
_SWITCHES = 6
_MODES = "jvp", "grad"
# Those in which a function's own rules meet: a derivative with anything, and `vmap` with loops.
_PAIRS = sorted(
    (
        (outer, inner)
        for outer, inner in product(TRANSFORMATIONS, repeat=2)
        if outer in DERIVATIVES or inner in DERIVATIVES or (outer == "vmap" and inner in LOOPS)
    ),
    key=lambda pair: len({*pair} - {*DERIVATIVES}),
)


@dataclass(frozen=True)
class Step:
    """One check: the function in a context, or the `topic` of another."""

    context: Context = Context()  # noqa: RUF009 (it is frozen)
    topic: str = ""

    def __str__(self) -> str:
        return " under ".join(filter(None, [self.topic, str(self.context)]))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Step:
        return cls(Context.from_json(data["context"]), data["topic"])

    def holds(self, other: Step) -> bool:
        """Whether the transformations of `other` are among these, in their order."""
        kinds = iter(self.context.kinds)
        repeats = self.topic in (POINTS, ACCURACY, UNBATCHED, SHARDED, SHARD_MAP) or self.topic.endswith(
            TURNED
        )
        topics = (self.topic, "") if repeats else (self.topic,)
        return other.topic in topics and all(kind in kinds for kind in other.context.kinds)

    def smaller(self) -> list[Step]:
        if self.topic in (SHARDED, SHARD_MAP):  # which need their `vmap`
            return []
        return [
            replace(self, context=x) for x in self.context.smaller() if x.layers or self.topic == STATE.topic
        ]


EXAMPLE, PYTREES, LEAKS, ARGUMENTS, STATE = (
    Step(topic=topic) for topic in ("example", "pytrees", "leaks", "arguments", "state")
)


def steps(signature: Signature, options: Options) -> list[Step]:
    """Those that every function gets."""
    found = [*first_steps(signature, options), *map(Step, enumeration.singles(signature, TRANSFORMATIONS))]
    found += [Step(signature.wholly(kind), ACCURACY) for kind in _MODES if signature.differentiable]
    found += [Step(signature.wholly("vmap"), POINTS)] * bool(signature.differentiable)
    found += [Step(x.inner, UNBATCHED) for x in enumeration.minibatches(signature)]
    found += map(Step, [*enumeration.pairs(signature, _PAIRS), *enumeration.on_inner_axes(signature)])
    on_a_mesh = [signature.wholly(*x) for x in (["vmap"], ["grad", "vmap"]) if signature.allows(*x)]
    found += [Step(context, topic) for topic in (SHARD_MAP, SHARDED) for context in on_a_mesh]
    return [step for step in dict.fromkeys(found) if _is_wanted(step, options)]


def first_steps(signature: Signature, options: Options) -> list[Step]:
    """Those that find most faults."""
    fed_back = [Step(Context.of(Layer(x)), STATE.topic) for x in TRANSFORMATIONS if x not in DERIVATIVES]
    found = [EXAMPLE, PYTREES, LEAKS, ARGUMENTS, *([STATE, *fed_back] if options.state else [])]
    usual = [signature.wholly(kind) for kind in _FIRST if signature.allows(kind)]
    found += map(Step, usual)
    found += [Step(x, topic) for topic in (PRIMAL, POINTS) for x in usual if x.order]
    found += map(Step, enumeration.minibatches(signature))
    found += [Step(x, name + TURNED) for name in signature.switches[:_SWITCHES] for x in usual]
    return [step for step in found if _is_wanted(step, options)]


def _is_wanted(step: Step, options: Options) -> bool:
    words = {
        "sharding" if step.topic in (SHARDED, SHARD_MAP) else step.topic,
        *step.context.kinds,
        "second-order" if step.context.order > 1 else "",
    }
    return words.isdisjoint(options.skip)
