"""`jax.experimental.ode.odeint`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from transfuzz.anatomy.traits import INTEGER_ENDS, of_a_rule
from transfuzz.constructs.row_by_row import bind_states, final_states, finals, updates
from transfuzz.model.arrays import Arrays
from transfuzz.model.autodiff import Function
from transfuzz.program.construct import Construct, Outputs
from transfuzz.program.flags import COMING_VJP
from transfuzz.program.known import Known, Values
from transfuzz.program.names import Arg, Param, State
from transfuzz.program.nodes import option
from transfuzz.program.render.statements import arg_values, function, one_param, one_value, params
from transfuzz.program.syntax import Written
from transfuzz.program.text.writer import Writer
from transfuzz.program.traces import Nest, Refused, TraceKind, Value, array
from transfuzz.program.types import HALVES, INEXACT, SCALAR, require
from transfuzz.trees import tree_map

STATE_DTYPES = INEXACT - HALVES
_TIME_STEP = 0.25
_TOLERANCE = 1e-6


@dataclass(frozen=True, kw_only=True)
class Odeint(Construct):
    keyword = "odeint"

    states: tuple[State, ...]
    time: Param
    args: tuple[Arg, ...]
    points: int = option(2, required=True)  # how many time points are asked for, the start included

    flags = (COMING_VJP,)
    imports: ClassVar = {r"\bodeint\(": "from jax.experimental.ode import odeint"}
    in_python_loops, without = True, "with a Runge-Kutta loop for odeint"
    more_traits = *INTEGER_ENDS, *(f"odeint closes over {x}" for x in ("batched", "perturbed", "traced bool"))

    def enter(self, known: Known, nest: Nest) -> Nest:
        adjoint = nest.push(TraceKind.REVERSE, hoists=True) if nest.derivatives else nest
        inner = adjoint.push(TraceKind.SOLVING).push(TraceKind.STAGING)
        known.bind(self.args, inner.traces[-1:])
        bind_states(known, self.states, inner)
        known[self.time] = Value(SCALAR, inner.carried)
        return inner

    def output_values(self, known: Known, inner: Nest) -> Outputs:
        require(self.points > 1, "disable_jit refuses a single time point")
        states = final_states(known, self.states)
        require(all(x.type.size and x.type.dtype in STATE_DTYPES for _, x in states), "bad state")
        return [(name, array(state.type.with_axis(0, self.points))) for name, state in states]

    def accept(self, known: Known, nest: Nest, closure: list[Value], inputs: list[Value]) -> None:
        if not all(may_read(nest, value) for value in inputs):
            raise Refused("forward mode reaches odeint")

    def write(self, w: Writer) -> Written:
        parameters = [one_param(self, self.states), self.time, *params(self, self.args)]
        dynamics = function(w, self, "dynamics", parameters, updates(self, self.states))
        times = f"jnp.array({[_TIME_STEP * point for point in range(self.points)]})"
        solve, start = w.callee(self, "odeint", runge_kutta, "jnp"), one_value(w, self, self.states)
        expression = solve(
            dynamics, start, times, *arg_values(w, self, self.args), rtol=_TOLERANCE, atol=_TOLERANCE
        )
        return finals(self, self.states), expression

    @classmethod
    def meaning(cls, jnp: Arrays) -> dict[str, Any]:
        return {"odeint": lambda *args, **_: runge_kutta(jnp, *args, steps=jnp.steps())}

    def traits(self, values: Values) -> Iterator[str]:
        return of_a_rule(self, values)


def may_read(nest: Nest, value: Value) -> bool:
    """Its adjoint calls `odeint` again, so forward mode must reach neither it nor its cotangent."""
    perturbing = nest.perturbing([value])
    return not perturbing or all(t.depth > perturbing[-1].depth for t in nest.of_kind(TraceKind.FORWARD))


def runge_kutta(jnp: Any, f: Function, y: Any, times: Any, *args: Any, steps: int = 2, **_: float) -> Any:
    """The classical method, with `steps` between two time points, in place of tolerances."""

    def step(y: Any, dt: Any, slope: Any) -> Any:
        return tree_map(lambda v, dv: jnp.add(v, jnp.multiply(dt, dv)), y, slope)

    path = [y]
    for point in range(1, len(times)):
        dt = (times[point] - times[point - 1]) / steps
        for i in range(steps):
            t = times[point - 1] + i * dt
            k1 = f(y, t, *args)
            k2 = f(step(y, dt / 2, k1), t + dt / 2, *args)
            k3 = f(step(y, dt / 2, k2), t + dt / 2, *args)
            k4 = f(step(y, dt, k3), t + dt, *args)
            y = step(y, dt / 6, step(step(k1, 1.0, k4), 2.0, step(k2, 1.0, k3)))
        path.append(y)
    return tree_map(lambda *rows: jnp.stack(rows, 0), *path)
