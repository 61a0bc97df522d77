"""What each construct means, as plain Python over any array library."""

from __future__ import annotations

from typing import Any, Callable

from .trees import tree_leaves, tree_map


class Overlay:
    """A module with some of its names replaced."""

    def __init__(self, base: Any, **replacements: Any) -> None:
        self.__dict__.update(replacements, _base=base)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._base, name)


class Loops:
    def __init__(self, jnp: Any, steps: int = 2) -> None:
        self.jnp = jnp
        self.steps = steps  # of Runge-Kutta, between two time points

    def replace(self, names: dict[str, Any], keywords: list[str]) -> None:
        """Replaces the constructs called `keywords` among the global `names` of a program."""
        for keyword in keywords:
            if keyword == "odeint":
                names[keyword] = self.odeint
            else:
                module = "lax" if keyword in ("scan", "cond") else "jax"
                names[module] = Overlay(names[module], **{keyword: getattr(self, keyword)})

    def jit(self, f: Callable[..., Any]) -> Callable[..., Any]:
        return f

    def vmap(self, f: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
        def spread(axes: Any, tree: Any) -> Any:
            return axes if isinstance(axes, (tuple, dict)) else tree_map(lambda _: axes, tree)

        def row(x: Any, axis: int | None, i: int) -> Any:
            return x if axis is None else x[(slice(None),) * axis + (i,)]

        def stack(first: Any, axis: int | None, *rest: Any) -> Any:
            return first if axis is None else self.jnp.stack([first, *rest], axis)

        def looped(*args: Any) -> Any:
            axes = spread(in_axes, args)
            size = tree_leaves(tree_map(lambda x, axis: None if axis is None else x.shape[axis], args, axes))[
                0
            ]
            outs = [f(*tree_map(row, args, axes, spread(i, args))) for i in range(size)]
            return tree_map(stack, outs[0], spread(out_axes, outs[0]), *outs[1:])

        return looped

    def scan(
        self, f: Callable[..., Any], carry: Any, xs: Any, length: int | None = None, reverse: bool = False
    ) -> Any:
        ys = [None] * (length or tree_leaves(xs)[0].shape[0])
        for i in sorted(range(len(ys)), reverse=reverse):
            carry, ys[i] = f(carry, tree_map(lambda x, i=i: x[i], xs))
        return carry, self.stack(ys)

    def cond(
        self, predicate: Any, if_true: Callable[..., Any], if_false: Callable[..., Any], operand: Any
    ) -> Any:
        return if_true(operand) if predicate else if_false(operand)

    def odeint(self, f: Callable[..., Any], y: Any, times: Any, *args: Any, rtol: float, atol: float) -> Any:
        """The classical Runge-Kutta method, at a fixed step."""

        def step(y: Any, dt: Any, slope: Any) -> Any:
            return tree_map(lambda v, dv: self.jnp.add(v, self.jnp.multiply(dt, dv)), y, slope)

        path = [y]
        for point in range(1, len(times)):
            dt = (times[point] - times[point - 1]) / self.steps
            for i in range(self.steps):
                t = times[point - 1] + i * dt
                k1 = f(y, t, *args)
                k2 = f(step(y, dt / 2, k1), t + dt / 2, *args)
                k3 = f(step(y, dt / 2, k2), t + dt / 2, *args)
                k4 = f(step(y, dt, k3), t + dt, *args)
                y = step(y, dt / 6, step(step(k1, 1.0, k4), 2.0, step(k2, 1.0, k3)))
            path.append(y)
        return self.stack(path)

    def custom_jvp(self, f: Callable[..., Any], nondiff_argnums: tuple[int, ...] = ()) -> Callable[..., Any]:
        """The function without its rule."""

        def plain(*args: Any) -> Any:
            return f(*args)

        plain.__dict__.update(defjvp=lambda rule: None, defvjp=lambda fwd, bwd: None)
        return plain

    custom_vjp = custom_jvp

    def stack(self, trees: list[Any]) -> Any:
        return tree_map(lambda *rows: self.jnp.stack(list(rows), 0), *trees)
