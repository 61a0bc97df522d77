"""The ways to put a function under each transformation and construct.

Each is the body of a function of all operands. Braces hold a choice, as in a row, and:

| word | stands for |
|---|---|
| `$fun`, `$args` | the inner function of the operands that are passed, and those. It closes over the others |
| `$first`, `$rest` | the first of them, and the others |
| `$call`, `$zeros` | the inner function's call, and zeros like its result |

`draw` has the other words.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from string import Template

from transfuzz.calls.context import INNER, Layer
from transfuzz.ops.rows import chosen_at_random


def _table(text: str) -> dict[str, list[str]]:
    """Each body is indented under its kind. The first of a kind is its plainest."""
    ways = defaultdict[str, list[str]](list)
    for kinds, body in re.findall(r"(?m)^(\w.*):\n((?:    .*\n)+)", text):
        for kind in kinds.split():
            ways[kind].append(textwrap.dedent(body).strip().replace("$kind", kind))
    return ways


_WRAPPERS = _table("""
jit:
    return jax.jit($fun{||, inline=True|, keep_unused=True|, out_shardings=None})($args)
jit:
    return jax.jit($fun{|, donate_argnums=0|, donate_argnames="$first"})(jnp.copy($first), $rest)
jit:
    return jax.jit($fun)($keywords)
jit:
    return jax.jit(lambda size, $args: $call, {static_argnums=0|static_argnames="size"})(2, $args)
jit:
    return jax.jit(lambda tree: tree())(jax.tree_util.Partial($fun, $args))
jit:
    again = jax.jit($fun)
    return again($args), again({$first.astype("float16")|$first[None]|$first + 1|1.0}, $rest)
jit:
    again = jax.jit(lambda times, $args: [$call] * int(times), static_argnums=0)
    return again(1, $args), again({2|True|2.0}, $args)
jit:
    again = lambda $first: jax.jit(lambda: $call)()
    return again($first), again($first + $first)
checkpoint:
    return jax.checkpoint($fun{||, prevent_cse=False})($args)
checkpoint:
    return jax.checkpoint($fun, policy=jax.checkpoint_policies.{dots|everything|nothing}_saveable)($args)
cond:
    other = {$fun|lambda $args: $zeros}
    return jax.lax.cond({True|jnp.array(True)|jnp.sum($first) != 0}, $fun, other, $args)
switch:
    return jax.lax.switch({1|jnp.array(1)|jnp.argmax($first)}, [$fun] * {1|3}, $args)
while_loop:
    def body(carry):
        count, ($args,), _ = carry
        return count + 1, ($args,), $call
    return jax.lax.while_loop(lambda carry: carry[0] < 1, body, (0, ($args,), $zeros))[1:]
fori_loop:
    return jax.lax.fori_loop(0, {1|2|jnp.array(1)}, lambda _, __: $call, $zeros{||, unroll=True})
fori_loop:
    body = lambda _, carry: (carry[0], ($fun)(*carry[0]))
    return jax.lax.fori_loop(0, 2, body, (($args,), $zeros))
custom_jvp:
    custom = jax.custom_jvp($fun)
    custom.defjvp(lambda primals, tangents: jax.jvp($fun, primals, tangents))
    return custom({$args|$keywords})
custom_jvp:
    custom = jax.custom_jvp($fun)
    def rule(primals, tangents):
        out = custom(*primals)
        return out, jax.custom_derivatives.zero_from_primal(out, symbolic_zeros={bool})
    custom.defjvp(rule, symbolic_zeros=True)
    return custom($args)
custom_vjp:
    custom = jax.custom_vjp($fun)
    custom.defvjp(lambda $args: jax.vjp($fun, $args), lambda pull, ct: pull(ct){||, optimize_remat=True})
    return custom({$args|$keywords})
custom_vjp:
    custom = jax.custom_vjp($fun)
    custom.defvjp(lambda $args: ($call, ($args,)), lambda saved, ct: {saved|(None,) * len(saved)})
    return custom($args)
custom_vmap:
    return jax.custom_batching.sequential_vmap($fun)($args)
closure_convert:
    fun, closed = jax.closure_convert($fun, $args)
    return fun($args, *closed)
