"""The folder of `--corpus`. Each campaign adds one file, named for its seed and its shard."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from transfuzz.campaign.state import Share
from transfuzz.corpus import store
from transfuzz.corpus.distilling import distilled
from transfuzz.corpus.store import SUFFIX, Corpus, Entry
from transfuzz.errors import UserError
from transfuzz.files import write_bytes

IN_RESULTS = "corpus"  # a results folder has a copy of its campaign's file there


def file_of(share: Share) -> str:
    return f"seed{share.seed}-{share.shard.number}of{share.shard.of}{SUFFIX}"


def names_in(folder: Path, seed: int) -> tuple[str, ...]:
    """But for those of this seed, so that its shards start from the same ones whenever each starts."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"--corpus {folder} is not a folder")
    return tuple(
        sorted(x.name for x in folder.glob(f"[!.]*{SUFFIX}") if not x.name.startswith(f"seed{seed}-"))
    )


def contents(folder: Path, names: Iterable[str]) -> tuple[bytes, ...]:
    """Raises `UserError` for a file that is gone or damaged."""
    found = []
    for file in map(folder.joinpath, names):
        if not file.is_file():
            raise UserError(f"{file} is gone, and the campaign's programs turn on it")
        store.decoded(data := file.read_bytes(), file)
        found.append(data)
    return tuple(found)


def keep(additions: Sequence[Entry], name: str, results: Path, folder: Path) -> None:
    own = results / IN_RESULTS / name
    earlier = store.read([own] if own.exists() else []).entries
    if kept := distilled([*earlier, *additions], store.bundled().frequency):
        data = store.encoded(Corpus(kept))
        for file in (own, folder / name):
            write_bytes(file, data)


def gather(results: Iterable[Path], folders: Iterable[Path]) -> None:
    files = [file for each in results for file in (each / IN_RESULTS).glob(f"[!.]*{SUFFIX}")]
    for folder in folders:
        for file in files:
            write_bytes(folder / file.name, file.read_bytes())
