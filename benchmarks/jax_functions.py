"""`transfuzz.check` on the differentiable functions of `jax.numpy`, `jax.lax`, `jax.nn` and `jax.scipy`.

python benchmarks/jax_functions.py --out DIR [--shard K/N] [TEXT]...

It runs the calls of `jax_calls.toml`, or those that hold a TEXT, in the JAX that is installed. Each report
is a file in DIR, so a second run goes on where the first ended.
"""

import argparse
import hashlib
import itertools
import json
import re
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn, scipy
from jax.scipy import linalg, signal, special, stats
from jax.scipy.spatial.transform import Rotation

import transfuzz

Arrays = dict[str, Any]

_NAMES = {"jax": jax, "jnp": jnp, "np": np, "lax": lax, "nn": nn, "scipy": scipy, "Rotation": Rotation}
_NAMES |= {"linalg": linalg, "signal": signal, "special": special, "stats": stats}
_normal = np.random.default_rng(0).normal
_ROOT = _normal(size=(3, 3))
SAMPLES: Arrays = {
    "x": np.array([0.3, -1.2, 1.9, 0.7]),
    "y": np.array([-0.8, 0.45, 1.3, -1.6]),
    "p": np.array([0.6, 1.7, 0.35, 2.3]),  # positive
    "q": np.array([1.4, 0.8, 2.6, 1.15]),
    "u": np.array([0.15, 0.8, 0.4, 0.65]),  # between 0 and 1
    "s": np.array(0.55),
    "i": np.array([2, 0, 1, 2]),
    "A": _normal(size=(3, 3)) + 2 * np.eye(3),
    "B": _normal(size=(3, 3)),
    "S": _ROOT @ _ROOT.T + np.eye(3),  # positive definite
    "M": _normal(size=(3, 4)),
    "N": _normal(size=(3, 4)),
}
_ROUND = 0.0, 1.0, -1.0, 2.0, 0.5, -2.0, 8.0
_POINTS = 32
# A library function has nothing of its own to do with these.
_GENERIC = "jit", "scan", "cond", "checkpoint", "pytrees", "leaks"


def examples(kind: str, fn: Callable[..., Any], samples: Arrays) -> Iterator[tuple[str, Arrays]]:
    """The plain one is in float32, which a rule must not widen, and its elementwise operands broadcast."""
    if kind == "real" and (points := _smooth_round_points(fn, len(samples))).size:
        yield "round", dict(zip(samples, points, strict=True))
        return
    floats = {name: x for name, x in samples.items() if x.dtype == float}
    plain = {name: x.astype("float32") for name, x in floats.items()}
    if kind == "elementwise" and len(plain) > 1:
        first, *_ = plain
        plain[first] = plain[first][:2, None]
    yield "plain", samples | plain
    if kind in ("linear", "real"):
        return
    yield "complex", samples | {name: _complex(name, x) for name, x in floats.items()}
    if kind == "other":
        yield "zeros", samples | {name: _with_zero(x) for name, x in floats.items() if name in "xyBMN"}
    elif (points := _smooth_round_points(fn, len(samples))).size:
        yield "round", dict(zip(samples, points, strict=True))


def _complex(name: str, x: Any) -> Any:
    imaginary = np.sin(np.arange(1, x.size + 1) * 2.1).reshape(x.shape) / 4
    return x + 1j * (imaginary - imaginary.T if name == "S" else imaginary)


def _with_zero(x: Any) -> Any:
    return np.where(np.arange(x.size).reshape(x.shape) == 1, 0, x)


def _smooth_round_points(fn: Callable[..., Any], count: int) -> Any:
    """Where a formula has its special cases. One pole or kink would blur the differences of all."""
    points = np.array(list(itertools.product(_ROUND, repeat=count))).T
    is_smooth = np.ones(points.shape[1], bool)
    for step in np.eye(count)[:, :, None] * 1e-4:
        left, middle, right = (
            np.array(fn(*(points + k * step))).reshape(-1, len(is_smooth)) for k in (-1, 0, 1)
        )
        is_smooth &= ((abs(left + right - 2 * middle) < 1e-6) & (abs(middle) < 100)).all(axis=0)
    kept = points[:, is_smooth]
    return kept[:, :: -(-kept.shape[1] // _POINTS) or 1]


def examine(kind: str, call: str) -> Iterator[dict[str, Any]]:
    letters = [
        name for name in dict.fromkeys(re.findall(r"(?<![\w.\"])\w(?![\w\"])", call)) if name in SAMPLES
    ]
    fn = eval(f"lambda {', '.join(letters)}: {call}", dict(_NAMES))
    for example, arrays in examples(kind, fn, {name: SAMPLES[name] for name in letters}):
        skip = [*_GENERIC, *["vmap"] * (kind == "elementwise" or example != "plain")]
        try:
            report = transfuzz.check(fn, *map(jnp.asarray, arrays.values()), skip=skip)
        except transfuzz.CheckFailed as error:
            report = error.report
        faults = [fault.name for fault in report.faults]
        if faults != ["example"] or example not in ("complex", "zeros"):  # few functions take complex numbers
            statuses = Counter(result.status for result in report.results)
            arguments = {name: str(x.tolist()) for name, x in arrays.items()}
            yield {
                "example": example,
                "checks": statuses,
                "faults": faults,
                "report": str(report),
                **arguments,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--shard", default="1/1")
    parser.add_argument("texts", nargs="*", default=[""])
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    jax.config.update("jax_enable_x64", True)
    table = tomllib.loads(Path(__file__).with_name("jax_calls.toml").read_text())
    calls = [(kind, call) for kind, text in table.items() for call in re.split(r"; |\n+", text.strip())]
    shard, shards = map(int, options.shard.split("/"))
    for count, (kind, call) in enumerate(calls[shard - 1 :: shards]):
        file = options.out / f"{hashlib.sha256(call.encode()).hexdigest()[:12]}.json"
        if file.exists() or not any(text in call for text in options.texts):
            continue
        file.write_text(json.dumps({"call": call}))  # which stays, if it takes the process down
        start = time.process_time()
        reports = list(examine(kind, call))
        seconds = time.process_time() - start
        file.write_text(json.dumps({"call": call, "cpu_seconds": seconds, "reports": reports}))
        faults = [f"{each['example']}: {', '.join(each['faults'])}" for each in reports if each["faults"]]
        print(f"{call}, {seconds:.0f} CPU s", *faults, sep="\n    ", flush=True)
        if not count % 8:
            jax.clear_caches()  # or the executables would use up the memory maps


if __name__ == "__main__":
    main()