checkify:
    return checkify.checkify($fun{|, checkify.all_checks})($args)[1]
export:
    return jax.export.export(jax.jit($fun))($args).call($args)
eval_shape:
    return jax.tree_util.tree_map(jnp.zeros_like, jax.eval_shape($fun, $args))
auto_axes:
    return jax.sharding.auto_axes($fun, out_sharding=P())($args)
new_ref:
    return jax.jit(lambda ref: ($fun)(ref[...], $rest))(jax.new_ref($first))
""")
_MAPS = _table("""
vmap:
    return jax.vmap($fun, ($axes,){||, out_axes=-1})($args)
vmap:
    return jax.vmap($fun, ($axes,){|, axis_name="x"|, spmd_axis_name="x"|, spmd_axis_name="y"})($args)
scan:
    body = lambda _, row: (None, ($fun)(*row))
    return jax.lax.scan(body, None, ($args,){||, reverse=True|, unroll=2})[1]
scan:
    def body(carry, row):
        $args, = row
        return {carry|$first}, $call
    return jax.lax.scan(body, jnp.zeros_like($first.sum(0), $first.dtype), ($args,))
map:
    return jax.lax.map(lambda row: ($fun)(*row), ($args,){|, batch_size=2|, batch_size=3})
pmap:
    return jax.pmap($fun, "x", in_axes=($axes,))($args)
shard_map:
    def block($args):
        return jax.tree_util.tree_map(lambda out: $out, ($fun)($rows))
    specs = dict(in_specs=($specs,), out_specs=$out_spec)
    return jax.shard_map(block, mesh=mesh, **specs{|||, check_vma=False|, axis_names=set("x")})($placed)
""")
_DERIVATIVES = _table("""
grad:
    return jax.grad(lambda $args: {loss|total}(inexact($call)), $numbers)($args)
grad:
    fun = lambda $args: {(total(inexact($call)), $first)|(total($first), $call)}
    return jax.value_and_grad(fun, $numbers, has_aux=True)($args)
vjp:
    out, pull = jax.vjp(lambda $args: inexact($call), $args)
    return pull({out|[jnp.ones_like(each) for each in out]})
with_refs:
    refs = [jax.new_ref(jnp.zeros_like(each)) for each in ($args,)]
    out, pull = jax.vjp(lambda $args: inexact($call), $args)
    pull.with_refs(*refs)(out)
    return [ref[...] for ref in refs]
jvp:
    return jax.jvp(lambda $args: inexact($call), ($args,), ($args,)){|[1]}
linearize:
    return jax.linearize(lambda $args: inexact($call), $args)[1]($args)
linear_transpose:
    fun = lambda $args: inexact($call)
    return jax.linear_transpose(fun, $args)(fun($args))
jacfwd jacrev hessian:
    return jax.$kind(lambda $args: inexact($call), $numbers)($args)
""")
# What becomes of its outputs: some are unused, repeated, or joined by an operand.
_USES = (
    "jax.tree_util.tree_leaves({})[:1]",
    "jax.tree_util.tree_leaves({})[-1:]",
    "[{}] * 2",
    "[$first, {}]",
    "[$first, {}][:1]",
)
_OUT_OF_BLOCKS = [
    *[("out[None]", 'P("x")')] * 4,
    ('jax.lax.psum(out, "x")', "P()"),
    ('jax.lax.pcast(out, "x", to="unreduced")', 'P(unreduced=set("x"))'),
]
# By area, how its first operand travels inside something else: a ref that is written to, or a user's type.
HOLDERS = {
    "refs": """\
def inner($names):
    at = np.s_[{...|...|0|1:|..., 0}]
    $first[at] {=|+=} {$other[...][at]|2 * $first[at]|jnp.full_like($first[at], jnp.sum($other[...]))}
    $first = $first[...]
    return $inner($names)
$first = jax.new_ref($first)
$startreturn $result, $first[...]""",
    "hijax": """\
def inner($names):
    return $inner(*unboxed(($names,)))
