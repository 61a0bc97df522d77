"""Writes programs much as one would write JAX: `program(lambda b: b.grad(b.sin, b.const()))`."""

import itertools
from functools import partial

from transfuzz.constructs.branches import Cond, Merged
from transfuzz.constructs.collectives import Collective
from transfuzz.constructs.custom_rules import CustomJvp, CustomVjp
from transfuzz.constructs.custom_rules.rule_text import Derivation
from transfuzz.constructs.derivative import Wrt
from transfuzz.constructs.jacobians import Grad
from transfuzz.constructs.jit import Jit
from transfuzz.constructs.jvp import Dual, Jvp, Pushed
from transfuzz.constructs.loops import WhileLoop
from transfuzz.constructs.odeint import Odeint
from transfuzz.constructs.refs import Access, Held, NewRef
from transfuzz.constructs.scan import Scan
from transfuzz.constructs.shard_map import Assembled, BlockMap, Split, Vary
from transfuzz.constructs.sharding import Place
from transfuzz.constructs.vjp import LinearTranspose
from transfuzz.constructs.vmap import Mapped, Stacked, Vmap
from transfuzz.ops.apply import Apply
from transfuzz.program import walk
from transfuzz.program.mesh import Mesh, MeshAxis, Spec
from transfuzz.program.names import Arg, Def, Output, Param, Result, State, Use
from transfuzz.program.syntax import Block, Constant, Program
from transfuzz.program.types import DType, Fill, Origin, Type

OVER_TWO = Spec((("two",),))


def program(write, x64=False):
    builder = Builder()
    body, result = builder.body(write, builder)
    mesh = Mesh((MeshAxis("two", 2),)) if OVER_TWO in walk.find(Spec, body) else None
    return Program(body, (Use(result.id),), x64, mesh=mesh)


class Builder:
    """Its functions take and return one value. Any other attribute is the op of that name."""

    def __init__(self):
        self.ids = itertools.count()
        self.statements = []

    def __getattr__(self, op):
        return partial(self.apply, op)

    def name(self):
        return Def(next(self.ids))

    def emit(self, statement):
        self.statements.append(statement)
        return Use(walk.defined(statement)[-1])

    def body(self, f, *args):
        outer, self.statements = self.statements, []
        result = f(*args)
        block, self.statements = Block(tuple(self.statements)), outer
        return block, Result(result.id)

    def trace(self, f, count=1):
        params = [Param(next(self.ids)) for _ in range(count)]
        return params, *self.body(f, *(Use(param.id) for param in params))

    def const(self, *shape, origin=Origin.JAX, dtype=DType.FLOAT, fill=Fill.MIXED):
        name = self.name()
        return self.emit(Constant(name, Type(dtype, shape), origin, name.id, fill))

    def apply(self, op, *operands, **static):
        return self.emit(Apply(self.name(), op, operands, **static))

    def call(self, cls, f, *values, **options):
        params, body, result = self.trace(f, len(values))
        args = tuple(map(Arg, params, values))
        return self.emit(cls(args=args, body=body, outputs=(Output(self.name(), result),), **options))

    def jit(self, f, *values, **options):
        return self.call(Jit, f, *values, **options)

    def custom_jvp(self, f, *values, derivation=Derivation.AUTODIFF, **options):
        return self.call(CustomJvp, f, *values, derivation=derivation, **options)

    def custom_vjp(self, f, *values, derivation=Derivation.PULLBACK, **options):
        return self.call(CustomVjp, f, *values, derivation=derivation, **options)

    def vmap(self, f, x, out_axis=0, cls=Vmap, **options):
        [param], body, result = self.trace(f)
        outputs = (Stacked(self.name(), result, out_axis),)
        return self.emit(cls(args=(Mapped(param, x, 0),), body=body, outputs=outputs, **options))

    def collective(self, op, x, **options):
        return self.emit(Collective(self.name(), op, x, **options))

    def stacked(self, result):
        return (Stacked(self.name(), result, 0),)

    def reshard(self, x, spec):
        return self.emit(Place(self.name(), "reshard", x, spec))

    def vary(self, x, *axes):
        return self.emit(Vary(self.name(), x, axes))

    def shard_map(self, f, x, in_spec=OVER_TWO, out_spec=OVER_TWO, **options):
        [param], body, result = self.trace(f)
        args, outputs = (Split(param, x, in_spec),), (Assembled(self.name(), result, out_spec),)
        return self.emit(BlockMap(axes=in_spec.axes, args=args, body=body, outputs=outputs, **options))

    def new_ref(self, f, start):
        """Gives what `f` leaves in the ref."""
        [ref], body, result = self.trace(f)
        outputs = (Output(self.name(), result),)
        node = NewRef(args=(Held(ref, start, self.name()),), body=body, outputs=outputs)
        self.statements.append(node)
        return Use(node.args[0].final.id)

    def add_to(self, ref, x):
        self.statements.append(Access(ref, value=x, adds=True))
        return x

    def grad(self, f, x, summed=True):
        [param], body, loss = self.trace(lambda x: self.sum(f(x)) if summed else f(x))
        return self.emit(Grad(args=(Wrt(param, x, self.name()),), body=body, loss=loss))

    def jvp(self, f, x):
        [param], body, result = self.trace(f)
        outputs = (Pushed(self.name(), result, self.name()),)
        return self.emit(Jvp(args=(Dual(param, x, None),), body=body, outputs=outputs))

    def scan(self, f, init, length=2, **options):
        [param], body, update = self.trace(f)
        return self.emit(
            Scan(
                states=(State(param, init, update, self.name()),),
                args=(),
                body=body,
                length=length,
                **options,
            )
        )

    def while_loop(self, f, init, **options):
        stop = self.const(dtype=DType.INT)
        [param, counter], body, update = self.trace(lambda x, i: f(x), 2)
        states = (State(param, init, update, self.name()),)
        return self.emit(WhileLoop(states=states, counter=counter, stop=stop, body=body, **options))

    def linear_transpose(self, f, x):
        [param], body, result = self.trace(f)
        return self.emit(LinearTranspose(args=(Wrt(param, x, self.name()),), body=body, result=result))

    def cond(self, predicate, if_true, if_false):
        (body, a), (otherwise, b) = self.body(if_true), self.body(if_false)
        outputs = (Merged(self.name(), a, b),)
        return self.emit(Cond(predicate=predicate, args=(), body=body, otherwise=otherwise, outputs=outputs))

    def odeint(self, f, start):
        [y, t], body, slope = self.trace(lambda y, t: f(y), 2)
        return self.emit(
            Odeint(states=(State(y, start, slope, self.name()),), time=t, args=(), body=body, points=2)
        )
