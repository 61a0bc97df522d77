"""This machine's NVIDIA cards."""

import itertools
import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache

_WORKER_MEMORY = 3000  # MiB: a lane has up to five processes, each with a CUDA context of its own

# RESOURCE_EXHAUSTED alone is not enough: XLA says that too when a kernel asks for too much shared memory.
_TROUBLES = {
    "GPU out of memory": r"RESOURCE_EXHAUSTED.*([Oo]ut of memory|[Ff]ailed to (allocate|load|instantiate))"
    r"|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|_STATUS_ALLOC_FAILED",
    # That is how a library finds no room for its handle, though a wrong version of it looks the same.
    "a GPU library failed to start": r"DNN library initialization failed|_STATUS_NOT_INITIALIZED"
    r"|[Ff]ailed to (create cublas handle|initialize BLAS)|without BLAS support|Create\(&handle\) failed",
}

# Commands that run side by side, such as those of pytest-xdist or Dask, thus start on different cards.
_turns = itertools.count(os.getpid())


@dataclass(frozen=True)
class Card:
    index: str
    uuid: str
    free_memory: int | None  # MiB; a card that shares the host's does not say


@cache
def cards() -> tuple[Card, ...]:
    """All that the driver knows, whether or not `CUDA_VISIBLE_DEVICES` allows them."""
    query = ["nvidia-smi", "--query-gpu=index,uuid,memory.free", "--format=csv,noheader,nounits"]
    try:
        lines = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return ()
    rows = [[field.strip() for field in line.split(",")] for line in lines.splitlines()]
    return tuple(
        Card(row[0], row[1], int(row[2]) if row[2].isdigit() else None) for row in rows if len(row) == 3
    )


def visible() -> list[str]:
    """The cards that we may use, each as `CUDA_VISIBLE_DEVICES` would name it."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return [card.index for card in cards()]
    names = (name.strip() for name in chosen.split(","))
    return list(itertools.takewhile(lambda name: name and not name.startswith("-"), names))


def next_card() -> str | None:
    names = visible()
    return names[next(_turns) % len(names)] if names else None


def room() -> int | None:
    """How many workers the cards have memory for, each card taking an equal number. None if not known."""
    names = visible()
    free = [
        card.free_memory
        for card in cards()
        if card.free_memory is not None and {card.index, card.uuid} & {*names}
    ]
    return len(free) * max(min(free) // _WORKER_MEMORY, 1) if free else None


def trouble_in(text: str) -> str | None:
    """If this error says that the card has no room, which others may be to blame for."""
    return next((trouble for trouble, pattern in _TROUBLES.items() if re.search(pattern, text)), None)
