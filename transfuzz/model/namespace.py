"""The names that a program's source uses, as the model understands them."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from transfuzz.model import autodiff, jacobians
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function, concrete
from transfuzz.model.custom import CustomJvp, CustomVjp, custom_gradient
from transfuzz.model.refs import Heap, Ref
from transfuzz.program import loops
from transfuzz.program.check.statements import COLLECTIVES
from transfuzz.worker.trees import tree_map

_MOST_ROUNDS = 6


def namespace(jnp: Arrays, ode_steps: int) -> dict[str, Any]:
    heap = Heap(jnp)
    return {
        "jax": _jax(jnp, heap),
        "jnp": jnp,
        "lax": _lax(jnp, heap),
        "np": np,
        "odeint": partial(loops.runge_kutta, jnp, steps=ode_steps),
        "partial": partial,
        "Partial": partial,
    }


def _jax(jnp: Arrays, heap: Heap) -> SimpleNamespace:
    def vmap(f: Function, in_axes: Any = 0, out_axes: Any = 0, axis_name: str = "") -> Function:
        return loops.loop_vmap(jnp, f, in_axes, out_axes, together=axis_name and loops.in_step)

    def linearize(f: Function, *primals: Any) -> tuple[Any, Function]:
        out, _ = autodiff.jvp(jnp, f, primals, tree_map(autodiff.zeros_like, primals))
        return out, lambda *tangents: autodiff.jvp(jnp, f, primals, tangents)[1]

    return SimpleNamespace(
        jit=loops.no_jit,
        vmap=vmap,
        grad=partial(jacobians.jacrev, jnp),
        value_and_grad=partial(jacobians.value_and_grad, jnp),
        jacrev=partial(jacobians.jacrev, jnp),
        jacfwd=partial(jacobians.jacfwd, jnp),
        hessian=partial(jacobians.hessian, jnp),
        vjp=partial(autodiff.vjp, jnp),
        jvp=partial(autodiff.jvp, jnp),
        linearize=linearize,
        linear_transpose=lambda f, *primals: autodiff.vjp(jnp, f, *primals)[1],
        custom_jvp=CustomJvp,
        custom_vjp=CustomVjp,
        custom_gradient=custom_gradient,
        new_ref=heap.new_ref,
        freeze=lambda ref: ref.value,
        ref=SimpleNamespace(swap=Ref.swap, addupdate=Ref.addupdate),
        tree_util=SimpleNamespace(tree_map=tree_map),
        dtypes=SimpleNamespace(float0=float),
    )


def _lax(jnp: Arrays, heap: Heap) -> SimpleNamespace:
    # Under `vmap` JAX runs every branch, so those not taken have to be tame as well.
    def switch(index: Any, branches: list[Function], *operands: Any) -> Any:
        before, ends = heap.save(), []
        for branch in branches:
            ends.append((branch(*operands), heap.save()))
            heap.restore(before)
        out, after = ends[int(np.clip(index, 0, len(ends) - 1))]
        heap.restore(after)
        return out

    def while_loop(goes_on: Function, f: Function, carry: Any) -> Any:
        rounds = 0
        while goes_on(carry):
            jnp.at_most(_MOST_ROUNDS, rounds := rounds + 1)
            carry = f(carry)
        return carry

    def fori_loop(start: Any, stop: Any, f: Function, carry: Any, **_: Any) -> Any:
        jnp.at_most(_MOST_ROUNDS, stop - start)
        return loops.python_for(start, stop, f, carry)

    # The solvers that programs give are exact, so their own derivatives are the implicit ones.
    def custom_root(f: Function, guess: Any, solve: Function, _: Function, has_aux: bool = False) -> Any:
        solution = solve(f, guess)
        return (solution[0], tree_map(concrete, solution[1])) if has_aux else solution

    return SimpleNamespace(
        scan=partial(loops.loop_scan, jnp),
        map=partial(loops.loop_map, jnp),
        while_loop=while_loop,
        fori_loop=fori_loop,
        associative_scan=partial(loops.loop_prefixes, jnp),
        cond=lambda predicate, if_true, if_false, *operands: switch(
            int(predicate), [if_false, if_true], *operands
        ),
        switch=switch,
        stop_gradient=partial(tree_map, concrete),
        custom_root=custom_root,
        custom_linear_solve=lambda matvec, rhs, solve, **_: solve(matvec, rhs),
        **{name: partial(loops.loop_collective, jnp, name) for name in COLLECTIVES},
    )
