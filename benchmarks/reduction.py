"""How small `transfuzz reduce` makes training scripts, and how soon.

python benchmarks/reduction.py --python INTERPRETER --out DIR [--seed N] [--count N] [--shrinkray SECONDS]

The interpreter needs flax, equinox, optax and diffrax, and for --shrinkray `shrinkray<26`, which downloads no
language model. The seed draws regression files that fail on its JAX and have a cure. Each goes to the end of
a training script, and its first array is computed from the trained model. So the bug is never inside a
model's own code, which is the harder case.
"""

import argparse
import ast
import json
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from transfuzz.execution.identify import identify
from transfuzz.execution.target import Target
from transfuzz.known.given_repro import Repro
from transfuzz.known.header import load_all
from transfuzz.reduce.syntax import lines_of, rebuilt

MODELS = [
    """
import flax.linen as nn
class Net(nn.Module):
    width: int
    @nn.compact
    def __call__(self, inputs):
        hidden = nn.Dense(self.width)(inputs)
        for _ in range(2):
            hidden = hidden + nn.gelu(nn.Dense(self.width)(nn.LayerNorm()(hidden)))
        return nn.Dense(1)(hidden)[:, 0]
def initial(key):
    return Net(16).init(key, jnp.zeros((1, 5)))
def predict(model, inputs):
    return Net(16).apply(model, inputs)
""",
    """
import equinox as eqx
class Net(eqx.Module):
    layers: list
    def __init__(self, key):
        keys = jax.random.split(key, 2)
        self.layers = [eqx.nn.Linear(5, 16, key=keys[0]), eqx.nn.Linear(16, 1, key=keys[1])]
    def __call__(self, row):
        hidden = jnp.tanh(self.layers[0](row))
        return self.layers[1](hidden)[0]
def initial(key):
    return Net(key)
def predict(model, inputs):
    return jax.vmap(model)(inputs)
""",
    """
import diffrax
def initial(key):
    first, second = jax.random.split(key)
    return {"field": jax.random.normal(first, (5, 5)) / 5, "head": jax.random.normal(second, (5,))}
def flow(model, row):
    term = diffrax.ODETerm(lambda t, y, weights: jnp.tanh(weights @ y))
    solution = diffrax.diffeqsolve(term, diffrax.Heun(), 0.0, 1.0, 0.25, row, model["field"], max_steps=4)
    return solution.ys[-1] @ model["head"]
def predict(model, inputs):
    return jax.vmap(lambda row: flow(model, row))(inputs)
""",
]
TRAINING = """
import dataclasses
import optax
@dataclasses.dataclass
class Settings:
    rate: float = 0.01
    epochs: int = 3
    batch: int = 8
    samples: int = 32
def dataset(settings):
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(settings.samples, 5)).astype("float32")
    return inputs, np.sin(inputs.sum(1))
def batches(inputs, labels, size):
    for start in range(0, len(inputs), size):
        yield inputs[start : start + size], labels[start : start + size]
def objective(model, inputs, labels):
    return optax.huber_loss(predict(model, inputs), labels).mean()
def train(settings, inputs, labels):
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(settings.rate))
    model = initial(jax.random.key(0))
    optimizer_state = optimizer.init(model)
    @jax.jit
    def update(model, optimizer_state, batch):
        error, gradient = jax.value_and_grad(objective)(model, *batch)
        changes, optimizer_state = optimizer.update(gradient, optimizer_state)
        return optax.apply_updates(model, changes), optimizer_state, error
    for epoch in range(settings.epochs):
        for batch in batches(inputs, labels, settings.batch):
            model, optimizer_state, error = update(model, optimizer_state, batch)
        print(epoch, float(error))
    return model
settings = Settings()
all_inputs, all_labels = dataset(settings)
trained = train(settings, all_inputs, all_labels)
predictions = predict(trained, all_inputs[:8])
score = float(optax.l2_loss(predictions, all_labels[:8]).mean())
calibration = min(1, 1 + round(score))
"""
IS_INTERESTING = '#!/bin/sh\n{python} "$1" 2>&1 | tr -s "[:space:]" " " | grep -qF -f {signature}\n'


