"""This machine's NVIDIA cards."""

import itertools
import os
import subprocess
from dataclasses import dataclass
from functools import cache

_WORKER_MEMORY = 3000  # MiB: a lane has up to five processes, each with a CUDA context of its own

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
