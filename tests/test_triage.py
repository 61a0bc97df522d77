"""Merging failures into findings, and sharing the time between search and triage."""

from dataclasses import replace

import pytest

from support.build import program
from support.judging import case_of
from support.results import JIT_VMAP, SCAN, VMAP
from transfuzz.campaign.lanes import Event
from transfuzz.campaign.messages import Investigated
from transfuzz.campaign.scheduler import Budget, Campaign
from transfuzz.campaign.state import CampaignState, Share, Tally
from transfuzz.execution.outcomes import Raised
from transfuzz.execution.target import Identity
from transfuzz.oracle.compare import compare
from transfuzz.oracle.expected import Expected
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.program.types import DType
from transfuzz.results.headline import title
from transfuzz.triage.finding import Moment, Recurrence, Sighting
from transfuzz.triage.ledger import Ledger
from transfuzz.triage.repro import repro


def sighting(source, signature="wrong value", at=0.0, kind=Kind.WRONG_VALUE):
    return Sighting(case_of(source, Failure(kind, AS_WRITTEN, signature, "")), Moment(0, at))


def shrink_next(ledger, to):
    taken = ledger.take()
    ledger.update(
        taken, replace(taken.case, test=ProgramTest(to), recurrence=Recurrence.RELIABLE, shrunk=True)
    )
    return ledger.conclude(taken)


@pytest.fixture
def ledger():
    return Ledger()


def raising(source, at=0.0):
    return sighting(source, "TypeError", at, Kind.EXCEPTION)


def campaign_of(ledger, budget, **tally):
    return Campaign(CampaignState(Identity("1", "1", "cpu"), [Share(seed=0)], ledger, Tally(**tally)), budget)


def test_exceptions_that_a_finding_explains_are_counted_and_not_shrunk(ledger):
    ledger.sight(raising(JIT_VMAP, at=1))
    ledger.sight(raising(VMAP, at=2))
    finding = shrink_next(ledger, to=VMAP)
    ledger.sight(raising(JIT_VMAP, at=3))
    assert (finding.count, finding.first.cpu_seconds, ledger.backlog) == (3, 1, 0)


def test_a_wrong_value_joins_a_finding_only_once_it_has_been_shrunk_itself(ledger):
    ledger.sight(sighting(VMAP))
    finding = shrink_next(ledger, to=VMAP)
    ledger.sight(sighting(JIT_VMAP))
    account = ledger.closing_account()
    assert ([each.count for each in account.findings], len(account.unconfirmed)) == ([1], 1)
    assert (shrink_next(ledger, to=VMAP), finding.count) == (finding, 2)


def test_wrong_values_of_two_ops_are_two_findings(ledger):
    for source in (VMAP, program(lambda b: b.vmap(b.tanh, b.const(2)))):
        ledger.sight(sighting(source))
        shrink_next(ledger, to=source)
    assert [title(each.case) for each in ledger.findings] == [
        "wrong-value in vmap of sin",
        "wrong-value in vmap of tanh",
    ]


def test_a_known_bug_takes_in_nothing_that_its_cure_has_not_cured(ledger):
    cured = raising(VMAP)
    ledger.sight(replace(cured, case=replace(cured.case, known="bug", recurrence=Recurrence.RELIABLE)))
    for _ in range(40):
        ledger.sight(waiting := raising(VMAP))
        assert ledger.shorten_queue(waiting.case.failure.bucket) == 0
    account = ledger.closing_account()
    assert [(each.known, each.count) for each in account.findings + account.unconfirmed] == [
        ("bug", 1),
        (None, 40),
    ]


def test_one_signature_can_hide_two_bugs(ledger):
    for source in (VMAP, SCAN):
        ledger.sight(sighting(source))
        shrink_next(ledger, to=source)
    assert len({finding.id for finding in ledger.findings}) == 2


def test_a_smaller_duplicate_becomes_the_findings_repro(ledger):
    for source in (JIT_VMAP, VMAP):
        ledger.sight(sighting(source))
        shrink_next(ledger, to=source)
    assert [(finding.case.test.program, finding.count) for finding in ledger.findings] == [(VMAP, 2)]


@pytest.mark.parametrize(("kind", "findings"), [(Kind.EXCEPTION, 1), (Kind.WRONG_VALUE, 2)])
def test_only_a_traceback_outweighs_a_difference_in_traits(ledger, kind, findings):
    def complex_argument(b):
        return b.custom_jvp(b.sin, b.const(dtype=DType.COMPLEX))

    def marked(b):
        return b.custom_jvp(b.sin, b.const(), mark=b.const())

    for source in map(program, (complex_argument, marked)):
        ledger.sight(sighting(source, kind=kind))
        shrink_next(ledger, to=source)
    assert len(ledger.findings) == findings


