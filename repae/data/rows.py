"""What an autoencoder trains on: one byte for each column of each row."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from repae.data.constants import Kind
from repae.storage import Format

ALPHABET = "ACDEFGHIKLMNPQRSTVWY-"
GAP = ALPHABET.index("-")
MISSING = 255  # an unobserved cell of a binary table

_FORMAT = Format("rows", 1)


@dataclass(frozen=True)
class Rows:
    """`values` (rows, columns) holds indices into ALPHABET for proteins, else 0, 1 or MISSING."""

    values: np.ndarray
    kind: Kind
    columns: list[str]  # a table's headers, or each match column's number in the file, from 1
    source: str  # the user's file, for messages
    facts: dict[str, Any] = field(default_factory=dict)  # counts that go into dataset.json
    profile: dict[str, Any] | None = None  # a family's profile HMM, for its models to carry

    def save(self, path: Path) -> None:
        info = {key: value for key, value in vars(self).items() if key != "values"}
        _FORMAT.save(path, {"values": self.values}, info)

    @classmethod
    def load(cls, path: Path) -> "Rows":
        arrays, info = _FORMAT.load(path)
        return cls(arrays["values"], **info)