$first = boxed($first)
$startreturn unboxed($result)""",
}
_HELD = 0.2
_SHARED = *["P()"] * 5, *['P(reduced=set("x"))'] * 2, 'P(unreduced=set("x"))'

MAPS, DERIVATIVES = tuple(_MAPS), tuple(_DERIVATIVES)
ON_A_MESH = "shard_map", "auto_axes"
# The seven that users nest most come up most.
WEIGHTS = {
    **dict.fromkeys([*_WRAPPERS, *_MAPS, *_DERIVATIVES], 1.0),
    **dict.fromkeys(["export", "pmap", "hessian", "eval_shape", "closure_convert", "custom_vmap"], 0.4),
    "grad": 7,
    "vmap": 7,
    "shard_map": 4,
    "jit": 3,
    "vjp": 2,
    "jvp": 2,
    "scan": 2,
    "checkpoint": 2,
}


def draw(
    kind: str,
    seed: int,
    names: Sequence[str],
    floats: Sequence[str],
    ranks: dict[str, int],
    holders: Sequence[str],
) -> Layer:
    """Seed 0 gives the plainest. `ranks` are those of the operands inside it, and `holders` of `HOLDERS`."""
    random = Random(seed)
    able = list(floats if kind in _DERIVATIVES and floats else names)
    some = [name for name in able if not seed or random.random() < 0.65] or [random.choice(able)]
    is_shared = kind == "shard_map" and seed and random.random() < 0.2  # no operand is split
    is_free = kind == "vmap" and seed
    axes = [random.randint(0, ranks[name]) if is_free else 0 for name in some] * (kind in _MAPS)
    passed = [
        x for x in names if x in some or (kind in ("vmap", "pmap", "shard_map") and random.random() < 0.6)
    ]
    some, axes = ([], []) if is_shared else (some, axes)
    call, shared = f"{INNER}({', '.join(names)})", random.choice(_SHARED) if seed else "P()"
    is_open = seed and kind not in (*_DERIVATIVES, *ON_A_MESH)
    holder = random.choice(holders) if is_open and holders and random.random() < _HELD else ""
    call = call.replace(INNER, "inner") if holder else call
    places = {name: str(dict(zip(some, axes, strict=False)).get(name)) for name in passed}
    if holder == "hijax" and passed[0] in some:
        places[passed[0]] = f"Along({places[passed[0]]})"
    specs = {name: 'P("x")' if name in some else shared for name in passed}
    out, out_spec = random.choice(_OUT_OF_BLOCKS) if seed else _OUT_OF_BLOCKS[0]
    out, out_spec = ("out", shared) if is_shared else (out, out_spec)
    words = {
        "fun": INNER if passed == list(names) and not holder else f"lambda {', '.join(passed)}: {call}",
        "args": ", ".join(passed),
        "first": passed[0],
        "rest": ", ".join(passed[1:]),
        "call": call,
        "zeros": f"jax.tree_util.tree_map(jnp.zeros_like, {call})",
        "keywords": ", ".join(f"{name}={name}" for name in passed),
        "numbers": str(tuple(range(len(passed)))),
        "axes": ", ".join(places.values()),
        "rows": ", ".join(name + "[0]" * (name in some) for name in passed),
        "specs": ", ".join(specs.values()),
        "placed": ", ".join(f"placed({name}, {spec})" for name, spec in specs.items()),
        "out": out,
        "out_spec": out_spec,
    }
    ways = (_WRAPPERS | _MAPS | _DERIVATIVES)[kind]
    body = chosen_at_random(random.choice(ways), random) if seed else chosen_at_random(ways[0], None)
    if holder:
        words |= {"names": ", ".join(names), "other": random.choice(names), "inner": INNER}
        start, _, result = body.rpartition("return ")
        body = chosen_at_random(HOLDERS[holder], random).replace("$start", start).replace("$result", result)
    elif seed and random.random() < 0.3:
        start, _, result = body.rpartition("return ")
        body = f"{start}return {random.choice(_USES).format(result)}"
    body = re.sub(rf"(?<!\w)\({re.escape(INNER)}\)\(", f"{INNER}(", Template(body).substitute(words))
    return Layer(kind, tuple(some), axes=tuple(axes), body=body.replace(", )", ")"))
