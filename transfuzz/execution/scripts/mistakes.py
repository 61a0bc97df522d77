"""Tells a script's or a command's own mistake, for which no JAX is to blame."""

import functools
import importlib.util
import re
import string
from collections import Counter
from pathlib import Path

from transfuzz.execution.scripts.missing import raised_by_the_script, raised_in_jax

_SLIPS = "NameError", "UnboundLocalError", "IndentationError", "TabError"
# The machine lacks a file, a terminal or a network that the script's author had.
_SURROUNDINGS = re.compile(
    r"(FileNotFound|EOF|Permission|IsADirectory|NotADirectory|Connection\w*|URL|HTTP)Error\b"
)
_CANNOT_START = re.compile(
    r"(?m)^(?:ERROR: (?:file or directory )?not found: .*|.*(?:py[\w.]*|sh): (?:(?:line )?\d+: )?"
    r"(?:error: .*|can't open file .*|No module named .*|.*: (?:command )?not found))$"
)
_NO_FIXTURE = re.compile(r"(?m)^E +(fixture '\w+' not found)")
_NO_TESTS = re.compile(r"(?mi)^(?:=+ )?(?:no tests ran|\d+ deselected(?:, \d+ warnings?)? in |Ran 0 tests)")


def own_mistake(message: str, output: str) -> str | None:
    """What it is, if the failure with this message and output is one."""
    if message.startswith(_SLIPS) and raised_by_the_script(output):
        return message
    if _SURROUNDINGS.match(message) and not raised_in_jax(output):
        return message
    if found := _NO_FIXTURE.search(output):
        return found[1]
    if message.startswith(("exit status", "SystemExit")):
        if found := _CANNOT_START.search(output):
            return found[0]
        if selects_no_test(output):
            return "it selects no test"
    return None


def selects_no_test(output: str) -> bool:
    return any(map(_NO_TESTS.match, output.strip().splitlines()[-3:]))


def intended_name(api: str) -> str | None:
    """If this missing API is a typo: no word of the installed JAX, and one key away from one."""
    name = re.findall(r"\w+", api)[-1]
    words = _words_in_jax()
    if name in words:
        return None
    cuts = [(name[:i], name[i:]) for i in range(len(name) + 1)]
    keys = string.ascii_letters + "_"
    edits = [
        *(head + tail[1:] for head, tail in cuts),
        *(head + tail[1:2] + tail[:1] + tail[2:] for head, tail in cuts),
        *(head + key + tail[skip:] for head, tail in cuts for key in keys for skip in (0, 1)),
    ]
    return max(filter(words.__contains__, edits), key=words.__getitem__, default=None)


@functools.cache
def _words_in_jax() -> Counter[str]:
    spec = importlib.util.find_spec("jax")
    files = Path(spec.origin).parent.rglob("*.py") if spec and spec.origin else ()
    return Counter(word for file in files for word in re.findall(r"\w+", file.read_text(encoding="utf-8")))
