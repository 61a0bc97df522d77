"""What is called: the catalogue, and calls that are valid only in some contexts or have no reference."""

import re
from dataclasses import replace
from random import Random

from transfuzz.ops.rows import Row, Takes, chosen_at_random, table
from transfuzz.ops.table import ROWS

_CREATION = """
zeros ones: [@({(2, 4)|2|()|(0, 2)}), x2]
full: ({(2, 4)|(4,)}, {x0|x4})
eye identity tri: [@({2|4}), x2]
arange: [@({4|1, 5|0.5, 4, 0.5|4, 0, -1}), x2]
indices: [@((2, 4)), x2]
bartlett blackman hamming hanning diag_indices tril_indices triu_indices: [@({4|1}), x2]
diag_indices_from tril_indices_from triu_indices_from: (x44)
"""

_OF_ARRAYS = """
view: x24.@({"int32"|"uint8"|"float32"|"complex64"|"float16"|"bool"})
flatten copy conj: x24.@()
reshape: x24.@({-1|4, 2|(2, 2, 2)|8, 1|1, 2, 4})
T mT real imag: x24.@
__getitem__: x44[{index}]
__iter__: list(x24)
at.get: x44.at[{index}].get()
at.set at.add at.multiply at.min: x44.at[{index}].@(y0)
__neg__: {-x24|+x24|~x24|abs(x24)}
__add__: {x24|2|np.float32(2)|np.ones(4)} {operator} {y24|y4|y21|y0}
__radd__: x24 {operator} {2|0.5|True|np.float32(2)|np.ones(4)|x24}
__matmul__: jnp.matmul({x24, y42|x24, y4|x224, y242|x24.T, y24})
"""

_ON_A_MESH = """
sharding.reshard: (x44, {spec})
lax.with_sharding_constraint: (x44, {spec})
device_put: (x44{|, {spec}|, jax.devices()[0]|, jax.NamedSharding(mesh, P("x"))})
numpy.einsum: ("ij,jk->ik", x44, y44, out_sharding={spec})
sharding.auto_axes: @(lambda one: one.T * one, out_sharding={spec})(x44)
"""

# Each is for the axis of a map around it.
_COLLECTIVES = """
psum pmean pmax pmin: [@({x24|[x24, y0]|1.0}, {"x"|("x", "y")}), x24]
all_gather: (x24, "x", axis={0|1}, tiled={bool})
psum_scatter: (x22, "x", scatter_dimension={0|1}, tiled={bool})
all_to_all: (x22, "x", {0|1}, {0|1}, tiled={bool})
ppermute: (x24, "x", {[(0, 1), (1, 0)]|[(0, 1)]})
axis_index axis_size: x24 * @("x")
pcast: (x24, "x", to={"varying"|"reduced"|"unreduced"})
"""

_REFS = """
get: jax.new_ref(x44){|.at[{view}]}[{index}]
set addupdate swap: (lambda ref, at: (@(ref, at, ref[at] * y0), ref[...]))(jax.new_ref(x44){|.at[{view}]},
  np.s_[{index}])
"""

_OTHERS = """
experimental.ode.odeint: (lambda now, when, rate: -rate * now, x2, jnp.array([0.0, 0.5]), y{0|2})
pure_callback: (lambda one: np.asarray(one), jax.ShapeDtypeStruct(x24.shape, x24.dtype), x24,
  vmap_method={"sequential"|"expand_dims"|"broadcast_all"})
lax.scan: (lambda acc, new: ({acc|acc * new|new}, {None|acc|new|y2}), y2, x{42|02})
lax.while_loop: (lambda acc: acc[0] < {0|2|n0}, lambda acc: (acc[0] + 1, {acc[1]|acc[1] * y2|y2}), (0, x2))
lax.fori_loop: (0, {0|2|n0}, lambda _, acc: {acc|acc * y2|y2}, x2)
lax.cond: ({b0|True}, lambda one, other: {one|one * other}, lambda one, other: {one|other}, x2, y2)
"""

SPECS = 'P()|P("x")|P(None, "y")|P("x", "y")|P(("x", "y"))|P("one")|P(reduced=set("x"))|P(unreduced=set("x"))'
_INDICES = (
    "0|-1|1:|::-1|::2|...|()|None|0, 1|:, 0|:, None|..., 1:3|i0|i2|:, i2|i2, j2|i22|i2, :|i0, 1:|i2, None, j2"
    "|True|[True, False, True, False]|np.array([True, False, True, False])|np.array([1, 0])|jax.ds(i0, 2)"
)
_POOLS = {
    "spec": SPECS,
    "index": _INDICES,
    "view": "1:|:, :2|...|i0",
    "operator": "+|-|*|/|//|%|**|<|==|&|^|<<",
}


def _spelt_out(text: str) -> str:
    """A pool may stand inside a choice, which the notation of rows does not allow."""
    for name, pool in _POOLS.items():
        text = text.replace(
            f"{{|.at[{{{name}}}]}}", "{" + "".join(f"|.at[{x}]" for x in pool.split("|")) + "}"
        )
        text = text.replace(f"|, {{{name}}}", "".join(f"|, {x}" for x in pool.split("|")))
        text = text.replace(f"{{{name}}}", f"{{{pool}}}")
    return text


_MORE = {
    "jnp": _CREATION,
    "jnp.ndarray": _OF_ARRAYS,
    "lax": _COLLECTIVES,
    "jax.ref": _REFS,
    "jax": _ON_A_MESH + _OTHERS,
}
BEYOND_THE_CATALOGUE = [
    row for module, text in _MORE.items() for row in table(module, Takes.ANY, _spelt_out(text))
]
SUBJECTS = [*ROWS, *BEYOND_THE_CATALOGUE]

# What code does between calls. `z` is a further operand.
_STEPS = (
    *("$ {*|+|-} {z0|z0|z|$}", "jnp.sin($) {*|+} $", "jnp.sum($) {*|+} jnp.sum(z)"),
    *("jnp.tensordot($, z, 0)", "jnp.tensordot($, $, jnp.ndim($))", "jnp.where($ > z0, $, z0)"),
    'jnp.asarray($).astype("{float32|bfloat16|complex64|int32}")',
    *("jnp.{sum|mean|max}(${|, -1})", "jnp.{ravel|transpose}($)", "jnp.asarray($)[{0|None}]"),
    *("jnp.broadcast_to($, (2, *jnp.shape($)))", "jnp.stack([$, $], {0|-1})"),
)
_DATA = re.compile(r'(?<![."\w])x\d*(?![={\w])')


def with_steps(row: Row, seed: int) -> Row:
    """With one or two ops before or after it, which give it other operands, tangents and cotangents."""
    random, call = Random(seed), row.call
    for _ in range(random.randint(1, 2) if seed else 0):
        step = chosen_at_random(random.choice(_STEPS), random)
        if random.random() < 0.35 and _DATA.search(call):
            call = _DATA.sub(f"({step})".replace("$", r"\g<0>"), call)
        else:
            call = f"(lambda out: {step.replace('$', 'out')})(jax.tree_util.tree_leaves({call})[0])"
    return replace(row, call=call) if seed else row