def script_around(repro: Repro, model: str) -> str | None:
    module = ast.parse(repro.body)
    calls = (x for x in ast.walk(module) if isinstance(x, ast.Call))
    if not (array := next((x for x in calls if ast.unparse(x.func) in ("jnp.array", "jnp.ones")), None)):
        return None
    body = rebuilt(module, {array: ast.BinOp(array, ast.Mult(), ast.Name("calibration"))}).body[1:]
    first = [x for x in body if isinstance(x, ast.Import | ast.ImportFrom) or "jax.config" in ast.unparse(x)]
    usual = "import jax\nimport jax.numpy as jnp\nimport numpy as np"
    parts = [
        usual,
        *map(ast.unparse, first),
        model,
        TRAINING,
        *(ast.unparse(x) for x in body if x not in first),
    ]
    return "\n".join(parts) + "\n"


def cpu_seconds_of(command: list[str], cwd: Path) -> tuple[float, str]:
    """Forks that were killed are counted by nobody, so on one worker this takes the larger of two clocks."""
    before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    said = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return max(used, time.monotonic() - start), said.stdout or said.stderr


def errors_of(script: Path, python: str) -> str:
    return " ".join(
        subprocess.run([python, script], capture_output=True, text=True, check=False).stderr.split()
    )


def reduced(script: Path, python: str) -> dict:
    command = [sys.executable, "-m", "transfuzz", "reduce", script.name, "--python", python]
    seconds, said = cpu_seconds_of([*command, "--workers=1", "--time=5m", "--json"], script.parent)
    return {
        "seconds": round(seconds),
        **(json.loads(said) if said.startswith("{") else {"error": said[-300:]}),
    }


def by_shrinkray(script: Path, python: str, signature: str, limit: int) -> dict:
    (copy := script.with_name("by_shrinkray.py")).write_text(script.read_text())
    (wanted := script.with_name("signature")).write_text(signature)
    (test := script.with_name("test.sh")).write_text(IS_INTERESTING.format(python=python, signature=wanted))
    test.chmod(0o755)
    shrinkray = [str(Path(python).with_name("shrinkray")), "--ui=basic", "--parallelism=1", "--timeout=60"]
    seconds, _ = cpu_seconds_of(["timeout", str(limit), *shrinkray, str(test), copy.name], script.parent)
    return {"seconds": round(seconds), "lines": lines_of(copy.read_text())}


def main(python: str, out: Path, seed: int, count: int, shrinkray: int) -> None:
    identity, dice, rows = identify(Target(python)), random.Random(seed), []
    bugs = [bug for bug in load_all() if bug.patch and bug.range_of(identity)]
    drawn = (
        (bug, script_around(Repro.read(bug.path), dice.choice(MODELS)))
        for bug in dice.sample(bugs, len(bugs))
    )
    for bug, text in (each for each in drawn if each[1] and len(rows) < count):
        (script := out.resolve() / bug.name / "train.py").parent.mkdir(parents=True, exist_ok=True)
        script.write_text(text)
        signature = bug.range_of(identity).signature
        if not script.with_name("reduce.json").exists() and signature not in errors_of(script, python):
            continue  # its array had to be a constant
        if not (saved := script.with_name("shrinkray.json" if shrinkray else "reduce.json")).exists():
            row = by_shrinkray(script, python, signature, shrinkray) if shrinkray else reduced(script, python)
            saved.write_text(json.dumps(row))
        rows.append(row := json.loads(saved.read_text()))
        print(
            bug.name,
            lines_of(text),
            *(row.get(key) for key in ("lines", "seconds", "libraries", "known", "error")),
            sep=" | ",
            flush=True,
        )
    small = [row for row in rows if row.get("lines", 99) <= 25]
    plain = sum(not row.get("libraries") for row in small)
    print(f"{len(small)} of {len(rows)} have 25 lines or fewer, and {plain} of those need no library.")
    print("Median seconds:", statistics.median(row["seconds"] for row in rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", required=True)
    parser.add_argument("--out", type=Path, required=True, help="it goes on with what this folder has")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--shrinkray", type=int, default=0, help="run that instead, for so many seconds each")
    main(**vars(parser.parse_args()))
