"""Makes an op of a function that `FILE_OR_MODULE:NAME` gives."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import msgspec

from transfuzz.checking.declarations import Options
from transfuzz.checking.module_paths import import_path
from transfuzz.errors import UserError
from transfuzz.execution.cases import split
from transfuzz.execution.process import start_worker
from transfuzz.execution.target import Target, inherits_x64
from transfuzz.ops.callee import Callee

_SECONDS = 300


def describe_all(target: Target, references: Sequence[str], home: Path) -> tuple[Callee, ...]:
    callees: list[Callee] = []
    for reference in dict.fromkeys(references):
        callees.append(describe(target, reference, home, taken=[each.name for each in callees]))
    return tuple(callees)


def describe(
    target: Target, reference: str, home: Path, options: Options | None = None, taken: Sequence[str] = ()
) -> Callee:
    """Modules are looked for in `home` too. Two processes are asked, since all must have the same example."""
    source, factory = split(reference)
    if not factory:
        raise UserError(f"{reference!r} is not FILE_OR_MODULE:NAME, such as tests/cases.py:my_step")
    name = _name_in_programs(factory, taken)
    preamble = _preamble(source, factory, name, home)
    request = {"describe": [source, factory], "home": str(home), "options": options and asdict(options)}
    answers = []
    for _ in range(2):
        with start_worker(target, inherits_x64()) as worker:
            reply = worker.check(request, _SECONDS)
        if not isinstance(reply, dict):
            raise UserError(f"{reference} crashes or hangs on its own example")
        if "misuse" in reply:
            raise UserError(f"{reference}: {reply['misuse']}")
        if "bug" in reply:
            raise RuntimeError(reply["bug"])
        answers.append(msgspec.convert({**reply, "name": name, "preamble": preamble}, Callee))
    if answers[0] != answers[1]:
        raise UserError(f"{reference} gives another example in each process; seed its random numbers")
    return answers[0]


def _name_in_programs(factory: str, taken: Sequence[str]) -> str:
    """No name of a program's own ends in this way."""
    stem = re.sub(r"^test_|_case$", "", factory.rpartition(".")[2])
    stem = stem if stem.isidentifier() else "own"
    names = (f"{stem}{number or ''}_op" for number in range(len(taken) + 1))
    return next(name for name in names if name not in taken)


def _preamble(source: str, factory: str, name: str, home: Path) -> str:
    """What a repro starts with."""
    root, module = home, source
    if source.endswith(".py"):
        path = (home / source).resolve()
        root, parts = import_path(path)
        module = ".".join(parts)
    lines = ["import sys", f"sys.path.insert(0, {str(root)!r})"]
    if all(map(str.isidentifier, module.split("."))):
        lines.append(f"from {module} import {factory.partition('.')[0]} as make_{name}")
    else:
        lines += [
            "import runpy",
            f"make_{name} = runpy.run_path({str(path)!r})[{factory.partition('.')[0]!r}]",
        ]
    attributes = "".join(f".{part}" for part in factory.split(".")[1:])
    return "\n".join([*lines, f"{name}, {name}_example = make_{name}{attributes}()"])