def test_a_duplicate_is_shrunk_now_and_then_and_the_rest_are_still_counted(ledger):
    ledger.sight(raising(VMAP))
    finding = shrink_next(ledger, to=VMAP)
    for _ in range(20):
        ledger.sight(raising(JIT_VMAP))
    assert (ledger.backlog, finding.count) == (1, 20)


def test_a_failure_that_was_no_fault_is_no_finding(ledger):
    campaign = campaign_of(ledger, Budget(programs=1))
    ledger.sight(sighting(VMAP))
    taken = campaign.next_job()
    assert campaign.record(Event(taken, Investigated(None), 0)) is None
    assert (ledger.findings, ledger.pending) == ([], [])


def test_a_failure_that_only_workers_show_is_kept_and_leaves_the_campaign_undecided(ledger):
    campaign = campaign_of(ledger, Budget(programs=1))
    ledger.sight(sighting(VMAP))
    taken = campaign.next_job()
    campaign.record(Event(taken, Investigated(taken.case), 0))
    account = ledger.closing_account()
    assert (account.findings, account.is_undecided, ledger.has_work) == ([], True, False)


def test_closing_keeps_what_was_confirmed_apart_from_what_was_not(ledger):
    ledger.sight(sighting(VMAP, "one"))
    taken = ledger.take()
    ledger.update(taken, replace(taken.case, recurrence=Recurrence.RELIABLE))
    ledger.sight(sighting(SCAN, "two"))
    account = ledger.closing_account()
    assert [(finding.case.failure.signature, finding.case.shrunk) for finding in account.findings] == [
        ("one", False)
    ]
    assert [finding.case.failure.signature for finding in account.unconfirmed] == ["two"]
    assert (ledger.findings, ledger.backlog) == ([], 2)


@pytest.mark.parametrize(("sight", "count", "unexamined"), [(raising, 1 + 68, 0), (sighting, 1, 68)])
def test_failures_that_outrun_triage_are_counted_and_only_the_smallest_are_kept(
    ledger, sight, count, unexamined
):
    ledger.sight(first := sight(grad := program(lambda b: b.grad(b.sin, b.const()))))
    finding, dropped = shrink_next(ledger, to=grad), 0
    for source in [VMAP] + [JIT_VMAP] * 99:
        ledger.sight(sight(source))
        dropped += ledger.shorten_queue(first.case.failure.bucket)
    assert (ledger.backlog, finding.count, dropped) == (32, count, unexamined)
    assert ledger.take().case.test.program == VMAP


def test_a_campaign_does_not_wait_for_every_duplicate_to_be_shrunk(ledger):
    for _ in range(10):
        ledger.sight(sighting(VMAP))
    for _ in range(4):
        shrink_next(ledger, to=VMAP)
    assert ledger.take(closing=True) is None
    assert ledger.take() is not None


def test_triage_does_not_starve_the_search(ledger):
    campaign = campaign_of(ledger, Budget(seconds=1000), cpu_seconds=100, triage_cpu_seconds=90)
    ledger.sight(waiting := sighting(VMAP))
    assert campaign.next_job() == 0
    campaign.tally.cpu_seconds = 500
    assert campaign.next_job() is waiting


def test_a_campaign_goes_past_its_time_only_until_it_knows_its_exit_status(ledger):
    campaign = campaign_of(ledger, Budget(seconds=10, overtime=5), seconds=11)
    assert (campaign.is_searching, ledger.has_work) == (False, False)
    ledger.sight(waiting := sighting(VMAP))
    assert (campaign.must_stop, campaign.next_job(), campaign.next_job()) == (False, waiting, None)
    confirmed = replace(waiting.case, recurrence=Recurrence.RELIABLE)
    ledger.update(waiting, replace(confirmed, resembles="bug"))
    assert not campaign.must_stop
    ledger.update(waiting, confirmed)
    assert campaign.must_stop


@pytest.mark.parametrize(
    ("message", "gist"),
    [
        ("length mismatch: [1, 3]", "length mismatch"),
        ("mul got incompatible shapes (2,), (3,).", "mul got incompatible shapes"),
        ("expected float32 here", "expected"),
        ("No rule. Try this:\nsomething", "No rule"),
        ("Transpose rule (for reverse mode) for 'sin' not implemented", "Transpose rule"),
    ],
)
def test_a_signature_leaves_out_what_changes_as_a_program_shrinks(message, gist):
    failure = compare(Raised("TypeError", message, "lax.py:mul", ""), Expected("0", {}), AS_WRITTEN)
    assert failure.signature == f"TypeError: {gist} [lax.py:mul]"


def test_an_error_message_stays_a_comment_in_the_repro():
    script = repro(sighting(VMAP, 'oops\rraise SystemExit\n"""').case, "JAX")
    assert [line for line in script.splitlines() if "SystemExit" in line] == ['# oops raise SystemExit """']
