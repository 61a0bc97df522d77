"""Results folders with made-up failures, written by the real writer."""

import json
from dataclasses import replace

from support.build import program
from support.judging import case_of
from transfuzz.anatomy.coverage import coverage
from transfuzz.campaign.shard import Shard
from transfuzz.campaign.state import CampaignState, Share, Tally
from transfuzz.execution.target import Identity
from transfuzz.oracle.verdict import Failure, Kind
from transfuzz.program.executions import AS_WRITTEN
from transfuzz.results.folder import ResultsFolder
from transfuzz.triage.finding import Moment, Recurrence, Sighting
from transfuzz.triage.ledger import Ledger

VMAP = program(lambda b: b.vmap(b.sin, b.const(2)))
SCAN = program(lambda b: b.scan(b.sin, b.const()))
JIT_VMAP = program(lambda b: b.jit(lambda x: b.vmap(b.sin, x), b.const(2)))
JAX = Identity("0.6.0", "0.6.0", "cpu", "jax:    0.6.0\nnumpy:  2.2.4")


def raw(source, signature="AssertionError: planted", detail="Traceback"):
    return case_of(source, Failure(Kind.EXCEPTION, AS_WRITTEN, signature, detail))


def shrunk(*arguments):
    table = {"as Python loops": "works"}
    return replace(raw(*arguments), recurrence=Recurrence.RELIABLE, shrunk=True, works_if=table)


def results(path, *cases, shard="1/1", seed=1, programs=10, finished=True, jax=JAX, base=None, **terms):
    """The triage of a case that is not shrunk was cut short. A pair is a case before and after it."""
    share, tally = Share(seed, Shard.parse(shard), programs, finished=finished, terms=terms), Tally()
    state = CampaignState(jax, [share], Ledger(), tally, base=base)
    for position in range(programs):
        tally.seconds = tally.cpu_seconds = position + 1.0
        tally.count(share.shard.index(position), coverage(JIT_VMAP))
    for position, case in enumerate(cases):
        first, case = case if isinstance(case, tuple) else (case, case)
        state.ledger.sight(Sighting(first, Moment(share.shard.index(position), position, position)))
        if case.shrunk and (taken := state.ledger.take()):
            state.ledger.update(taken, case)
            state.ledger.conclude(taken)
    with ResultsFolder(path) as folder:
        folder.save(state, state.ledger.closing_account() if finished else state.ledger.account())
    return path


def summary(path):
    return json.loads((path / "summary.json").read_text())


def found(path, shelf="findings"):
    return {finding["nesting"]: finding["count"] for finding in summary(path)[shelf]}
