"""JAX's transformations by their definitions, on NumPy: a loop for `vmap`, and finite differences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import jax
import numpy as np
from jax.tree_util import tree_map

from .question import Array

# The weight of each multiple of the step. All three are of the second order, and differ at a kink.
Stencil = dict[int, float]
CENTRAL: Stencil = {-1: -0.5, 1: 0.5}
ONE_SIDED: list[Stencil] = [{0: -1.5, 1: 2, 2: -0.5}, {0: 1.5, -1: -2, -2: 0.5}]

Function = Callable[..., Any]


class Differences:
    """Stands in for the module `jax` in the text of a trial."""

    tree_util = jax.tree_util

    def __init__(self, step: float, stencil: Stencil) -> None:
        self._step, self._stencil = step, stencil

    def jit(self, f: Function) -> Function:
        return f

    checkpoint = jit

    def vmap(self, f: Function, axes: Sequence[int | None]) -> Function:
        def loop(*args: Array) -> Any:
            size = next(x.shape[axis] for x, axis in zip(args, axes) if axis is not None)
            rows = (
                [x if axis is None else x.take(i, axis) for x, axis in zip(args, axes)] for i in range(size)
            )
            return tree_map(lambda *each: np.stack(each), *(f(*row) for row in rows))

        return loop

    def jvp(self, f: Function, primals: Sequence[Array], tangents: Sequence[Array]) -> tuple[None, Any]:
        step, stencil = self._step, self._stencil
        around = (f(*(x + k * step * v for x, v in zip(primals, tangents))) for k in stencil)
        return None, tree_map(lambda *ys: sum(w * y for w, y in zip(stencil.values(), ys)) / step, *around)

    def jacfwd(self, f: Function, argnum: int = 0) -> Function:
        """By a complex operand, it has JAX's convention for the gradient of a real function."""

        def jacobian(*args: Array) -> Any:
            x = args[argnum]

            def slope(way: Array) -> Any:
                return self.jvp(lambda y: f(*args[:argnum], y, *args[argnum + 1 :]), [x], [way])[1]

            def column(way: Array) -> Any:
                return slope(way) - 1j * slope(1j * way) if x.dtype.kind == "c" else slope(way)

            columns = [column(way.reshape(x.shape)) for way in np.eye(x.size)]
            return tree_map(lambda *ys: np.stack(ys, -1).reshape(np.shape(ys[0]) + x.shape), *columns)

        return jacobian

    jacrev = jacfwd

    def grad(self, f: Function, argnums: Sequence[int] | None = None) -> Function:
        if argnums is None:
            return self.jacfwd(f)
        return lambda *args: tuple(self.jacfwd(f, i)(*args) for i in argnums)
