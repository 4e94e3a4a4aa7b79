"""What is known about each row, for scoring only."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from repae.storage import Format

YES, NO, UNKNOWN = 1, 0, -1
TAXA = "taxonomy"  # the source of labels that are taxa

_FORMAT = Format("labels", 1)


@dataclass(frozen=True)
class Label:
    source: str  # TAXA, or the column of the user's table
    key: str  # a taxid, or a value of that column
    name: str
    depth: int  # 1 for Bacteria, and for every label of a user's table
    task: str  # labels with the same task compete in one nearest-centroid test; "" for none


@dataclass(frozen=True)
class Labels:
    """Rows that agree on every label share a class, which keeps a million rows small."""

    labels: list[Label]
    row_class: np.ndarray  # (rows,) int32
    states: np.ndarray  # (classes, labels) int8: YES, NO or UNKNOWN
    absent: str = ""  # why there is no label, if there is none

    @cached_property
    def known(self) -> np.ndarray:
        """Which rows are YES or NO for any label."""
        return (self.states.max(1, initial=UNKNOWN) != UNKNOWN)[self.row_class]

    def of_rows(self, rows: np.ndarray) -> "Labels":
        return replace(self, row_class=self.row_class[rows])

    def save(self, path: Path) -> None:
        info = {"labels": [asdict(label) for label in self.labels], "absent": self.absent}
        _FORMAT.save(path, {"row_class": self.row_class, "states": self.states}, info)

    @classmethod
    def load(cls, path: Path) -> "Labels":
        arrays, info = _FORMAT.load(path)
        labels = [Label(**label) for label in info["labels"]]
        return cls(labels, arrays["row_class"], arrays["states"], info["absent"])
