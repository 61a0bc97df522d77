"""`grad` and the other functions that give every derivative at once."""

from typing import Any

import numpy as np

from transfuzz.model.autodiff import Function, concrete, jvp, vjp, zeros_like
from transfuzz.worker.trees import tree_leaves, tree_like, tree_map

Argnums = int | tuple[int, ...]


def _of_chosen(f: Function, argnums: Argnums, has_aux: bool, args: tuple[Any, ...]) -> tuple[Function, Any]:
    """`f` as a function of one pytree, which always returns a pair; and that pytree."""
    positions = (argnums,) if isinstance(argnums, int) else argnums

    def paired(chosen: Any) -> Any:
        varied = dict(zip(positions, [chosen] if isinstance(argnums, int) else chosen, strict=True))
        out = f(*(dict(enumerate(args)) | varied).values())
        return out if has_aux else (out, None)

    return paired, tree_map(lambda position: args[position], argnums)


def _basis(x: Any) -> list[Any]:
    return list(np.eye(concrete(x).size).reshape(-1, *concrete(x).shape))


def _reverse(xp: Any, f: Function, chosen: Any) -> tuple[Any, Any, Any]:
    (out, aux), pull_back = vjp(xp, f, chosen)
    rows = [pull_back((ct, tree_map(zeros_like, aux)))[0] for ct in _basis(out)]
    shape = concrete(out).shape
    return out, aux, tree_map(lambda *xs: xp.reshape(xp.stack(xs, 0), shape + concrete(xs[0]).shape), *rows)


def value_and_grad(xp: Any, f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    def differentiated(*args: Any) -> tuple[Any, Any]:
        out, aux, gradients = _reverse(xp, *_of_chosen(f, argnums, has_aux, args))
        return (out, aux) if has_aux else out, gradients

    return differentiated


def jacrev(xp: Any, f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    def differentiated(*args: Any) -> Any:
        _, aux, jacobians = _reverse(xp, *_of_chosen(f, argnums, has_aux, args))
        return (jacobians, aux) if has_aux else jacobians

    return differentiated


def jacfwd(xp: Any, f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    def differentiated(*args: Any) -> Any:
        paired, chosen = _of_chosen(f, argnums, has_aux, args)
        leaves, jacobians = tree_leaves(chosen), []
        for position, leaf in enumerate(leaves):
            columns = []
            for direction in _basis(leaf):
                tangents = [direction if i == position else zeros_like(x) for i, x in enumerate(leaves)]
                (out, aux), (column, _) = jvp(xp, paired, [chosen], [tree_like(chosen, tangents)])
                columns.append(column)
            jacobians.append(xp.reshape(xp.stack(columns, -1), concrete(out).shape + concrete(leaf).shape))
        return (tree_like(chosen, jacobians), aux) if has_aux else tree_like(chosen, jacobians)

    return differentiated


def hessian(xp: Any, f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    return jacfwd(xp, jacrev(xp, f, argnums, has_aux), argnums, has_aux)
