"""The sweep's calls on a mesh. Each has to give what it gives without one."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from transfuzz.calls.call import Call, Operand
from transfuzz.calls.context import INNER, Context, Layer
from transfuzz.language import DEVICES, Language
from transfuzz.ops.variants import Drawn
from transfuzz.oracle.call_test import CallTest
from transfuzz.oracle.scene import EXPLICIT, Scene

COLUMNS = "mesh", "mesh > grad", "mesh > vmap", "shard_map", "grad > shard_map"
_ONE_EACH = """\
block = lambda *rows: jax.tree_util.tree_map(lambda out: out[None], {inner}(*(row[0] for row in rows)))
return jax.shard_map(block, mesh=mesh, in_specs=P("x"), out_specs=P("x"))({parameters})"""


def column(test: CallTest) -> str:
    kinds = [kind for kind in test.context.kinds if kind != "jit"]
    return " > ".join(kinds if "shard_map" in kinds else ["mesh", *kinds])


def tests(drawn: Drawn, call: Call, language: Language) -> Iterator[CallTest]:
    """The plain call comes first. JAX may refuse that, and with it all on explicit axes.

    Each is under a `jit`, since a mesh is slow to run op by op.
    """
    if not (language.has("sharding") and language.has("shard_map") and DEVICES[-1] in language.features):
        return
    names = tuple(each.name for each in call.operands)
    grad = Layer("grad", tuple(each.name for each in call.operands if each.is_inexact))
    body = language.spelt(_ONE_EACH.format(inner=INNER, parameters=call.parameters))
    whole, stacked = (
        CallTest(structs.replace(call, operands=operands), scene=Scene.on(EXPLICIT, language))
        for operands in (
            tuple(_sharded(each, _even_axis(each)) for each in call.operands),
            tuple(_sharded(drawn.operand(name, [0]), 0) for name in names),
        )
    )
    vmap, shard_map = Layer("vmap", names), Layer("shard_map", names, body=body)
    for test, towers in ((whole, [[], [grad]]), (stacked, [[vmap], [shard_map], [grad, shard_map]])):
        possible = (layers for layers in towers if grad.chosen or grad not in layers)
        yield from (replace(test, context=Context.of(Layer("jit"), *layers)) for layers in possible)


def _even_axis(operand: Operand) -> int | None:
    """Of a batch, which the last axis seldom is."""
    return 0 if len(operand.shape) > 1 and operand.shape[0] % 2 == 0 else None


def _sharded(operand: Operand, axis: int | None) -> Operand:
    spec = "P()" if axis is None else 'P("x")'
    return structs.replace(operand, spelling=f"placed({operand.text}, {spec})")
