"""Sets up a new campaign, or one that is resumed: the folder, the JAX, the state and the lanes."""

import contextlib
import os
import secrets
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from msgspec import structs

from transfuzz import __version__, accepted
from transfuzz.accepted import AcceptedFinding
from transfuzz.campaign.cluster import Cluster
from transfuzz.campaign.lanes import Lanes, Site
from transfuzz.campaign.local import ThisMachine
from transfuzz.campaign.messages import Limits, Orders, Targets
from transfuzz.campaign.scheduler import Budget, Campaign
from transfuzz.campaign.shard import Shard, terms_of
from transfuzz.campaign.state import CampaignState, Caveat, Share
from transfuzz.cli import comparison, focus, options, outcome
from transfuzz.cli.options import was_typed
from transfuzz.cli.stored_options import Plan
from transfuzz.corpus import folder as corpus_folder
from transfuzz.corpus.change import changed_lines
from transfuzz.environments.extras import Extras, from_script
from transfuzz.errors import UserError
from transfuzz.execution.cases import split
from transfuzz.execution.target import Target
from transfuzz.files import read_text
from transfuzz.language import EVERYTHING
from transfuzz.ops.variants import variants
from transfuzz.report.console import plain_console, warn
from transfuzz.report.terminal import Advice
from transfuzz.results import reading, records
from transfuzz.results.folder import ResultsFolder
from transfuzz.results.reading import Stored

LATEST_FOLDER = ""  # what a bare `--resume` stands for
_DEFAULT_SECONDS = 600
_OVERTIME = 10  # times `--timeout`, which is what a hang takes to confirm
_LEAST_OVERTIME = 180  # seconds


@dataclass(frozen=True)
class Setup:
    plan: Plan
    campaign: Campaign
    folder: ResultsFolder
    lanes: Lanes
    workers: int
    advice: Advice

    @property
    def how_to_resume(self) -> str:
        return f"to go on: {shlex.join(['transfuzz', 'run', '--resume', str(self.folder.path)])}"


@contextlib.contextmanager
def set_up(
    plan: Plan,
    device: str,
    seed: int | None,
    shard: Shard | None,
    scheduler: str | None,
    out: Path | None,
    resume: str | None,
) -> Iterator[Setup]:
    """Nothing is written before the options have proved good."""
    with contextlib.ExitStack() as stack:
        if path := _to_resume(resume, out):
            folder = stack.enter_context(ResultsFolder(path))
            stored = _resumable(path, seed, shard, device)
            assert stored.summary
            plan = plan.continuing(stored.options, path / records.SUMMARY)
            [share], device = stored.shares, stored.summary.device
        else:
            stored, share = None, _new_share(0 if plan.sweep and seed is None else seed, shard)
            path = out or outcome.new_folder(share.seed if shard is None else f"{share.seed}-{shard.number}")
            _check_vacant(path)
        plan, corpus = _with_corpus(plan.pinned(device), share.seed)
        entries = accepted.read(Path(plan.accepted_file) if plan.accepted_file else None).findings
        site = stack.enter_context(contextlib.closing(_site(plan, device, scheduler, entries)))
        start, cpu_at_start = time.monotonic(), sum(os.times()[:4])  # installing JAX is no part of it
        found = site.identify()
        identity, base = found.identity, found.base
        swept = focus.swept(plan.only, plan.without) if plan.sweep else frozenset()
        language = EVERYTHING if swept else focus.language(plan.only, plan.without, identity)
        language = replace(language, callees=found.callees)
        ledger = outcome.ledger(map(Path, plan.baseline), path)
        if stored:
            if identity != stored.identity:
                raise UserError(
                    f"{path} is a campaign on {stored.identity}, and this is {identity}; give --jax"
                )
            if base != stored.base:
                raise UserError(f"{path} is a campaign against {stored.base or 'no base'}, not {base}")
            warn(stored.damage)
            folder.set_aside(path, (each.path for each in stored.damage))
            state = stored.state(ledger)
        else:
            folder = stack.enter_context(ResultsFolder(path))
            _check_vacant(path)  # another run may have come and gone meanwhile
            state = CampaignState(identity, [share], ledger, base=base)
        state.tally.calls = len(variants(swept))
        if base and state.tally.changed_lines is None:
            state.tally.changed_lines = dict.fromkeys(changed_lines(found.change), False)
        state.tally.tells_lines = identity.tells_lines
        state.options, state.interrupted, share.finished = plan.to_store(), False, False
        share.terms = terms_of(state.options, __version__) | {"Hypothesis": version("hypothesis")}
        if scheduler is None:  # on a cluster, that time went on waiting for workers and installing JAX
            state.tally.seconds += time.monotonic() - start
        state.tally.cpu_seconds += sum(os.times()[:4]) - cpu_at_start
        scripts = comparison.scripts(plan, found)
        state.tally.scripts = dict.fromkeys((each.name for each in scripts), False) | state.tally.scripts
        stale = (Caveat(f"The accepted {each.title} {why}.") for each, why in found.stale.items())
        state.caveats = [*comparison.caveats(plan, found), *stale]
        folder.save(state, ledger.account())
        orders = Orders(
            identity, share.seed, language, plan.fast, base, plan.ignore_known, swept, found.change
        )
        orders = replace(orders, accepted=tuple(each for each in entries if each not in found.stale))
        lanes = site.lanes(replace(orders, corpus=corpus, grows_corpus=bool(plan.corpus), scripts=scripts))
        warn(each.text for each in state.caveats)
        advice = comparison.advice(plan, Target(site.python), identity, base)
        yield Setup(plan, Campaign(state, _budget(plan, swept)), folder, lanes, site.workers, advice)


