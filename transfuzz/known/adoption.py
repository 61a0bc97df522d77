"""Measures a repro that is to become a regression file, and refuses one that would raise false alarms."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.version import Version

from transfuzz.bisection.bench import Bench, Trial
from transfuzz.bisection.version_spans import failed, ran, skipped
from transfuzz.errors import UserError
from transfuzz.execution.identify import identify
from transfuzz.execution.scripts.endings import OWN_MISTAKE, Ending, Failed, Skipped, alike
from transfuzz.execution.scripts.runnable import Script
from transfuzz.execution.target import Target
from transfuzz.known.given_repro import Repro
from transfuzz.versions import parse_version


@contextlib.contextmanager
def alone(repro: Repro) -> Iterator[Script]:
    """The text that will be saved, with no file beside it."""
    with tempfile.TemporaryDirectory(prefix="transfuzz-") as folder:
        path = Path(folder, "repro.py")
        path.write_text(repro.body, encoding="utf-8")
        yield Script(path, repro.known.needs, standalone=True, tests=repro.tests)


def measure(
    bench: Bench, versions: Sequence[Version], witness: Target, *, must_fail: bool, fails_elsewhere: bool
) -> dict[Version, Ending]:
    """Starts on `witness`, so that a repro which is unfit is refused in seconds rather than minutes.

    One that `fails_elsewhere`, on another device, may pass on every release here.
    """
    version = parse_version(identify(witness).jax)
    first = bench.note(str(version), bench.trial.run(witness))
    if isinstance(first, Failed):
        _check_fails_again(bench.trial, witness, version, first)
    elif isinstance(first, Skipped) and first.is_mistake:
        cause = first.reason.removeprefix(OWN_MISTAKE)
        raise UserError(f"it is not standalone: by itself in an empty folder, it raises {cause}")
    elif must_fail:
        raise UserError(f"it does not fail on JAX {version} ({first}); a repro must exit with an error")
    bench.endings(versions)
    endings = {version: first, **bench.tried} if isinstance(first, Failed) else bench.tried
    failures = failed(endings)
    if not ran(endings):
        raise UserError(f"no release could run it; on {versions[-1]}, {skipped(endings)[versions[-1]]}")
    if not (failures or fails_elsewhere):
        raise UserError(
            f"it passes on all {len(ran(endings))} releases that ran; a repro must exit with an error "
            "while its bug is there, so assert what is right rather than print it"
        )
    if failures and not isinstance(first, Failed):
        newest = max(failures)
        _check_fails_again(bench.trial, bench.environment(newest).target(), newest, failures[newest])
    return endings


def _check_fails_again(trial: Trial, target: Target, version: Version, first: Failed) -> None:
    if not alike(first, second := trial.run(target)):
        raise UserError(
            f"it does not fail the same way twice on JAX {version}: first {first}, then {second}; "
            "make it deterministic"
        )
