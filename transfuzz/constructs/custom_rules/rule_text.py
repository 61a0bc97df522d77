"""The source of a custom function and of its rules."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from transfuzz.constructs.custom_rules.slopes import Term, product, slopes, total
from transfuzz.model.autodiff import Function
from transfuzz.program import walk
from transfuzz.program.names import Def, Output, Packing, Use
from transfuzz.program.nodes import StoredEnum
from transfuzz.program.render import statements
from transfuzz.program.text.expressions import call, display, filled, given, pack, pack_arguments, paths
from transfuzz.program.text.writer import Writer

if TYPE_CHECKING:
    from transfuzz.constructs.custom_rules import Custom, CustomVjp

_DENSE = "dense = lambda t: jnp.zeros(t.shape, t.dtype) if isinstance(t, SymbolicZero) else t"
# No one dtype suits every release, and a repro has to run on all of them.
_INT_TANGENT = (
    'int_tangent = jax.dtypes.float0 if getattr(jax, "__version_info__", ()) >= (0, 4, 34) else int'
)


class Derivation(StoredEnum):
    """How a custom rule is written. Each gives the true derivative, so a rule follows its shrinking body."""

    BY_HAND = "by hand"  # the chain rule spelled out, for a real, elementwise body; saves the slopes
    AUTODIFF = "autodiff"  # `jax.jvp` or `jax.vjp` of the body; saves the arguments
    PULLBACK = "pullback"  # `custom_vjp` only: saves what `jax.vjp` returns


def no_rule(f: Function, nondiff_argnums: tuple[int, ...] = ()) -> Function:
    def plain(*args: Any) -> Any:
        return f(*args)

    plain.__dict__.update(defjvp=lambda rule, **_: None, defvjp=lambda fwd, bwd, **_: None)
    return plain


@dataclass
class Rules:
    w: Writer
    node: Custom
    name: str
    body: str
    nondiff: list[str]
    args: list[str]

    @classmethod
    def with_body(cls, w: Writer, node: Custom) -> tuple[Rules, list[Any]]:
        """Defines the body. Gives the arguments of the call too."""
        home = w.home(walk.captured(node) | {use.id for use in node.closure})
        nondiff = w.parameters(arg.param for arg in node.nondiff)
        args = w.parameters(statements.params(node, node.args))
        inner, result = statements.body(w, node.body, statements.results(node, node.outputs))
        is_called = node.derivation is not Derivation.BY_HAND or not node.calls_itself
        body = home.function("body", nondiff + args, inner, result, is_called and not node.passes_function)
        rules = cls(home, node, w.fresh("custom"), "fn" if node.passes_function else body, nondiff, args)
        leading = [*([body] if node.passes_function else []), *(w.show(arg.value) for arg in node.nondiff)]
        return rules, [*leading, *statements.arg_values(w, node, node.args)]

    @property
    def leading(self) -> list[str]:
        """The parameters in `nondiff_argnums`."""
        return ["fn", *self.nondiff] if self.node.passes_function else self.nondiff

    @property
    def symbolic(self) -> bool:
        return self.node.symbolic_zeros and not self.w.for_model

    def define_jvp(self) -> None:
        self._define_function()
        self.w.emit(call(f"{self.name}.defjvp", self._jvp(), **given(symbolic_zeros=self.symbolic)))

    def define_vjp(self, node: CustomVjp) -> None:
        self._define_function()
        remat = node.optimize_remat and not self.w.for_model
        options = given(symbolic_zeros=self.symbolic, optimize_remat=remat)
        self.w.emit(call(f"{self.name}.defvjp", *self._fwd_and_bwd(node), **options))

    def define_gradient(self) -> None:
        self.w.emit(f"{self.name} = {call('jax.custom_gradient', self._with_gradient())}")

    def _define_function(self) -> None:
        node, primal = self.node, self.body
        if node.passes_function:
            primal = f"lambda {', '.join(self.leading + self.args)}: {call('fn', *self.nondiff, *self.args)}"
        custom = self.w.callee(node, f"jax.{node.keyword}", no_rule)
        self.w.emit(
            f"{self.name} = {custom(primal, **given(nondiff_argnums=tuple(range(len(self.leading)))))}"
        )

    def _with_gradient(self) -> str:
        rule = self.w.nested()
        rule.emit(f"out, pull_back = {call('jax.vjp', self.body, *self.args)}")
        result = "out", f"lambda ct: {self._marked_tree('pull_back(ct)')}"
        return self.w.function("with_gradient", self.args, rule, display(result))

    def _jvp(self) -> str:
        w, node, rule = self.w, self.node, self.w.nested()
        positions = pack_arguments(node.takes, range(len(node.args)))
        primals = dict(zip((arg.param.id for arg in node.args), paths(positions, "primals"), strict=True))
        tangents, gain = paths(positions, "tangents"), primals[node.gain.id] if node.gain else ""
        dense = [self._dense(path, arg.param) for path, arg in zip(tangents, node.args, strict=True)]
        takes_apart = dense != tangents or not all(w.type(out.value).is_inexact for out in node.outputs)
        if node.derivation is Derivation.BY_HAND:
            pushed = self._tangents_by_hand(primals, dense)
        elif takes_apart:
            arguments = self._differentiable_body(), "tuple(primals)", pack_arguments(node.takes, dense)
            rule.emit(f"pushed = {call('jax.jvp', *arguments)}[1]")
            pushed = paths(pack(node.returns, range(len(node.outputs))), "pushed")
        else:
            result = call("jax.jvp", self._differentiable_body(), "primals", "tangents")
            if node.is_marked or node.calls_itself:
                bare = node.returns is Packing.PLAIN and len(node.outputs) == 1
                result = display((self._primal("*primals"), self._marked_tree(f"{result}[1]", gain, bare)))
            return w.function("jvp_rule", [*self.leading, "primals", "tangents"], rule, result)
        outs = [self._tangent(*pair, tangents, gain) for pair in zip(node.outputs, pushed, strict=True)]
        result = display((self._primal("*primals"), pack(node.returns, outs)))
        return w.function("jvp_rule", [*self.leading, "primals", "tangents"], rule, result)

    def _tangent(self, out: Output, pushed: str, tangents: list[str], gain: str) -> str:
        """Of one output. It hands on a symbolic zero if that is all that the output depends on."""
        type = self.w.type(out.value)
        if not type.is_inexact:
            self.w.prelude(_INT_TANGENT)
            return call("np.zeros", type.shape, "int_tangent")
        sources, marked = walk.sources(self.node.body, out.value), self._marked(pushed, gain)
        reached = {
            path: arg.param
            for path, arg in zip(tangents, self.node.args, strict=True)
            if arg.param.id in sources
        }
        alike = [path for path, param in reached.items() if self.w.type(param) == type]
        if not (self.symbolic and alike):
            return marked
        are_zero = " and ".join(f"isinstance({path}, SymbolicZero)" for path in reached)
        return f"{alike[0]} if {are_zero} else {marked}"

    def _dense(self, direction: str, primal: Def | Use) -> str:
        """A tangent or cotangent as `jax.jvp` and a pullback take it."""
        type = self.w.type(primal)
        if not type.is_inexact:
            return call("np.zeros", type.shape, "jax.dtypes.float0")
        if self.symbolic:
            self.w.prelude(_DENSE)
            return call("dense", direction)
        return direction

    def _fwd_and_bwd(self, node: CustomVjp) -> tuple[str, str]:
        w, forward, backward = self.w, self.w.nested(), self.w.nested()
        out = self._primal(*self.args)
        if self.symbolic:
            forward.emit(f"wanted = {display([f'() if {arg}.perturbed else None' for arg in self.args])}")
            forward.emit(f"{', '.join(self.args)} = {', '.join(f'{arg}.value' for arg in self.args)}")
        if node.saves_output:
            forward.emit(f"out = {out}")
            out = "out"
        kept = given(
            out=node.saves_output and out,
            wanted=self.symbolic and "wanted",
            gain=node.gain and w.show(node.gain),
        )
        saved = {name: f"saved[{position}]" for position, name in enumerate(kept, 1)}
        residuals, cotangents = self._pull(node, backward, "saved[0]" if kept else "saved", saved)
        result = out, (residuals, *kept.values()) if kept else residuals
        return (
            w.function("fwd", self.leading + self.args, forward, display(result)),
            w.function("bwd", [*self.leading, "saved", "ct"], backward, cotangents),
        )

    def _pull(
        self, node: CustomVjp, backward: Writer, residual: str, saved: dict[str, str]
    ) -> tuple[Any, str]:
        """What `fwd` saves as `residual`, and what `bwd` makes of that."""
        given_cts, gain = paths(pack(node.returns, range(len(node.outputs))), "ct"), saved.get("gain", "")
        cts = [self._dense(path, out.value) for path, out in zip(given_cts, node.outputs, strict=True)]
        reached = set().union(*(walk.sources(node.body, out.value) for out in node.outputs))
        is_none = [
            not self.w.type(arg.param).is_inexact or (node.none_for_zero and arg.param.id not in reached)
            for arg in node.args
        ]
        residuals: Any
        if node.derivation is Derivation.BY_HAND:
            residuals, pulled = self._cotangents_by_hand(residual, cts)
        else:
            if node.derivation is Derivation.AUTODIFF:
                residuals = tuple(self.args)
                pull_back = call("jax.vjp", self._differentiable_body(), f"*{residual}") + "[1]"
            else:
                residuals, pull_back = (
                    call("jax.vjp", self._differentiable_body(), *self.args) + "[1]",
                    residual,
                )
            tree = call(pull_back, "ct" if cts == given_cts else pack(node.returns, cts))
            if not (self.symbolic or any(is_none)):
                return residuals, self._marked_tree(tree, gain)
            backward.emit(f"pulled = {tree}")
            pulled = [f"pulled[{position}]" for position in range(len(node.args))]
        pulled = [self._marked(each, gain) for each in pulled]
        if self.symbolic:
            pulled = [f"None if {saved['wanted']}[{i}] is None else {each}" for i, each in enumerate(pulled)]
        pulled = ["None" if none else each for none, each in zip(is_none, pulled, strict=True)]
        return residuals, display(pack_arguments(node.takes, pulled))

    def _primal(self, *args: str) -> str:
        if self.node.calls_itself:
            return call(self.name, *self.leading, *args)
        return call(self.body, *self.nondiff, *args)

    def _differentiable_body(self) -> str:
        return call("partial", self.body, *self.nondiff) if self.nondiff else self.body

    def _marked(self, direction: str, gain: str) -> str:
        for factor in filter(None, [*map(self.w.show, self.node.closure), gain]):
            direction = product(Term(factor), Term(direction)).text
        return direction

    def _marked_tree(self, tree: str, gain: str = "", bare: bool = False) -> str:
        if bare or not self.node.is_marked:
            return self._marked(tree, gain)
        return call("jax.tree_util.tree_map", f"lambda d: {self._marked('d', gain)}", tree)

    def _tangents_by_hand(self, primals: dict[int, str], tangents: list[str]) -> list[str]:
        w, node = self.w, self.node
        terms = [Term(text, w.type(arg.param).shape) for text, arg in zip(tangents, node.args, strict=True)]
        partials = slopes(w, node, primals)
        pushed = []
        for i, out in enumerate(node.outputs):
            type = w.type(out.value)
            term = total(product(slope, terms[j]) for (k, j), slope in partials.items() if k == i)
            if term and term.shape != type.shape:
                term = Term(call("jnp.broadcast_to", term.text, type.shape))
            pushed.append(term.text if term else filled("zeros", type))
        return pushed

    def _cotangents_by_hand(self, saved: str, cotangents: list[str]) -> tuple[Any, list[str]]:
        """The slopes that `fwd` saves, and what `bwd` makes of them."""
        w, node = self.w, self.node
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
            summed.text if (summed := total(summands)) else filled("zeros", w.type(arg.param))
            for arg, summands in zip(node.args, terms, strict=True)
        ]
        return tuple(residuals) or None, pulled
