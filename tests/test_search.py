"""The pure parts of bisection and history."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.version import Version

from transfuzz.bisection.search import Verdict, boundary
from transfuzz.bisection.version_spans import requirement

SAME, DIFFERS, CANNOT_TELL = Verdict


def search(truth, **options):
    batches = []

    def probe(points):
        batches.append(points)
        return [truth[point] for point in points]

    return boundary(range(len(truth)), probe, **options), batches


@given(st.lists(st.sampled_from(Verdict), max_size=40), st.integers(1, 4), st.booleans())
@settings(max_examples=500)
def test_whatever_the_verdicts_it_ends_at_a_real_change_or_there_is_none_ahead(rest, width, gallop):
    truth = [SAME, *rest]
    found, batches = search(truth, width=width, gallop=gallop, doubts=len(truth))
    tried = [point for batch in batches for point in batch]
    assert len(tried) == len(set(tried))
    assert all(len(batch) <= width for batch in batches)
    assert truth[found.same] is SAME
    assert found.differs is None or truth[found.differs] is DIFFERS
    assert list(found.between) == list(range(found.same + 1, found.differs or len(truth)))
    assert all(truth[point] is CANNOT_TELL for point in found.between)


@given(st.integers(1, 600), st.integers(1, 600))
@settings(max_examples=100)
def test_it_takes_logarithmic_time(same, different):
    found, batches = search([SAME] * same + [DIFFERS] * different)
    assert (found.same, found.differs) == (same - 1, same)
    assert len(batches) <= 1 + math.ceil(math.log2(same + different))


def test_a_gallop_finds_the_recent_break_of_a_bug_that_was_there_before():
    assert search([SAME] * 3 + [DIFFERS] * 10 + [SAME] * 80, gallop=True)[0].differs == 3


def test_it_gives_up_on_a_long_stretch_that_cannot_be_tried():
    found, batches = search([SAME] * 20 + [CANNOT_TELL] * 500, doubts=3)
    assert (found.same, found.differs) == (19, None)
    assert len(batches) < 15


def excluding(history, **ends):
    versions = {Version(f"0.{minor}"): mark for minor, mark in enumerate(history)}
    affected, spared = ([v for v in versions if versions[v] == mark] for mark in "x.")
    return requirement(affected, spared, **{"from_oldest": True, "to_newest": True, **ends}), affected, spared


@pytest.mark.parametrize(
    ("history", "ends", "expected"),
    [
        (".xxx.", {}, "jax!=0.1,!=0.2,!=0.3"),
        ("xx.x.xx", {}, "jax>=0.2,!=0.3,<0.5"),
        ("x.x", {"from_oldest": False, "to_newest": False}, "jax!=0.0,!=0.2"),
        ("xxx", {}, None),
        ("...", {}, None),
    ],
)
def test_a_requirement_is_open_only_where_the_bug_is(history, ends, expected):
    assert excluding(history, **ends)[0] == expected


@given(st.text("x.", max_size=8).filter(lambda h: set(h) == set("x.")), st.booleans(), st.booleans())
@settings(max_examples=200)
def test_a_requirement_excludes_the_affected_and_no_others(history, from_oldest, to_newest):
    text, affected, spared = excluding(history, from_oldest=from_oldest, to_newest=to_newest)
    assert list(Requirement(text).specifier.filter(affected + spared)) == spared
