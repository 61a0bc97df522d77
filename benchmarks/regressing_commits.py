"""How many commits that really brought a regression into JAX would have been caught.

python benchmarks/regressing_commits.py --repo JAX_CLONE --out DIR [--list FILE] [--only HASH]... [-- FLAG...]

Each row of the list has a `culprit`, which is run against its first parent. `regressing_commits.tsv` is a
blind list: its commits and their fixes are not to be read, and only its total is printed.
"""

import csv
from functools import partial
from pathlib import Path

import catching

BLIND = Path(__file__).with_suffix(".tsv")


def main(
    repo: Path, out: Path, list: Path, only: list[str], seconds: float, seed: int, flags: list[str]
) -> None:
    rows = []
    for commit in (row["culprit"] for row in csv.DictReader(list.read_text().splitlines(), delimiter="\t")):
        if not only or commit.startswith(tuple(only)):
            folder = out.resolve() / commit[:10]
            run = partial(
                catching.between, repo, commit, f"{commit}^", folder, seconds, [f"--seed={seed}", *flags]
            )
            rows.append(row := catching.remembered(folder / "row.json", run))
            if list != BLIND:
                print(folder.name, catching.cell(row), row.get("headline", ""), sep=" | ", flush=True)
    print(catching.score(rows))


if __name__ == "__main__":
    parser = catching.arguments(__doc__)
    parser.add_argument("--repo", type=Path, required=True, help="a clone of JAX, which is only read")
    parser.add_argument("--list", type=Path, default=BLIND)
    main(**vars(parser.parse_args()))
