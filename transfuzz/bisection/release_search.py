"""Bisects releases and nightlies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from packaging.version import Version

from transfuzz.bisection.bench import Bench
from transfuzz.bisection.search import Boundary, Verdict, boundary
from transfuzz.bisection.version_spans import ran, skipped
from transfuzz.errors import UserError
from transfuzz.execution.scripts.endings import Ending, Failed, Skipped, alike
from transfuzz.versions import by_way_of

Judge = Callable[[Ending], bool]

# Past this, more probes at once save few rounds, and each may cost a download.
WIDEST = 4
_CHEAP = 10  # releases to search through
_DOUBTS = 6  # releases tried amid skipped ones, before saying that none is good
_IF_MISSING = "; add a package with --with, or find where JAX removed a name with --match NAME"


@dataclass(frozen=True)
class Question:
    """A search starts at the bad end: back in time for the break, forward for the fix."""

    bad: Version
    good: Version | None = None
    find_fix: bool = False
    same_failure: bool = False


@dataclass(frozen=True)
class Ends:
    good: Version
    bad: Version
    between: Sequence[Version] = ()  # could not be tried
    is_fix: bool = False  # the versions cannot say, since those of two commits are in no order

    @property
    def older(self) -> Version:
        return self.bad if self.is_fix else self.good

    @property
    def newer(self) -> Version:
        return self.good if self.is_fix else self.bad


def check_ends(bench: Bench, question: Question) -> Judge:
    """Returns what counts as bad. A good end that cannot run is no error, since a later one may."""
    bad, good = question.bad, question.good
    if good == bad:
        raise UserError(f"--good and --bad are both {bad}")
    flip = "leave out --find-fix" if question.find_fix else "add --find-fix"
    if good and _precedes(bench, *((good, bad) if question.find_fix else (bad, good))):
        order = "older" if question.find_fix else "newer"
        raise UserError(f"the good end, {good}, is {order} than the bad end, {bad}: swap them, or {flip}")
    at_bad, *at_good = bench.endings([bad, good] if good else [bad])

    def is_bad(ending: Ending) -> bool:
        return bench.trial.matches(ending) and (not question.same_failure or alike(ending, at_bad))

    if isinstance(at_bad, Skipped):
        hint = _IF_MISSING if at_bad.reason.startswith("it lacks") else ""
        raise UserError(f"the bad end, JAX {bad}, cannot be tried: {at_bad.reason}{hint}")
    if isinstance(at_bad, Failed) and not is_bad(at_bad):
        raise UserError(f"the bad end, JAX {bad}, fails without saying {bench.trial.match!r}: {at_bad}")
    if not is_bad(at_bad):
        if good and is_bad(at_good[0]):
            raise UserError(f"it passes on JAX {bad} and fails on {good}: swap the ends, and {flip}")
        where = f"both ends, JAX {good} and {bad}" if at_good == [at_bad] else f"the bad end, JAX {bad}"
        raise UserError(
            f"it passes on {where}; give a version on which it fails with --bad, "
            "or find one with `transfuzz history`, or use --repeat if it is flaky"
        )
    if good and is_bad(at_good[0]):
        hint = "" if alike(at_good[0], at_bad) else ", or add --same-failure"
        raise UserError(
            f"it fails on both ends, JAX {good} ({at_good[0]}) and {bad} ({at_bad}); leave out --good{hint}"
        )
    return is_bad


def _precedes(bench: Bench, one: Version, other: Version) -> bool:
    """Of two commits on different branches, neither does."""
    first, second = map(bench.catalog.trees.get, (one, other))
    if not (first and second):
        return one < other
    if first.files or not (first.commit and second.commit) or first.checkout.path != second.checkout.path:
        return False
    return first.checkout.git.holds(second.commit, first.commit)


def among_releases(bench: Bench, question: Question, is_bad: Judge) -> Ends:
    bad, good, releases = question.bad, question.good, bench.catalog.releases()
    farthest = max(releases[-1], bad) if question.find_fix else min(releases[0], bad)
    points = by_way_of(bad, good or farthest, releases)
    found = _search(bench, points, is_bad, gallop=good is None)
    if found.differs is None:
        raise UserError(_never_good(bench, question, found))
    return Ends(found.differs, found.same, sorted(found.between), question.find_fix)


def among(bench: Bench, versions: Iterable[Version], ends: Ends, is_bad: Judge) -> Ends:
    """Narrows `ends` with those of `versions` that lie between them."""
    found = _search(bench, by_way_of(ends.bad, ends.good, versions), is_bad)
    assert found.differs
    return Ends(found.differs, found.same, sorted(found.between), ends.is_fix)


def trace_failure(bench: Bench, question: Question, ends: Ends) -> None:
    """Finds where the bad end's failure gives way to another, and further changes where that is cheap."""
    start, releases = question.bad, bench.catalog.releases()
    while True:
        tried = by_way_of(start, ends.bad, ran(bench.tried))
        change = next(((a, b) for a, b in pairwise(tried) if not alike(bench.tried[a], bench.tried[b])), None)
        if change is None:
            return
        points = by_way_of(*change, releases)
        if start == question.bad or len(points) <= _CHEAP:
            start = _search(bench, points, partial(alike, bench.tried[change[0]])).differs or change[1]
        else:
            start = change[1]


def verdict(ending: Ending, is_same: Judge) -> Verdict:
    if isinstance(ending, Skipped):
        return Verdict.CANNOT_TELL
    return Verdict.SAME if is_same(ending) else Verdict.DIFFERS


def _search(bench: Bench, points: list[Version], is_same: Judge, gallop: bool = False) -> Boundary[Version]:
    def probe(versions: list[Version]) -> list[Verdict]:
        return [verdict(ending, is_same) for ending in bench.endings(versions)]

    return boundary(points, probe, width=min(bench.workers, WIDEST), gallop=gallop, doubts=_DOUBTS)


def _never_good(bench: Bench, question: Question, found: Boundary[Version]) -> str:
    tried = list(ran(bench.tried))
    if len(tried) > 1:
        message = f"it fails on each of the {len(tried)} releases that ran, from {tried[0]} to {tried[-1]}"
    else:
        others = "later" if question.find_fix else "earlier"
        message = f"it fails on JAX {question.bad}, and there is no {others} release that can run it"
    reasons = skipped(bench.tried)
    if nearest := next((version for version in found.between if version in reasons), None):
        message += f" ({nearest} was skipped: {reasons[nearest]})"
    if not all(alike(bench.tried[version], bench.tried[question.bad]) for version in tried):
        return f"{message}; the failure changes, and --same-failure finds where"
    return f"{message}; " + (
        "it is not fixed yet" if question.find_fix else "`transfuzz history` tries them all"
    )
