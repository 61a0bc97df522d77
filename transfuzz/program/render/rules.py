"""The source of a custom function and of its rules."""

from dataclasses import dataclass
from typing import Any

from transfuzz.program.render.slopes import Term, product, slopes, total
from transfuzz.program.render.text import call, display, filled, pack, pack_arguments
from transfuzz.program.render.writer import Writer
from transfuzz.program.syntax import Custom, CustomJvp, CustomVjp, Derivation, Packing
from transfuzz.worker.trees import by_path


def define_custom(
    w: Writer, node: CustomJvp | CustomVjp, nondiff: list[str], args: list[str], inner: Writer, result: str
) -> tuple[str, list[str]]:
    """Defines the function whose body `inner` holds. Gives its name, and what to pass before its values."""
    rules_call_body = node.derivation is not Derivation.BY_HAND or not node.calls_itself
    body = w.function(
        "body", nondiff + args, inner, result, named=rules_call_body and not node.passes_function
    )
    name = w.fresh("custom")
    if node.passes_function:
        rules = _Rules(w, node, name, "fn", nondiff, args)
        primal = f"lambda {', '.join(rules.leading + args)}: {call('fn', *nondiff, *args)}"
    else:
        rules = _Rules(w, node, name, body, nondiff, args)
        primal = body
    options = {"nondiff_argnums": tuple(range(len(rules.leading)))} if rules.leading else {}
    w.emit(f"{name} = {call(f'jax.{node.keyword}', primal, **options)}")
    if isinstance(node, CustomJvp):
        w.emit(call(f"{name}.defjvp", rules.jvp()))
    else:
        w.emit(call(f"{name}.defvjp", *rules.fwd_and_bwd(node.saves_output)))
    return name, [body] if node.passes_function else []


def _paths(tree: Any, root: str) -> list[str]:
    """The expression for each of the numbers 0, 1, ... in `tree`, if that is called `root`."""
    paths = by_path(tree, root)
    return sorted(paths, key=paths.__getitem__)


@dataclass
class _Rules:
    w: Writer
    node: Custom
    name: str
    body: str
    nondiff: list[str]
    args: list[str]

    @property
    def leading(self) -> list[str]:
        """The parameters in `nondiff_argnums`."""
        return ["fn", *self.nondiff] if self.node.passes_function else self.nondiff

    def jvp(self) -> str:
        node = self.node
        if node.derivation is Derivation.BY_HAND:
            result = display((self._primal("*primals"), self._tangents_by_hand()))
        else:
            result = call("jax.jvp", self._differentiable_body(), "primals", "tangents")
            if node.mark or node.calls_itself:
                bare = node.returns is Packing.PLAIN and len(node.outputs) == 1
                result = display((self._primal("*primals"), self._marked_tree(f"{result}[1]", bare)))
        return self.w.function("jvp_rule", [*self.leading, "primals", "tangents"], self.w.nested(), result)

    def fwd_and_bwd(self, saves_output: bool) -> tuple[str, str]:
        saved = "saved[0]" if saves_output else "saved"
        residuals: Any
        match self.node.derivation:
            case Derivation.BY_HAND:
                residuals, cotangents = self._cotangents_by_hand(saved)
            case Derivation.AUTODIFF:
                residuals = tuple(self.args)
                pull_back = call("jax.vjp", self._differentiable_body(), f"*{saved}")
                cotangents = self._marked_tree(f"{pull_back}[1](ct)")
            case Derivation.PULLBACK:
                residuals = call("jax.vjp", self._differentiable_body(), *self.args) + "[1]"
                cotangents = self._marked_tree(f"{saved}(ct)")
        forward = self.w.nested()
        result = self._primal(*self.args), residuals
        if saves_output:
            forward.emit(f"out = {result[0]}")
            result = "out", (residuals, "out")
        return (
            self.w.function("fwd", self.leading + self.args, forward, display(result)),
            self.w.function("bwd", [*self.leading, "saved", "ct"], self.w.nested(), cotangents),
        )

    def _primal(self, *args: str) -> str:
        if self.node.calls_itself:
            return call(self.name, *self.leading, *args)
        return call(self.body, *self.nondiff, *args)

    def _differentiable_body(self) -> str:
        return call("partial", self.body, *self.nondiff) if self.nondiff else self.body

    def _marked(self, term: Term) -> str:
        return (product(Term(self.w.show(self.node.mark)), term) if self.node.mark else term).text

    def _marked_tree(self, tree: str, bare: bool = False) -> str:
        if bare or not self.node.mark:
            return self._marked(Term(tree))
        return call("jax.tree_util.tree_map", f"lambda d: {self._marked(Term('d'))}", tree)

    def _tangents_by_hand(self) -> Any:
        w, node = self.w, self.node
        positions = pack_arguments(node.takes, range(len(node.args)))
        primals = dict(zip((arg.param.id for arg in node.args), _paths(positions, "primals"), strict=True))
        pairs = zip(_paths(positions, "tangents"), node.args, strict=True)
        tangents = [Term(path, w.type(arg.param).shape) for path, arg in pairs]
        partials = slopes(w, node, primals)
        pushed = []
        for i, out in enumerate(node.outputs):
            type = w.type(out.value)
            term = total(product(slope, tangents[j]) for (k, j), slope in partials.items() if k == i)
            if term and term.shape != type.shape:
                term = Term(call("jnp.broadcast_to", term.text, type.shape))
            pushed.append(self._marked(term) if term else filled("zeros", type))
        return pack(node.returns, pushed)

    def _cotangents_by_hand(self, saved: str) -> tuple[Any, str]:
        """The slopes that `fwd` saves, and what `bwd` makes of them."""
        w, node = self.w, self.node
        cotangents = _paths(pack(node.returns, range(len(node.outputs))), "ct")
        residuals: list[str] = []
        terms: list[list[Term]] = [[] for _ in node.args]
        for (i, j), slope in slopes(w, node, {}).items():
            if not slope.is_number:
                residuals.append(slope.text)
                slope = Term(f"{saved}[{len(residuals) - 1}]")
            term = product(slope, Term(cotangents[i]))
            extra_axes = len(w.type(node.outputs[i].value).shape) - len(w.type(node.args[j].param).shape)
            terms[j].append(
                Term(call("jnp.sum", term.text, tuple(range(extra_axes)))) if extra_axes else term
            )
        pulled = [
            self._marked(summed) if (summed := total(summands)) else filled("zeros", w.type(arg.param))
            for arg, summands in zip(node.args, terms, strict=True)
        ]
        return tuple(residuals) or None, display(pack_arguments(node.takes, pulled))
