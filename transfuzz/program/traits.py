"""What often decides a bug, and the nesting does not show. Findings are told apart and matched by it."""

from collections.abc import Iterator

from transfuzz.program import syntax as s
from transfuzz.program import walk
from transfuzz.program.check import Values, describe
from transfuzz.program.check.statements import COLLECTIVES
from transfuzz.program.coverage import adjectives, closure
from transfuzz.program.features import FLAGS
from transfuzz.program.ops.table import BASIC, OPS
from transfuzz.program.types import DType

_LARGE = 1000  # elements
_DTYPES = {DType.COMPLEX: "complex", DType.HALF: "float16", DType.INT8: "int8"}
# By the name of the field that is set.
_OPTIONS = {
    **{
        name: name
        for name in ("symbolic_zeros", "optimize_remat", "batch_size", "inline", "keep_unused", "policy")
    },
    "aux": "has_aux",
    "donates": "donation",
    "sequential": "sequential_vmap",
    "in_place": "update in place",
    "twice": "called twice",
    "gain": "rule scaled by an argument",
}
_OPS = {*OPS, *COLLECTIVES} - {op.name for op in BASIC} | {"as_int"}

TRAITS = frozenset(
    {
        *_DTYPES.values(),
        *_OPTIONS.values(),
        *_OPS,
        *FLAGS,
        "empty array",
        "large array",
        "registered class",
        "integer argument",
        "integer output",
        "marked rule",
        "rule for several outputs",
        "function in nondiff_argnums",
        "custom_jvp closes over batched",
        "custom_vjp closes over batched",
        "odeint closes over batched",
        "odeint closes over perturbed",
        "odeint closes over traced bool",
    }
)


def traits(program: s.Program) -> frozenset[str]:
    """Those of `TRAITS` that hold."""
    values = describe(program).values
    types = {value.type for value in values.values()}
    found = {*program.flags, *(_DTYPES.get(type.dtype) for type in types)}
    found.update(
        "empty array" if not type.size else "large array" for type in types if not 0 < type.size < _LARGE
    )
    for node in walk.find(object, program):
        if isinstance(node, s.Apply | s.Collective):
            found.add(node.op)
        elif isinstance(node, s.Construct):
            found.update(_of_construct(node, values))
    if "bare_callback" in found:  # the same function, without a `vmap_method`
        found.add("pure_callback")
    return TRAITS & found


def _of_construct(node: s.Construct, values: Values) -> Iterator[str]:
    yield from (trait for name, trait in _OPTIONS.items() if getattr(node, name, None))
    if s.Packing.PARTIAL in (node.takes, node.returns):
        yield "registered class"
    if not isinstance(node, s.Custom | s.Odeint | s.CustomRoot):
        return
    for word, ids in (
        ("argument", [arg.value.id for arg in walk.arguments(node)]),
        ("output", walk.defined(node)),
    ):
        yield from (f"integer {word}" for i in ids if not values[i].type.is_inexact)
    for value in (values[i] for i in closure(node)):
        yield from (f"{node.keyword} closes over {word}" for word in adjectives(value))
        if value.owners and not value.type.is_inexact:  # or integer, which is hoisted no more than a bool
            yield f"{node.keyword} closes over traced bool"
    if isinstance(node, s.Custom):
        yield from ["rule for several outputs"] * (len(node.outputs) > 1)
        yield from ["marked rule"] * node.is_marked
        yield from ["function in nondiff_argnums"] * node.passes_function
