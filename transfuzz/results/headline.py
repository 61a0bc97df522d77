"""A failure in one line."""

from transfuzz.program.executions import PYTHON_LOOPS, Execution
from transfuzz.triage.finding import Case

_NAMED = 3  # ops; more than that say nothing


def named_ops(case: Case) -> str:
    """Until it is shrunk, none stands out."""
    return ", ".join(case.ops) if case.shrunk and len(case.ops) <= _NAMED else ""


def way(case: Case, execution: Execution) -> str:
    """The Python loops stand in for more than loops, so this says for what."""
    if execution != PYTHON_LOOPS:
        return execution.name
    return f"with plain Python for {' and '.join(stood_in_for(case)) or 'its transformations'}"


def stood_in_for(case: Case) -> list[str]:
    keywords = dict.fromkeys(word for tower in case.sketch.towers for word in tower)
    return [word for word in keywords if word in PYTHON_LOOPS.replaced]


def title(case: Case) -> str:
    """Such as `wrong-value in vmap of cumsum`."""
    ops = named_ops(case)
    places = [case.test.nesting if case.sketch.towers or not ops else "", ops]
    return f"{case.failure.kind} in {' of '.join(filter(None, places))}"


def headline(case: Case) -> str:
    return ": ".join(filter(None, [title(case), case.failure.numbers]))


def curing_passes(case: Case) -> str:
    """Empty if none was found."""
    which = "XLA's pass" if len(case.passes) == 1 else "any one of XLA's passes"
    return f"It comes out right without {which} {', '.join(case.passes)}." * bool(case.passes)


def on_base(case: Case) -> str:
    return ": ".join(filter(None, [case.on_base, case.base_detail]))
