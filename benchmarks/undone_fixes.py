"""How many real bugs of JAX's would be caught, if a pull request brought each by undoing its fix.

python benchmarks/undone_fixes.py --repo JAX_CLONE --out DIR [--only AREA_OR_HASH]... [--focused] [-- FLAG...]

Each row of `undone_fixes.tsv` is a commit that mends a bug, with a test of JAX's that fails on its parent.
The parent is run against the commit. The areas are model-labelled.
"""

import csv
from functools import partial
from pathlib import Path

import catching

with Path(__file__).with_suffix(".tsv").open() as file:
    FIXES = list(csv.DictReader(file, delimiter="\t"))


def main(
    repo: Path, out: Path, only: list[str], seconds: float, seed: int, focused: bool, flags: list[str]
) -> None:
    print("| fix | area | jaxlib | programs | CPU seconds | finding |\n|---|---|---|---|---|---|")
    rows = []
    for fix in FIXES:
        if not only or any(fix[key].startswith(tuple(only)) for key in ("fix", "area")):
            folder = out.resolve() / fix["fix"][:10]
            focus = [f"--only={fix['area']}"] if focused else []
            commits = f"{fix['fix']}^", fix["fix"]
            run = partial(
                catching.between, repo, *commits, folder, seconds, [f"--seed={seed}", *focus, *flags]
            )
            rows.append(row := catching.remembered(folder / "row.json", run))
            cells = folder.name, fix["area"], row["jaxlib"], row["programs"], catching.cell(row)
            print("", *cells, row.get("headline", ""), "", sep=" | ", flush=True)
    print(catching.score(rows))


if __name__ == "__main__":
    parser = catching.arguments(__doc__)
    parser.add_argument("--repo", type=Path, required=True, help="a clone of JAX, which is only read")
    parser.add_argument("--focused", action="store_true", help="give each run its area as `--only`")
    main(**vars(parser.parse_args()))
