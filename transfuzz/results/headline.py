"""A failure in one line."""

from transfuzz.triage.finding import Case

_NAMED = 3  # ops; more than that say nothing


def named_ops(case: Case) -> str:
    """Until it is shrunk, none stands out."""
    return ", ".join(case.ops) if case.shrunk and len(case.ops) <= _NAMED else ""


def title(case: Case) -> str:
    """Such as `wrong-value in vmap of cumsum`."""
    ops = named_ops(case)
    places = [case.test.nesting if case.sketch.towers or not ops else "", ops]
    return f"{case.failure.kind} in {' of '.join(filter(None, places))}"


def numbers(case: Case) -> str:
    """Such as `result holds 0.39, expected 0.62`. Empty unless it returned a result."""
    return case.failure.detail.partition(" within ")[0] if case.failure.kind.is_of_a_result else ""


def headline(case: Case) -> str:
    return ": ".join(filter(None, [title(case), numbers(case)]))


def curing_passes(case: Case) -> str:
    """Empty if none was found."""
    which = "XLA's pass" if len(case.passes) == 1 else "any one of XLA's passes"
    return f"It comes out right without {which} {', '.join(case.passes)}." * bool(case.passes)


def on_base(case: Case) -> str:
    return ": ".join(filter(None, [case.on_base, case.base_detail]))
