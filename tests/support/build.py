"""Writes programs much as one would write JAX: `program(lambda b: b.grad(b.sin, b.const()))`."""

import itertools
from functools import partial

from transfuzz.program import syntax as s
from transfuzz.program import walk
from transfuzz.program.types import DType, Fill, Origin, Type


def program(write, x64=False):
    builder = Builder()
    body, result = builder.body(write, builder)
    return s.Program(body, (s.Use(result.id),), x64)


class Builder:
    """Its functions take and return one value. Any other attribute is the op of that name."""

    def __init__(self):
        self.ids = itertools.count()
        self.statements = []

    def __getattr__(self, op):
        return partial(self.apply, op)

    def name(self):
        return s.Def(next(self.ids))

    def emit(self, statement):
        self.statements.append(statement)
        return s.Use(walk.defined(statement)[-1])

    def body(self, f, *args):
        outer, self.statements = self.statements, []
        result = f(*args)
        block, self.statements = s.Block(tuple(self.statements)), outer
        return block, s.Result(result.id)

    def trace(self, f, count=1):
        params = [s.Param(next(self.ids)) for _ in range(count)]
        return params, *self.body(f, *(s.Use(param.id) for param in params))

    def const(self, *shape, origin=Origin.JAX, dtype=DType.FLOAT, fill=Fill.MIXED):
        name = self.name()
        return self.emit(s.Constant(name, Type(dtype, shape), origin, name.id, fill))

    def apply(self, op, *operands, **static):
        return self.emit(s.Apply(self.name(), op, operands, **static))

    def call(self, cls, f, *values, **options):
        params, body, result = self.trace(f, len(values))
        args = tuple(map(s.Arg, params, values))
        return self.emit(cls(args=args, body=body, outputs=(s.Output(self.name(), result),), **options))

    def jit(self, f, *values, **options):
        return self.call(s.Jit, f, *values, **options)

    def custom_jvp(self, f, *values, derivation=s.Derivation.AUTODIFF, **options):
        return self.call(s.CustomJvp, f, *values, derivation=derivation, **options)

    def custom_vjp(self, f, *values, derivation=s.Derivation.PULLBACK, **options):
        return self.call(s.CustomVjp, f, *values, derivation=derivation, **options)

    def vmap(self, f, x, out_axis=0, cls=s.Vmap, **options):
        [param], body, result = self.trace(f)
        outputs = (s.Stacked(self.name(), result, out_axis),)
        return self.emit(cls(args=(s.Mapped(param, x, 0),), body=body, outputs=outputs, **options))

    def collective(self, op, x):
        return self.emit(s.Collective(self.name(), op, x))

    def new_ref(self, f, start):
        """Gives what `f` leaves in the ref."""
        [ref], body, result = self.trace(f)
        outputs = (s.Output(self.name(), result),)
        node = s.NewRef(args=(s.Held(ref, start, self.name()),), body=body, outputs=outputs)
        self.statements.append(node)
        return s.Use(node.args[0].final.id)

    def add_to(self, ref, x):
        self.statements.append(s.Access(ref, value=x, adds=True))
        return x

    def grad(self, f, x):
        [param], body, loss = self.trace(lambda x: self.sum(f(x)))
        return self.emit(s.Grad(args=(s.Wrt(param, x, self.name()),), body=body, loss=loss))

    def jvp(self, f, x):
        [param], body, result = self.trace(f)
        outputs = (s.Pushed(self.name(), result, self.name()),)
        return self.emit(s.Jvp(args=(s.Dual(param, x, None),), body=body, outputs=outputs))

    def scan(self, f, init, length=2, **options):
        [param], body, update = self.trace(f)
        return self.emit(
            s.Scan(
                states=(s.State(param, init, update, self.name()),),
                args=(),
                body=body,
                length=length,
                **options,
            )
        )

    def while_loop(self, f, init, **options):
        stop = self.const(dtype=DType.INT)
        [param, counter], body, update = self.trace(lambda x, i: f(x), 2)
        states = (s.State(param, init, update, self.name()),)
        return self.emit(s.WhileLoop(states=states, counter=counter, stop=stop, body=body, **options))

    def linear_transpose(self, f, x):
        [param], body, result = self.trace(f)
        return self.emit(s.LinearTranspose(args=(s.Wrt(param, x, self.name()),), body=body, result=result))

    def cond(self, predicate, if_true, if_false):
        (body, a), (otherwise, b) = self.body(if_true), self.body(if_false)
        outputs = (s.Merged(self.name(), a, b),)
        return self.emit(
            s.Cond(predicate=predicate, args=(), body=body, otherwise=otherwise, outputs=outputs)
        )

    def odeint(self, f, start):
        [y, t], body, slope = self.trace(lambda y, t: f(y), 2)
        return self.emit(
            s.Odeint(states=(s.State(y, start, slope, self.name()),), time=t, args=(), body=body, points=2)
        )
