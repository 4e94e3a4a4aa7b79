"""Dividing rows into train, validation and test."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from repae.storage import Format

PARTS = ("train", "validation", "test")

_FORMAT = Format("split", 1)


@dataclass(frozen=True)
class Split:
    part: np.ndarray  # (rows,) index into PARTS
    group: np.ndarray  # (rows,) equal for rows that are not independent; intervals resample these

    def rows(self, part: str) -> np.ndarray:
        return np.flatnonzero(self.part == PARTS.index(part))

    def save(self, path: Path) -> None:
        _FORMAT.save(path, vars(self), {})

    @classmethod
    def load(cls, path: Path) -> "Split":
        return cls(**_FORMAT.load(path)[0])
