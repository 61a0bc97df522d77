"""Runs things as a user would."""

import subprocess
import sys

TRANSFUZZ = [sys.executable, "-m", "transfuzz"]


def transfuzz(*args, cwd):
    return subprocess.run([*TRANSFUZZ, *map(str, args)], cwd=cwd, capture_output=True, text=True, timeout=300)


def run_script(python, script):
    return subprocess.run([python, str(script)], capture_output=True, text=True, timeout=120)
