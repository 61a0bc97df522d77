"""`lax.custom_root`, `lax.custom_linear_solve` and `lax.associative_scan`, whose functions have to behave."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from transfuzz.anatomy.traits import INTEGER_ENDS, of_a_rule
from transfuzz.constructs.row_by_row import take_row
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function, concrete
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.flags import COMING_JVP
from transfuzz.program.known import Known, Values
from transfuzz.program.names import Def, Result, Use
from transfuzz.program.nodes import Node, choice, option
from transfuzz.program.render.statements import function
from transfuzz.program.syntax import Written
from transfuzz.program.text.expressions import call, display, given, pack
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value
from transfuzz.program.types import SCALAR, DType, require
from transfuzz.trees import tree_map

ROOT_AUX = "jax.lax.custom_root(has_aux)"


@dataclass(frozen=True, kw_only=True)
class Driven(Construct):
    """Takes a function of a fixed form, whose one coefficient, `drive`, the body computes from its closure.

    Only so is any body associative, or solvable in one step.
    """

    operand: Use
    drive: Result
    name: Def

    only_stages = True

    maps_unseen = True

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        operand, drive = known.type(self.operand), known.type(self.drive)
        require(operand.dtype is DType.FLOAT and drive in (SCALAR, operand), "the drive does not fit")
        return [(self.name, Value(operand))]

    def write_function(self, w: Writer, stem: str, parameters: list[str], form: str) -> str:
        """`form` is formatted with the drive."""
        return function(w, self, stem, parameters, self.drive, around=lambda inner, drive: form.format(drive))


@dataclass(frozen=True, kw_only=True)
class AssociativeScan(Driven):
    """Combines `a` and `b` to `op(op(a, b), drive)`."""

    keyword = "associative_scan"

    op: str = "add"
    axis: int = option(0)
    reverse: bool = option(False)

    needs = ("jax.lax.associative_scan(axis)",)
    in_python_loops, without = True, "with a Python loop for associative_scan"

    def enter(self, known: Known, nest: Nest) -> Nest:
        return nest

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        (operand := known.type(self.operand)).without_axis(self.axis)
        is_scalar = known.type(self.drive) == SCALAR
        require(is_scalar and operand.size and self.op in ("add", "multiply"), "it is not associative")
        return super().output_values(known, inner)

    def write(self, w: Writer) -> Written:
        a, b = w.fresh("left"), w.fresh("right")
        f = self.write_function(w, "combine", [a, b], f"jnp.{self.op}(jnp.{self.op}({a}, {b}), {{}})")
        scan = w.callee(self, "lax.associative_scan", loop_prefixes, "jnp")
        return self.name, scan(f, w.show(self.operand), **given(reverse=self.reverse, axis=self.axis))

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"lax.associative_scan": partial(loop_prefixes, jnp)}


@dataclass(frozen=True, kw_only=True)
class Solver(Driven):
    """The solvers that programs give are exact, so their own derivatives are the implicit ones."""

    def enter(self, known: Known, nest: Nest) -> Nest:
        implicit = nest.push(TraceKind.FORWARD, hoists_arrays=True, splits=True) if nest.derivatives else nest
        return implicit.push(TraceKind.STAGING)

    def stages_in_python_loops(self, flags: Sequence[str]) -> bool:
        return True


@dataclass(frozen=True)
class Passed(Node):
    """A value that a solver returns beside its solution."""

    name: Def
    value: Use


@dataclass(frozen=True, kw_only=True)
class CustomRoot(Solver):
    """Solves `sinh(x) = drive`, starting from `operand`."""

    keyword = "custom_root"

    aux: tuple[Passed, ...] = choice((), trait="has_aux")

    may_use, flags = (ROOT_AUX,), (COMING_JVP,)
    made_of, more_traits = ("custom_jvp",), INTEGER_ENDS

    @property
    def closure(self) -> tuple[Use, ...]:
        return tuple(each.value for each in self.aux)

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        return super().output_values(known, inner) + [(x.name, Value(known.type(x.value))) for x in self.aux]

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        if nest.of_kind(TraceKind.SOLVING) and self.aux:
            raise Refused("what a solver returns besides has an untrue derivative")

    def write(self, w: Writer) -> Written:
        x = w.fresh("root")
        f = self.write_function(w, "residual", [x], f"jnp.subtract(jnp.sinh({x}), {{}})")
        solution: Any = "jnp.arcsinh(jnp.subtract(jnp.sinh(guess), fn(guess)))"
        tree: Any = self.name
        if self.aux:
            solution = solution, pack(self.returns, [w.show(each.value) for each in self.aux])
            tree = tree, pack(self.returns, [each.name for each in self.aux])
        solve = w.function("solve", ["fn", "guess"], w.nested(), display(solution))
        divide = "lambda fn, rhs: rhs / fn(jnp.ones_like(rhs))"
        options = given(has_aux=bool(self.aux))
        return tree, call("lax.custom_root", f, w.show(self.operand), solve, divide, **options)

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        def custom_root(f: Function, guess: Any, solve: Function, _: Function, has_aux: bool = False) -> Any:
            solution = solve(f, guess)
            return (solution[0], tree_map(concrete, solution[1])) if has_aux else solution

        return {"lax.custom_root": custom_root}

    def traits(self, values: Values) -> Iterator[str]:
        return of_a_rule(self, values)


@dataclass(frozen=True, kw_only=True)
class CustomLinearSolve(Solver):
    """Solves `cosh(drive) * x = operand`."""

    keyword = "custom_linear_solve"

    symmetric: bool = option(True)

    def write(self, w: Writer) -> Written:
        x = w.fresh("vector")
        matvec = self.write_function(w, "matvec", [x], f"jnp.multiply(jnp.cosh({{}}), {x})")
        divided = "jnp.divide(rhs, fn(jnp.ones_like(rhs)))"
        solve = w.function("solve", ["fn", "rhs"], w.nested(), divided, named=True)
        options = {"symmetric": True} if self.symmetric else {"transpose_solve": solve}
        return self.name, call("lax.custom_linear_solve", matvec, w.show(self.operand), solve, **options)

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"lax.custom_linear_solve": lambda matvec, rhs, solve, **_: solve(matvec, rhs)}


def loop_prefixes(jnp: Any, f: Function, xs: Any, reverse: bool = False, axis: int = 0) -> Any:
    rows: list[Any] = []
    for i in sorted(range(xs.shape[axis]), reverse=reverse):
        row = take_row(jnp, xs, axis, i)
        rows.append(f(rows[-1], row) if rows else row)
    return jnp.stack(rows[::-1] if reverse else rows, axis)
