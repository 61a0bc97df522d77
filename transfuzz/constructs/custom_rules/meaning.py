"""Custom rules in the model. As in JAX, a derivative takes the primal from the rule too."""

from typing import Any

from transfuzz.model.autodiff import Function, Level, top_level, vjp, zeros_like
from transfuzz.trees import tree_leaves, tree_like, tree_map


class _Custom:
    def __init__(self, f: Function, nondiff_argnums: tuple[int, ...] = ()) -> None:
        self.f = f
        self.leading = len(nondiff_argnums)  # programs pass them first

    def __call__(self, *all_args: Any) -> Any:
        nondiff, args = all_args[: self.leading], all_args[self.leading :]
        level = top_level(tree_leaves(args))
        if level is None:
            return self.f(*all_args)
        primals = tree_map(level.primal, args)
        if level.forward:
            out, tangent = self.push(nondiff, primals, tree_map(level.tangent, args))
            return tree_map(level.lift, out, tangent)
        out, pull_back = self.pull(level, nondiff, primals)

        def pull(cts: list[Any]) -> list[Any]:
            pulled = pull_back(tree_like(out, cts))
            return tree_leaves(tree_map(lambda x, ct: zeros_like(x) if ct is None else ct, args, pulled))

        traced = level.record(tree_leaves(args), tree_leaves(out), pull)
        return tree_like(out, traced)

    def push(self, nondiff: tuple[Any, ...], primals: Any, tangents: Any) -> tuple[Any, Any]:
        raise TypeError("forward mode has no meaning for this function")

    def pull(self, level: Level, nondiff: tuple[Any, ...], primals: Any) -> tuple[Any, Function]:
        """By default, transposes `push`. That is linear, so its vjp at zero is its transpose."""
        outs = []

        def linear(*tangents: Any) -> Any:
            out, tangent = self.push(nondiff, primals, tangents)
            outs.append(out)
            return tangent

        _, pull_back = vjp(level.xp, linear, *tree_map(level.tangent, primals))
        return outs[0], pull_back


class CustomJvp(_Custom):
    def defjvp(self, rule: Function) -> None:
        self.rule = rule

    def push(self, nondiff: tuple[Any, ...], primals: Any, tangents: Any) -> tuple[Any, Any]:
        out, tangent = self.rule(*nondiff, primals, tangents)
        return out, tangent


class CustomVjp(_Custom):
    def defvjp(self, fwd: Function, bwd: Function) -> None:
        self.fwd, self.bwd = fwd, bwd

    def pull(self, level: Level, nondiff: tuple[Any, ...], primals: Any) -> tuple[Any, Function]:
        out, saved = self.fwd(*nondiff, *primals)
        return out, lambda ct: self.bwd(*nondiff, saved, ct)


def custom_gradient(f: Function) -> CustomVjp:
    custom = CustomVjp(lambda *args: f(*args)[0])
    custom.defvjp(f, lambda pull_back, ct: pull_back(ct))
    return custom


MEANINGS = {"jax.custom_jvp": CustomJvp, "jax.custom_vjp": CustomVjp, "jax.custom_gradient": custom_gradient}
