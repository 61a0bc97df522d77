"""The folder of `--corpus`. Each campaign adds one file, named for its seed and its shard."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from transfuzz.corpus import store
from transfuzz.corpus.distilling import distilled
from transfuzz.corpus.store import SUFFIX, Corpus, Entry
from transfuzz.errors import UserError

IN_RESULTS = "corpus"  # a results folder has a copy of its campaign's file there


def file_of(seed: int, shard: int, shards: int) -> str:
    return f"seed{seed}-{shard}of{shards}{SUFFIX}"


def names_in(folder: Path, seed: int) -> tuple[str, ...]:
    """But for those of this seed, so that its shards start from the same ones whenever each starts."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"--corpus {folder} is not a folder")
    return tuple(
        sorted(x.name for x in folder.glob(f"[!.]*{SUFFIX}") if not x.name.startswith(f"seed{seed}-"))
    )


def contents(folder: Path, names: Iterable[str]) -> tuple[bytes, ...]:
    """Raises `UserError` for a file that is gone or damaged."""
    files = [folder / name for name in names]
    for file in files:
        if not file.is_file():
            raise UserError(f"{file} is gone, and the campaign's programs turn on it")
    store.read(files)
    return tuple(file.read_bytes() for file in files)


def keep(additions: Sequence[Entry], name: str, results: Path) -> None:
    _add(additions, results / IN_RESULTS / name)


def gather(results: Iterable[Path], folders: Iterable[Path]) -> None:
    """Adds what these campaigns have kept to each folder."""
    files = [file for each in results for file in (each / IN_RESULTS).glob(f"[!.]*{SUFFIX}")]
    for folder in folders:
        for file in files:
            _add(store.read([file]).entries, folder / file.name)


def _add(entries: Sequence[Entry], file: Path) -> None:
    """An earlier campaign with the same seed may have written the file, so all that it holds stays."""
    earlier = store.read([file] if file.exists() else [])
    if new := distilled(entries, {*store.bundled().frequency, *earlier.frequency}):
        store.write(file, Corpus([*earlier.entries, *new]))
