"""A fuzzer for compositions of JAX's transformations.

The public interface is the command line and its files, `check` with its errors and its report, the pytest
marker, `transfuzz.checking.probes` and `transfuzz.strategies.programs`. Every other module is internal.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # pytest imports this package in every run, so it imports nothing
    from transfuzz.checking.results import Report

__all__ = ["CheckFailed", "check"]
__version__ = "0.2.0"


class CheckFailed(AssertionError):
    """Its message is the report."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


def check(
    fn: Callable[..., Any],
    *example_args: Any,
    state: str | int | Sequence[str | int] | Mapping[str, Any] = (),
    static: str | int | Sequence[str | int] = (),
    skip: str | Sequence[str] = (),
    surrogate: bool = False,
    rtol: float = 0,
    budget: float = 0,
    seed: int = 0,
    domain: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    kwargs: Mapping[str, Any] | None = None,
) -> Report:
    """Checks `fn` under every composition of transformations, in this process.

    Args:
        fn: the function.
        *example_args: pytrees that it works on.
        state: for a step function, the arguments that it gives back, by name or position. A mapping also says
            where in the result each one is.
        static: arguments, or paths into them such as `"model.rate"`, that are never traced.
        skip: what it is not meant to support: `"jit"`, `"vmap"`, `"scan"`, `"cond"`, `"checkpoint"`, `"jvp"`,
            `"grad"`, `"second-order"`, `"pytrees"`, `"leaks"`, `"points"`, `"accuracy"` or `"sharding"`.
        surrogate: its derivative rule differs from the true derivative on purpose.
        rtol: its own accuracy, if that is less than its dtype's, as with an iterative solver.
        budget: seconds to spend on generated programs that call it, after the usual checks.
        seed: decides those programs.
        domain: where it is meant to work, such as `"x > 0"`, `"0 < p < 1"` or `"a fixed"`. Points other
            than the example's stay within that.
        ignore: parts of the result that are left out, such as `"result.state"`.
        kwargs: its keyword arguments, which are checked as the others are.

    Returns:
        The report, which lists what was not applicable.

    Raises:
        CheckFailed: if it finds a fault.
        ValueError: if the options do not fit the function.
    """
    __tracebackhide__ = True
    from transfuzz import in_process
    from transfuzz.checking import adapters, declarations, session

    chosen = declarations.Options.of(
        state, static, skip, domain, ignore, surrogate=surrogate, rtol=rtol, budget=budget, seed=seed
    )
    report = in_process.new_report(getattr(getattr(fn, "func", fn), "__name__", type(fn).__name__))
    positional, examples = adapters.with_keywords(fn, example_args, kwargs or {})
    in_process.run_checks(session.Session(positional, examples, chosen), chosen, report)
    if report.faults:
        raise CheckFailed(report)
    return report
