"""How many one-line mistakes in JAX's rules are caught, with a base and without.

python benchmarks/planted_mistakes.py --out DIR [--only NAME]... [--witnesses | --focused] [-- FLAG...]

Each mistake of `planted_mistakes.toml` is made in a copy of the release, which is then run against that
release. With `-- --blind`, the programs that catch it are run again with no base, among the known bugs.
"""

import shutil
import subprocess
import sys
import tomllib
from functools import partial
from pathlib import Path
from typing import Any

import catching

from transfuzz.environments.cache import Environment
from transfuzz.environments.catalog import Catalog
from transfuzz.environments.extras import Extras

PLAN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def release() -> Environment:
    catalog = Catalog()
    return catalog.environment(catalog.resolve(PLAN["jax"]), Extras())


def plant(mistake: dict[str, Any], tree: Path) -> None:
    shutil.copytree(
        release().package, tree / "jax", ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True
    )
    file, start = tree / "jax" / mistake["file"], mistake["line"] - 1
    lines = file.read_text().splitlines(keepends=True)
    file.write_text(
        "".join(lines[:start]) + "".join(lines[start:]).replace(mistake["old"], mistake["new"], 1)
    )


def check_witness(name: str, tree: Path) -> None:
    script = f"{PLAN['prelude']}{PLAN['mistakes'][name]['witness']}\nprint(result)"
    sound, broken = (
        subprocess.run(
            [*release().target(source=source).command, "-c", script], capture_output=True, text=True
        )
        for source in (None, tree)
    )
    if sound.returncode or sound.stdout == broken.stdout:
        sys.exit(
            f"the witness of {name} does not tell the mistake from the release:\n{sound.stdout}{sound.stderr}"
        )


def measure(name: str, folder: Path, seconds: float, flags: list[str] | None) -> catching.Row:
    plant(PLAN["mistakes"][name], tree := folder / "tree")
    check_witness(name, tree)
    rows = {}
    if flags is not None:
        run = partial(catching.first_catch, tree, PLAN["jax"])
        rows["base"] = run(folder / "base", seconds, [f"--against={PLAN['jax']}", *flags])
        if "index" in rows["base"] and "--blind" in flags:
            rows["alone"] = run(
                folder / "alone", float("inf"), [f"--programs={rows['base']['index'] + 1}", *flags]
            )
    shutil.rmtree(tree)
    return rows


def main(
    out: Path, only: list[str], seconds: float, seed: int, flags: list[str], witnesses: bool, focused: bool
) -> None:
    names = [name for name in PLAN["mistakes"] if name.startswith(tuple(only) or "")]
    focus = {
        name: [f"--only={each['focus']}"]
        for name, each in PLAN["mistakes"].items()
        if focused and "focus" in each
    }
    names = [name for name in names if name in focus or not focused]
    if witnesses:
        for name in names:
            measure(name, out.resolve() / name, seconds, None)
            print(f"{name}: its witness holds", flush=True)
        return
    print("| mistake | programs | CPU seconds | without a base | finding |\n|---|---|---|---|---|")
    rows = []
    for name in names:
        run = partial(
            measure, name, out.resolve() / name, seconds, [f"--seed={seed}", *focus.get(name, []), *flags]
        )
        rows.append(row := catching.remembered(out / name / "row.json", run))
        base, alone = row["base"], catching.cell(row["alone"]) if "alone" in row else ""
        print(
            "",
            name,
            base["programs"],
            catching.cell(base),
            alone,
            base.get("headline", ""),
            "",
            sep=" | ",
            flush=True,
        )
    caught = [row for row in rows if "alone" in row]
    print(f"With a base: {catching.score(row['base'] for row in rows)}")
    catches = [row["base"] for row in rows if "index" in row["base"]]
    named = sum(bool({*each["suspects"]} & {*each["changed_lines"]["ran"]}) for each in catches)
    print(f"The changed line is among the first five suspects: {named} of {len(catches)}")
    if not caught:
        return
    print(f"Of those, without: {catching.score(row['alone'] for row in caught)}")
    print(
        f"Exit status 1 both ways: {sum(all(each['status'] == 1 for each in row.values()) for row in caught)}"
    )
    print(f"Filed as known: {sum(bool(row['alone']['filed_as_known']) for row in caught)}")


if __name__ == "__main__":
    parser = catching.arguments(__doc__)
    parser.add_argument(
        "--witnesses", action="store_true", help="only check that each mistake changes a result"
    )
    parser.add_argument(
        "--focused", action="store_true", help="tell the search where, to try the triage alone"
    )
    main(**vars(parser.parse_args()))
