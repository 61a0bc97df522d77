"""Runs each finding's repro on other JAX releases, to see which bug it is.

python benchmarks/try_repros.py RESULTS_FOLDER PYTHON...
"""

import argparse
import json
import subprocess
from pathlib import Path

from transfuzz.targets.process import identify
from transfuzz.targets.target import Target


def main(folder: Path, pythons: list[str]) -> None:
    versions = {python: identify(Target(python)).jax for python in pythons}
    for finding in json.loads((folder / "summary.json").read_text())["findings"]:
        script = folder / finding["repro"]
        failing = [
            version
            for python, version in versions.items()
            if subprocess.run([python, script], capture_output=True, check=False).returncode
        ]
        print(f"{finding['id']}: {finding['nesting']}: {finding['signature']}")
        print(
            f"    first seen at {finding['first_seen_cpu_seconds']:.0f} CPU s; "
            f"{len(script.read_text().splitlines())} lines; fails on {', '.join(failing) or 'none'}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pythons", nargs="+")
    main(**vars(parser.parse_args()))