def _with_corpus(plan: Plan, seed: int) -> tuple[Plan, tuple[bytes, ...] | None]:
    if plan.corpus is None:
        return plan, None if plan.blind else ()
    if plan.blind:
        raise UserError("a blind campaign has no corpus; give --blind or --corpus, not both")
    folder = Path(plan.corpus)
    names = corpus_folder.names_in(folder, seed) if plan.corpus_files is None else plan.corpus_files
    return structs.replace(plan, corpus_files=names), corpus_folder.contents(folder, names)


def _budget(plan: Plan, swept: frozenset[str]) -> Budget:
    overtime = max(_LEAST_OVERTIME, _OVERTIME * plan.timeout)
    if swept:
        calls = len(variants(swept))
        return Budget(plan.seconds, min(calls, plan.programs or calls), overtime)
    is_open = plan.seconds is None and plan.programs is None
    return Budget(_DEFAULT_SECONDS if is_open else plan.seconds, plan.programs, overtime)


def _site(plan: Plan, device: str, scheduler: str | None, entries: tuple[AcceptedFinding, ...]) -> Site:
    locate, limits = partial(_locate, plan, device, entries), Limits(plan.timeout, plan.memory)
    if scheduler is None:
        return ThisMachine(locate(), limits, plan.workers or options.all_workers(device))
    return Cluster(scheduler, locate, limits, plan.workers, plain_console(stderr=True).print)


def _locate(plan: Plan, device: str, entries: tuple[AcceptedFinding, ...]) -> Targets:
    choice, home = plan.choice(device), Path(plan.home)
    files = [home / source for source, _ in map(split, plan.ops) if source.endswith(".py")]
    needed = sum((from_script(file, read_text(file)) for file in files), Extras())
    base = None if plan.against is None else choice.base_target(plan.against, needed)
    return Targets(choice.target(choice.version(), needed), base, plan.ops, home, plan.sweep, entries)


def _new_share(seed: int | None, shard: Shard | None) -> Share:
    if seed is None and shard and shard.of > 1:
        raise UserError("--shard needs --seed, the same for all shards")
    return Share(secrets.randbelow(10**9) if seed is None else seed, shard or Shard())


def _check_vacant(path: Path) -> None:
    outcome.check_vacant(
        path, "choose another --out" + (", or add --resume" if reading.holds_campaign(path) else "")
    )


def _to_resume(resume: str | None, out: Path | None) -> Path | None:
    """With `--out`, a campaign that has not begun is begun, so that a job's command can always say it."""
    if resume is None:
        return None
    if resume != LATEST_FOLDER:
        path = Path(resume)
        if out and was_typed("out") and out.resolve() != path.resolve():
            raise UserError("a campaign goes on in its own folder; give --resume DIR or --out, not both")
        if not reading.holds_campaign(path):
            raise UserError(f"there is no campaign to resume in {path}")
        return path
    if out:
        return out if reading.holds_campaign(out) else None
    if summaries := list(outcome.HOME.glob(f"*/{records.SUMMARY}")):
        return max(summaries, key=lambda file: file.stat().st_mtime).parent
    raise UserError(f"there is no campaign to resume in {outcome.HOME}; name its folder: --resume DIR")


def _resumable(path: Path, seed: int | None, shard: Shard | None, device: str) -> Stored:
    stored = reading.read(path)
    if stored.summary is None:
        raise UserError(
            f"{stored.damage[0]}; it cannot be resumed, but `transfuzz report` opens its findings"
        )
    if stored.is_merged or not stored.options or len(stored.shares) != 1:
        raise UserError(
            f"{path} cannot be resumed: it was merged, or written by a transfuzz without --resume"
        )
    [share] = stored.shares
    pairs = {
        "seed": (seed, share.seed),
        "shard": (shard, share.shard),
        "device": (device, stored.summary.device),
    }
    for name, (given, own) in pairs.items():
        if was_typed(name) and given != own:
            raise UserError(f"{path} is a campaign with --{name} {own}, not {given}")
    return stored
