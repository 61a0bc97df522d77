"""How many small automatic edits to JAX are caught.

python benchmarks/mutants.py --out DIR --seed N [--count N] [--jax VERSION] [-- FLAG...]

The seed draws functions from JAX's rules and its public functions, and one edit in each. No edit has a
witness, so read the survivors: some change nothing that a user could see. It parses JAX, so it needs a Python
as recent as that release does.
"""

import ast
import copy
import random
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import catching

from transfuzz.environments.catalog import Catalog
from transfuzz.environments.extras import Extras
from transfuzz.execution.runner import Runner
from transfuzz.ops.left_out import BACK_ENDS, MODULES

FOLDERS = "numpy", "lax", "nn", "scipy", "image", "ops", "random"
SWAPS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult, ast.FloorDiv: ast.Mult}
SWAPS |= {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq}


def edited(node: ast.AST) -> Iterator[ast.expr]:
    new = copy.deepcopy(node)
    match new:
        case ast.BinOp() if type(new.op) in SWAPS:
            new.op = SWAPS[type(new.op)]()
        case ast.Compare(ops=[op]) if type(op) in SWAPS:
            new.ops = [SWAPS[type(op)]()]
        case ast.Constant(value=bool()):
            new.value = not new.value
        case ast.Constant(value=int() | float()):
            new.value += 1
        case ast.UnaryOp(op=ast.USub() | ast.Not()):
            new = new.operand
        case ast.Call(keywords=[*_, last]) if last.arg:
            new.keywords.pop()
        case ast.Call(args=[first, second]) if ast.dump(first) != ast.dump(second):
            new.args.reverse()
        case _:
            return
    yield new


def places(node: ast.AST) -> Iterator[ast.AST]:
    """In a body, but not in what only checks its arguments."""
    is_check = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise)
    if not (is_check or isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr)):
        yield node
        yield from (found for child in ast.iter_child_nodes(node) for found in places(child))


def functions(package: Path, found: dict) -> Iterator[tuple[Path, ast.FunctionDef | ast.Lambda]]:
    rules = {
        (rule["file"], rule["line"])
        for rule in found["rules"]
        if not any(x in rule["file"] for x in BACK_ENDS)
    }
    public = {name.rpartition(".")[2] for name in found["functions"]}
    for file in sorted(path.relative_to(package.parent) for path in (package / "_src").rglob("*.py")):
        for node in ast.walk(ast.parse((package.parent / file).read_text())):
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                start = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
                is_public = getattr(node, "name", "") in public and not node.col_offset
                if (str(file), start) in rules or (is_public and Path(file.parts[2]).stem in FOLDERS):
                    yield file, node


def mutants(package: Path, found: dict, seed: int) -> Iterator[tuple[Path, ast.AST, str]]:
    chance, every = random.Random(seed), list(functions(package, found))
    for file, function in chance.sample(every, len(every)):
        body = function.body if isinstance(function.body, list) else [function.body]
        edits = [(old, new) for part in body for old in places(part) for new in edited(old)]
        if edits:
            old, new = chance.choice(edits)
            yield file, old, f"({ast.unparse(new)})"


def apply_edit(tree: Path, file: Path, old: ast.AST, new: str) -> None:
    lines = (tree / file).read_bytes().splitlines(keepends=True)
    before, after = lines[old.lineno - 1][: old.col_offset], lines[old.end_lineno - 1][old.end_col_offset :]
    lines[old.lineno - 1 : old.end_lineno] = [before + new.encode() + after]
    (tree / file).write_bytes(b"".join(lines))


def measure(
    package: Path, edit: tuple, jax: str, folder: Path, seconds: float, flags: list[str]
) -> catching.Row:
    tree = folder / "tree"
    shutil.copytree(package, tree / "jax", ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    apply_edit(tree, *edit)
    row = catching.first_catch(tree, jax, folder / "results", seconds, [f"--against={jax}", *flags])
    shutil.rmtree(tree)
    return row


def main(
    out: Path, only: list[str], seconds: float, seed: int, flags: list[str], count: int, jax: str
) -> None:
    release = Catalog().environment(Catalog().resolve(jax), Extras())
    with Runner(release.target(), timeout=60) as runner:
        found = runner.look_up(inventory=MODULES)
    rows = []
    for number, edit in zip(range(count), mutants(release.package, found, seed), strict=False):
        if not only or str(number) in only:
            folder = out.resolve() / f"{seed}-{number}"
            run = partial(measure, release.package, edit, jax, folder, seconds, [f"--seed={seed}", *flags])
            rows.append(row := catching.remembered(folder / "row.json", run))
            file, old, new = edit
            print(
                number,
                catching.cell(row),
                f"{file}:{old.lineno}",
                ast.unparse(old),
                new,
                sep=" | ",
                flush=True,
            )
    print(catching.score(rows))


if __name__ == "__main__":
    parser = catching.arguments(__doc__)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--jax", default="0.12.2")
    main(**vars(parser.parse_args()))
