"""How many real bugs of JAX's would be caught, if a pull request brought each by undoing its fix.

python benchmarks/undone_fixes.py --repo JAX_CLONE --out DIR [--only AREA_OR_HASH]... [--focused] [-- FLAG...]

Each row of `undone_fixes.tsv` is a commit that mends a bug, with a test of JAX's that fails on its parent.
The parent is run against the commit. The areas are model-labelled.
"""

import csv
import shutil
from functools import partial
from pathlib import Path

import catching

from transfuzz.environments.git import Git

with Path(__file__).with_suffix(".tsv").open() as file:
    FIXES = list(csv.DictReader(file, delimiter="\t"))


def measure(repo: Path, fix: str, folder: Path, seconds: float, flags: list[str]) -> catching.Row:
    trees = {folder / "parent": f"{fix}^", folder / "fix": fix}
    for tree, commit in trees.items():
        tree.mkdir(parents=True, exist_ok=True)
        Git(repo).export(commit, tree)
    parent, fixed = trees
    row = catching.first_catch(parent, fixed, folder / "results", seconds, [f"--against={fixed}", *flags])
    for tree in trees:
        shutil.rmtree(tree)
    return row


def main(
    repo: Path, out: Path, only: list[str], seconds: float, seed: int, focused: bool, flags: list[str]
) -> None:
    print("| fix | area | jaxlib | programs | CPU seconds | finding |\n|---|---|---|---|---|---|")
    rows = []
    for fix in FIXES:
        if not only or any(fix[key].startswith(tuple(only)) for key in ("fix", "area")):
            folder = out.resolve() / fix["fix"][:10]
            focus = [f"--only={fix['area']}"] if focused else []
            run = partial(measure, repo, fix["fix"], folder, seconds, [f"--seed={seed}", *focus, *flags])
            rows.append(row := catching.remembered(folder / "row.json", run))
            cells = folder.name, fix["area"], row["jaxlib"], row["programs"], catching.cell(row)
            print("", *cells, row.get("headline", ""), "", sep=" | ", flush=True)
    print(catching.score(rows))


if __name__ == "__main__":
    parser = catching.arguments(__doc__)
    parser.add_argument("--repo", type=Path, required=True, help="a clone of JAX, which is only read")
    parser.add_argument("--focused", action="store_true", help="give each run its area as `--only`")
    main(**vars(parser.parse_args()))
