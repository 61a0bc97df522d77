"""What each construct means, as plain Python over any array library `jnp`.

The model calls these. They are also pasted, without their annotations, into the scripts that run as
Python loops, so their bodies keep to Python 3.7 and use no import but the tree functions.
"""

from collections.abc import Callable
from typing import Any

from transfuzz.worker.trees import tree_leaves, tree_map

Function = Callable[..., Any]


def no_jit(f: Function) -> Function:
    return f


def loop_vmap(jnp: Any, f: Function, in_axes: Any = 0, out_axes: Any = 0) -> Function:
    def spread(axes: Any, tree: Any) -> Any:
        return axes if isinstance(axes, (tuple, dict)) else tree_map(lambda _: axes, tree)

    def row(x: Any, axis: int | None, i: int) -> Any:
        return x if axis is None else x[(slice(None),) * axis + (i,)]

    def stack(first: Any, axis: int | None, *rest: Any) -> Any:
        return first if axis is None else jnp.stack([first, *rest], axis)

    def looped(*args: Any) -> Any:
        axes = spread(in_axes, args)
        sizes = tree_leaves(tree_map(lambda x, axis: None if axis is None else x.shape[axis], args, axes))
        outs = [f(*tree_map(row, args, axes, spread(i, args))) for i in range(sizes[0])]
        return tree_map(stack, outs[0], spread(out_axes, outs[0]), *outs[1:])

    return looped


def loop_scan(jnp: Any, f: Function, carry: Any, xs: Any, length: int = 0, reverse: bool = False) -> Any:
    ys = [None] * (length or tree_leaves(xs)[0].shape[0])
    for i in sorted(range(len(ys)), reverse=reverse):
        carry, ys[i] = f(carry, tree_map(lambda x, i=i: x[i], xs))
    return carry, tree_map(lambda *rows: jnp.stack(rows, 0), *ys)


def python_if(predicate: Any, if_true: Function, if_false: Function, operand: Any) -> Any:
    return if_true(operand) if predicate else if_false(operand)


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

    plain.__dict__.update(defjvp=lambda rule: None, defvjp=lambda fwd, bwd: None)
    return plain
