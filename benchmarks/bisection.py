"""Bisects four reported bugs, checks the answers, and times them from an empty and a full cache.

python benchmarks/bisection.py --repo JAX_CLONE --out RESULTS.jsonl

It goes on after the cases that RESULTS.jsonl already has. The exit status is 1 if an answer is wrong.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from transfuzz.known.given_repro import Repro
from transfuzz.known.header import BUNDLED

EVERY_RELEASE = ["--good", "0.2.8", "--bad", "0.12.1"]
# The script, the ends, and what the answer must be.
CASES = {
    "5832": ("5832_*", ["--bad", "0.2.11"], {"first_bad": "0.2.9", "blame": "jax"}),
    "5832, the fix": (
        "5832_*",
        ["--find-fix", "--bad", "0.2.9", "--good", "0.12.1"],
        {"first_fixed": "0.2.12"},
    ),
    "8783": ("8783_grad_vmap_odeint*", EVERY_RELEASE, {"last_good": "0.2.18", "first_bad": "0.2.19"}),
    "8783, no good end": ("8783_grad_vmap_odeint*", ["--bad", "0.12.1"], {"first_bad": "0.2.19"}),
    "28144": ("28144_*", ["--good", "0.2.8", "--bad", "0.6.0"], {"first_bad": "0.6.0", "blame": "jax"}),
    "xla49176": ("xla49176_*", EVERY_RELEASE, {"first_bad": "0.4.35", "blame": "jaxlib"}),
}


def timed(*arguments: str | Path, cache: str | None = None) -> tuple[dict, float]:
    variables = {**os.environ, "TRANSFUZZ_CACHE_DIR": cache, "UV_CACHE_DIR": f"{cache}/uv"} if cache else None
    start = time.monotonic()
    command = [sys.executable, "-m", "transfuzz", *arguments, "--json"]
    result = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True)
    return json.loads(result.stdout), round(time.monotonic() - start, 1)


def without_header(pattern: str, folder: str) -> Path:
    """So that nothing can be read off it."""
    script = Path(folder, "script.py")
    script.write_text(Repro.read(next(BUNDLED.glob(pattern))).body)
    return script


def bisection(name: str, repo: Path) -> dict:
    pattern, ends, expected = CASES[name]
    with tempfile.TemporaryDirectory() as cache:
        command = "bisect", without_header(pattern, cache), *ends
        cold, cold_seconds = timed(*command, "--stop-at=release", cache=cache)
        warm, warm_seconds = timed(*command, "--stop-at=release", cache=cache)
        whole, whole_seconds = timed(*command, "--repo", repo, cache=cache)
    agree = all(found[key] == value for found in (cold, warm, whole) for key, value in expected.items())
    return {
        "right": agree and (whole["commit"] is None) == (whole["blame"] == "jaxlib"),
        "seconds": {
            "cold": cold_seconds,
            "warm": warm_seconds,
            "commits": round(whole_seconds - warm_seconds),
        },
        **{key: whole[key] for key in ("releases", "blame", "commit", "parent", "within_merge")},
    }


def history() -> dict:
    """In the user's own cache, since it needs every release."""
    with tempfile.TemporaryDirectory() as folder:
        found, seconds = timed("history", without_header("28144_*", folder))
    return {"right": found["affected"] == ["0.6.0"], "seconds": seconds, "affected": found["affected"]}


def main(repo: Path, out: Path) -> int:
    out.touch()
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    for name in [*CASES, "28144, history"]:
        if name not in [row["case"] for row in rows]:
            rows.append({"case": name, **(bisection(name, repo) if name in CASES else history())})
            with out.open("a") as file:
                print(json.dumps(rows[-1]), file=file)
    print(*map(json.dumps, rows), sep="\n")
    return int(not all(row["right"] for row in rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repo", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    sys.exit(main(**vars(parser.parse_args())))
