"""A short campaign on each minor release. One that we mishandle shows as failures that no repro has."""

import json

import pytest

from support.commands import run_script, transfuzz
from transfuzz.environments.catalog import Catalog
from transfuzz.environments.extras import Extras

# The first of each that has a jaxlib; 0.7.1, which is stricter about its flags; and whatever is newest.
RELEASES = "0.2.8 0.3.0 0.4.3 0.5.0 0.6.0 0.7.0 0.7.1 0.8.0 0.9.0 0.10.0 0.11.0 0.12.0 latest"


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES.split())
def test_most_programs_hold_and_each_finding_has_a_repro_that_fails(release, tmp_path):
    catalog = Catalog()
    version = catalog.resolve(release)
    python = catalog.environment(version, Extras()).interpreter
    focuses = ["--programs=12", "--fast"], ["--programs=3", "--only=pmap,shard_map"]
    for number, focus in enumerate(focuses[: 1 + (version.release >= (0, 7))]):
        out = tmp_path / str(number)
        arguments = f"--jax={version}", "--seed=1", "--workers=1", f"--out={out}", "--json", *focus
        result = transfuzz("run", *arguments, cwd=tmp_path)
        assert result.returncode in (0, 1), result.stderr
        summary = json.loads(result.stdout)
        failed = sum(finding["count"] for finding in summary["findings"])
        assert not summary["unconfirmed"]
        assert failed + summary["inconclusive"] < summary["programs"] / 2, result.stderr
        for finding in summary["findings"]:
            assert (
                finding["recurrence"] != "reliable" or run_script(python, out / finding["repro"]).returncode
            )
