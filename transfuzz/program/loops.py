"""What each construct means, as plain Python over any array library `jnp`.

The model calls these. They are also pasted, without their annotations, into the scripts that run as
Python loops, so their bodies keep to Python 3.7 and use no import but `partial` and the tree functions.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from transfuzz.worker.trees import tree_leaves, tree_map

Function = Callable[..., Any]


def no_jit(f: Function, **_: Any) -> Function:
    return f


def take_row(jnp: Any, x: Any, axis: int | None, i: int) -> Any:
    """An empty axis gives a stand-in, since only running a function shows what it returns."""
    if axis is not None and not x.shape[axis]:
        return jnp.ones(x.shape[:axis] + x.shape[axis + 1 :], x.dtype)
    return x if axis is None else x[(slice(None),) * axis + (i,)]


def stack_rows(jnp: Any, rows: Any, axis: int, size: int) -> Any:
    return jnp.stack(rows, axis) if size else jnp.stack(rows, axis)[(slice(None),) * axis + (slice(0),)]


class NamedAxis(Exception):
    """Stops an example at a collective that not all have reached. Once they have, each starts again."""

    state: Any = None  # the example's index, the size of the axis, and the operands of earlier collectives


def in_step(run: Function, size: int) -> list[Any]:
    gathered: list[Any] = []
    while True:
        outs, operands = [], []
        for i in range(size):
            NamedAxis.state = i, size, iter(gathered)
            try:
                outs.append(run(i))
            except NamedAxis as waiting:
                operands.append(waiting.args[0])
        if not operands:
            NamedAxis.state = None  # it holds tracers, as the leak checker would see
            return outs
        gathered.append(operands)


def loop_collective(jnp: Any, op: str, x: Any, *_: Any) -> Any:
    i, size, gathered = NamedAxis.state
    if op == "axis_index" or isinstance(x, int):
        return i if op == "axis_index" else size * x
    rows = next(gathered, None)
    if rows is None:
        raise NamedAxis(x)
    if op == "ppermute":
        return rows[i - 1]
    if op == "all_gather":
        return jnp.stack(rows, 0)
    total = jnp.sum(jnp.stack(rows, 0), 0)
    return total if op == "psum" else jnp.multiply(total, 1 / size)


def loop_vmap(
    jnp: Any,
    f: Function,
    in_axes: Any = 0,
    out_axes: Any = 0,
    axis_size: int = 0,
    together: Any = None,
    **_: Any,
) -> Function:
    def spread(axes: Any, tree: Any) -> Any:
        return axes if isinstance(axes, (tuple, list, dict, partial)) else tree_map(lambda _: axes, tree)

    def looped(*args: Any) -> Any:
        axes = spread(in_axes, args)
        sizes = tree_leaves(tree_map(lambda x, axis: None if axis is None else x.shape[axis], args, axes))
        size = sizes[0] if sizes else axis_size

        def run(i: int) -> Any:
            return f(*tree_map(lambda x, axis: take_row(jnp, x, axis, i), args, axes))

        def stack(first: Any, axis: int | None, *rest: Any) -> Any:
            return first if axis is None else stack_rows(jnp, [first, *rest], axis, size)

        outs = together(run, size) if together else [run(i) for i in range(size or 1)]
        return tree_map(stack, outs[0], spread(out_axes, outs[0]), *outs[1:])

    return looped


def sharded_axis(*names: str | None) -> int | None:
    return len(names) - 1 if names else None


def loop_shard_map(jnp: Any, f: Function, in_specs: Any, out_specs: Any, **_: Any) -> Function:
    def each(*rows: Any) -> Any:
        blocks = tree_map(lambda x, axis: x if axis is None else jnp.expand_dims(x, axis), rows, in_specs)
        return tree_map(lambda y, axis: take_row(jnp, y, axis, 0), f(*blocks), out_specs)

    return loop_vmap(jnp, each, in_specs, out_specs, together=in_step)


def loop_scan(
    jnp: Any, f: Function, carry: Any, xs: Any, length: int = 0, reverse: bool = False, **_: Any
) -> Any:
    size = length if xs is None else tree_leaves(xs)[0].shape[0]
    ys = [None] * (size or 1)
    for i in sorted(range(len(ys)), reverse=reverse):
        updated, ys[i] = f(carry, tree_map(lambda x, i=i: take_row(jnp, x, 0, i), xs))
        carry = updated if size else carry
    return carry, tree_map(lambda *rows: stack_rows(jnp, rows, 0, size), *ys)


def loop_map(jnp: Any, f: Function, xs: Any, **_: Any) -> Any:
    return loop_scan(jnp, lambda carry, x: (carry, f(x)), None, xs)[1]


def python_while(jnp: Any, goes_on: Function, f: Function, carry: Any) -> Any:
    carry = tree_map(jnp.asarray, carry)  # which `+=` cannot change
    while goes_on(carry):
        carry = f(carry)
    return carry


def python_for(i: Any, stop: Any, f: Function, carry: Any, **_: Any) -> Any:
    while i < stop:
        i, carry = i + 1, f(i, carry)
    return carry


def loop_prefixes(jnp: Any, f: Function, xs: Any, reverse: bool = False, axis: int = 0) -> Any:
    rows: list[Any] = []
    for i in sorted(range(xs.shape[axis]), reverse=reverse):
        row = take_row(jnp, xs, axis, i)
        rows.append(f(rows[-1], row) if rows else row)
    return jnp.stack(rows[::-1] if reverse else rows, axis)


def python_if(predicate: Any, if_true: Function, if_false: Function, *operands: Any) -> Any:
    return if_true(*operands) if predicate else if_false(*operands)


def python_switch(index: Any, branches: list[Function], *operands: Any) -> Any:
    return branches[sum(bool(index > i) for i in range(len(branches) - 1))](*operands)


def runge_kutta(jnp: Any, f: Function, y: Any, times: Any, *args: Any, steps: int = 2, **_: float) -> Any:
    """The classical method, with `steps` between two time points, in place of tolerances."""

    def step(y: Any, dt: Any, slope: Any) -> Any:
        return tree_map(lambda v, dv: jnp.add(v, jnp.multiply(dt, dv)), y, slope)

    path = [y]
    for point in range(1, len(times)):
        dt = (times[point] - times[point - 1]) / steps
        for i in range(steps):
            t = times[point - 1] + i * dt
            k1 = f(y, t, *args)
            k2 = f(step(y, dt / 2, k1), t + dt / 2, *args)
            k3 = f(step(y, dt / 2, k2), t + dt / 2, *args)
            k4 = f(step(y, dt, k3), t + dt, *args)
            y = step(y, dt / 6, step(step(k1, 1.0, k4), 2.0, step(k2, 1.0, k3)))
        path.append(y)
    return tree_map(lambda *rows: jnp.stack(rows, 0), *path)


def no_rule(f: Function, nondiff_argnums: tuple[int, ...] = ()) -> Function:
    def plain(*args: Any) -> Any:
        return f(*args)

    plain.__dict__.update(defjvp=lambda rule, **_: None, defvjp=lambda fwd, bwd, **_: None)
    return plain
