"""`jax.grad`, and the other functions that give every derivative at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from transfuzz.constructs.derivative import Derivative, Wrt, gradient_specs
from transfuzz.constructs.jvp import Dual, Jvp, Pushed
from transfuzz.model import autodiff
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function, concrete, zeros_like
from transfuzz.ops.apply import Apply
from transfuzz.program.construct import Outputs, holds_refs
from transfuzz.program.flags import DIRECT_LINEARIZE
from transfuzz.program.known import Known, Values
from transfuzz.program.mesh import MeshContext, Spec
from transfuzz.program.names import Arg, Def, Output, Packing, Result, Use
from transfuzz.program.nodes import choice
from transfuzz.program.render.statements import arg_values, function, names, params, results
from transfuzz.program.syntax import Block, Program, Statement, Written
from transfuzz.program.text.expressions import call, given, pack
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, TraceKind, Value, array
from transfuzz.program.types import FLOAT, REAL, SCALAR, DType, Type, require
from transfuzz.refusals import BATCHED_CALLBACK
from transfuzz.trees import tree_leaves, tree_like, tree_map

JACOBIAN_AUX = "jax.hessian(has_aux)"

Argnums = int | tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Jacobian(Derivative):
    """All the derivatives of one result. `fixed` arguments are left out of `argnums`."""

    args: tuple[Wrt, ...]
    fixed: tuple[Arg, ...] = ()
    loss: Result
    aux: tuple[Output, ...] = choice((), trait="has_aux")

    may_use = (JACOBIAN_AUX,)
    maps_unseen = takes_varying = True

    def enter(self, known: Known, nest: Nest) -> Nest:
        known.bind(self.fixed)
        return super().enter(known, nest)

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        loss, types = known.type(self.loss), [known.type(arg.value) for arg in self.args]
        require(all(x.dtype in FLOAT and x.size for x in [loss, *types]), "a Jacobian is of real arrays")
        order = len(self.modes)
        require(order == 1 or (len(types) == 1 and self.takes is Packing.PLAIN), "a Hessian of one array")
        return [
            (arg.gradient, Value(Type(DType.FLOAT, loss.shape + type.shape * order)))
            for arg, type in zip(self.args, types, strict=True)
        ] + [(out.name, Value(known.type(out.value))) for out in self.aux]

    def cast_to_varying(self) -> Sequence[Use]:
        """The gradient by a value that all devices share would be summed over them."""
        return [*(arg.value for arg in self.args), self.loss]

    def accept_in(self, program: Program, known: Known) -> None:
        if holds_refs(self):
            known.refusals.add(BATCHED_CALLBACK)  # its `vmap` batches every ref

    def write(self, w: Writer) -> Written:
        varied = params(self, self.args)
        returned = (self.loss, results(self, self.aux)) if self.aux else self.loss
        f = function(
            w, self, "loss", [*(arg.param for arg in self.fixed), *varied], returned, boxes_result=False
        )
        positions = pack(Packing.PLAIN, range(len(self.fixed), len(self.fixed) + len(varied)))
        name, tree = self.spelling(pack(self.takes, [arg.gradient for arg in self.args]))
        derivative = call(name, f, *([positions] if positions else []), **given(has_aux=bool(self.aux)))
        return tree, call(
            derivative, *(w.show(arg.value) for arg in self.fixed), *arg_values(w, self, self.args)
        )

    def spelling(self, gradients: Any) -> tuple[str, Any]:
        """The function of JAX's, and the tree that it gives."""
        return f"jax.{self.keyword}", (gradients, names(self, self.aux)) if self.aux else gradients

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        meanings = {"grad": jacrev, **{f.__name__: f for f in (value_and_grad, jacrev, jacfwd, hessian)}}
        return {f"jax.{name}": partial(f, jnp) for name, f in meanings.items()}

    def as_plainer(self, values: Values) -> Iterator[list[Statement]]:
        if not self.plainer:
            return
        fresh = Def(max(values) + 1)
        summed = Block((*self.body.statements, Apply(fresh, "sum", (Use(self.loss.id),))))
        is_scalar = values[self.loss.id].type == SCALAR
        yield [self.turned_into(Grad, **({} if is_scalar else {"body": summed, "loss": Result(fresh.id)}))]
        if self.modes[0] is TraceKind.FORWARD and not self.fixed and not self.aux and len(self.args) == 1:
            [arg] = self.args
            args, outputs = (Dual(arg.param, arg.value, None),), (Pushed(fresh, self.loss, arg.gradient),)
            yield [self.turned_into(Jvp, args=args, outputs=outputs)]


@dataclass(frozen=True, kw_only=True)
class Grad(Jacobian):
    """`value_and_grad` if `value` is bound."""

    keyword = "grad"

    value: Def | None = choice(None, tries=[None])

    modes, flags = (TraceKind.REVERSE,), DIRECT_LINEARIZE
    family, wider_family = "reverse", "derivative"
    on_mesh = in_step_on_devices = runs_once = may_be_boxed = True
    maps_unseen = False

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        loss = known[self.loss]
        require(loss.type.dtype in REAL and not loss.type.shape, "the loss is not a real scalar")
        gradients = [(arg.gradient, array(known.type(arg.value))) for arg in self.args]
        aux = [(out.name, known[out.value]) for out in self.aux]
        return gradients + aux + ([(self.value, loss)] if self.value else [])

    def output_specs(self, known: Known, context: MeshContext) -> Mapping[int, Spec | None]:
        return gradient_specs(known, self.args, context)

    def may_read_refs(self, known: Known, nest: Nest) -> bool:
        return True

    def spelling(self, gradients: Any) -> tuple[str, Any]:
        if not self.value:
            return super().spelling(gradients)
        return "jax.value_and_grad", (
            (self.value, names(self, self.aux)) if self.aux else self.value,
            gradients,
        )


@dataclass(frozen=True, kw_only=True)
class Jacrev(Jacobian):
    keyword = "jacrev"

    modes, flags, plainer, made_of = (TraceKind.REVERSE,), DIRECT_LINEARIZE, Grad, ("vjp",)
    family, wider_family = "reverse", "derivative"


@dataclass(frozen=True, kw_only=True)
class Jacfwd(Jacobian):
    keyword = "jacfwd"

    modes, plainer, made_of = (TraceKind.FORWARD,), Grad, ("jvp",)


@dataclass(frozen=True, kw_only=True)
class Hessian(Jacobian):
    keyword = "hessian"

    modes, flags, plainer, made_of = (
        (TraceKind.FORWARD, TraceKind.REVERSE),
        DIRECT_LINEARIZE,
        Grad,
        ("jvp", "vjp"),
    )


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
    (out, aux), pull_back = autodiff.vjp(xp, f, chosen)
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
                (out, aux), (column, _) = autodiff.jvp(xp, paired, [chosen], [tree_like(chosen, tangents)])
                columns.append(column)
            jacobians.append(xp.reshape(xp.stack(columns, -1), concrete(out).shape + concrete(leaf).shape))
        return (tree_like(chosen, jacobians), aux) if has_aux else tree_like(chosen, jacobians)

    return differentiated


def hessian(xp: Any, f: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    return jacfwd(xp, jacrev(xp, f, argnums, has_aux), argnums, has_aux)
