"""Dividing rows into train, validation and test."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from repae.data.constants import IDENTITY
from repae.data.redundancy import clusters, identical_rows
from repae.data.rows import Rows
from repae.errors import UserError
from repae.storage import Format

PARTS = ("train", "validation", "test")
HELD_OUT = 0.1  # of the rows, for each of validation and test
MIN_ROWS = 10

_FEWEST_GROUPS = 4  # in a held-out part, unless most groups are too large for that
_FORMAT = Format("split", 1)


@dataclass(frozen=True)
class Split:
    part: np.ndarray  # (rows,) index into PARTS
    group: np.ndarray  # (rows,) equal for rows that are not independent; intervals resample these

    def rows(self, part: str) -> np.ndarray:
        return np.flatnonzero(self.part == PARTS.index(part))

    def sizes(self) -> dict[str, int]:
        return {part: len(self.rows(part)) for part in PARTS}

    def save(self, path: Path) -> None:
        _FORMAT.save(path, vars(self), {})

    @classmethod
    def load(cls, path: Path) -> "Split":
        return cls(**_FORMAT.load(path)[0])


def split_rows(rows: Rows, method: str, seed: int, identity: float = IDENTITY) -> Split:
    """Split 80/10/10. `distinct` keeps identical rows in one part, `clusters` similar ones too."""
    count = len(rows.values)
    noun = "sequences" if rows.kind == "protein" else "rows"
    if count < MIN_ROWS:
        raise UserError(
            f"{rows.source}: too few {noun} ({count}) to split into train, validation and test; "
            f"give at least {MIN_ROWS}"
        )
    if method == "clusters":
        group = clusters(rows.values, identity, seed)
    else:
        group = identical_rows(rows.values)[1]
    whole = np.arange(count) if method == "random" else group
    sizes = np.bincount(whole)
    if len(sizes) < len(PARTS):
        what, remedy = (
            ("clusters of", "distinct") if method == "clusters" else ("distinct", "random")
        )
        raise UserError(
            f"{rows.source}: too few {what} {noun} ({len(sizes)}) to split into train, validation "
            f"and test; give more varied {noun}, or set `split: {remedy}`"
        )
    return Split(_deal(sizes, np.random.default_rng(seed))[whole], group)


def _deal(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each group's part. Groups too large to hold out go to train."""
    share = max(round(HELD_OUT * sizes.sum()), 1)
    # A part filled by copies of one row would test nothing, so small groups serve if they suffice.
    rising = np.sort(sizes)
    sufficient = rising[np.searchsorted(rising.cumsum(), len(PARTS) * share)]
    largest = np.clip(sufficient, share // _FEWEST_GROUPS, share)
    # Beside a giant group, train still gets its third of the others.
    share = min(share, sizes[sizes <= largest].sum() // len(PARTS))
    part = np.zeros(len(sizes), np.uint8)
    order = rng.permutation(len(sizes))
    for held_out in range(1, len(PARTS)):
        room = share
        while (fitting := order[(part[order] == 0) & (sizes[order] <= min(room, largest))]).size:
            taken = fitting[np.cumsum(sizes[fitting]) <= room]
            part[taken] = held_out
            room -= sizes[taken].sum()
        if held_out not in part:
            free = order[part[order] == 0]
            part[free[sizes[free].argmin()]] = held_out
    return part
