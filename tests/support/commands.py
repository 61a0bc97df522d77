"""Runs things as a user would."""

import json
import os
import re
import subprocess
import sys

TRANSFUZZ = [sys.executable, "-m", "transfuzz"]
_PROGRESS = re.compile(r"Installing JAX |\d[\d.]*: ")


def transfuzz(*args, cwd, **variables):
    command, env = [*TRANSFUZZ, *map(str, args)], os.environ | variables
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)


def answer(result):
    """Of a command that was given `--json`, and should have succeeded."""
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def run_script(python, script):
    return subprocess.run([python, str(script)], capture_output=True, text=True, timeout=120)


def assert_refused(result, cause):
    assert (result.returncode, result.stdout) == (2, "")
    [line] = [line for line in result.stderr.splitlines() if not _PROGRESS.match(line)]
    assert cause in line
