"""What a unit is, read from the data alone: the rows it picks out, and what sets them apart.

`codes` is (rows, H) and `values` (rows, L), of the same distinct training rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from repae.data.constants import Kind
from repae.data.rows import ALPHABET, GAP, MISSING
from repae.evaluation.card_rules import LEAST_DRAWN

_MOST_MATRIX_COLUMNS = 30
_SYMBOLS = [*ALPHABET[:GAP], "gap"]  # a spreadsheet takes "-" for the start of a formula


def threshold(activations: np.ndarray) -> float:
    """Otsu's cut: the least value of the upper group, when the two groups differ the most."""
    ordered = np.sort(activations).astype(np.float64)
    below = np.flatnonzero(np.diff(ordered) > 0) + 1
    if not len(below):
        return np.inf
    shortfall = np.cumsum(ordered - ordered.mean())[below - 1]
    return float(ordered[below[np.argmax(shortfall**2 / (below * (len(ordered) - below)))]])


@dataclass(frozen=True)
class Members:
    thresholds: np.ndarray  # (H,)
    inside: np.ndarray  # (H, rows) bool

    @classmethod
    def of(cls, codes: np.ndarray) -> "Members":
        thresholds = np.array([threshold(unit) for unit in np.ascontiguousarray(codes.T)])
        return cls(thresholds, (codes >= thresholds).T)


def contrasts(inside: np.ndarray, values: np.ndarray, kind: Kind) -> pd.DataFrame:
    """Each `symbol` whose frequency at column `place` tells a unit's members from the other rows.

    A matrix has the one symbol 1, counted over observed cells. Largest differences come first.
    """
    weights = inside.astype(np.float32)

    def count(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        within = weights @ cells.astype(np.float32)
        return within, cells.sum(0) - within

    seen_inside, seen_outside = count(values != MISSING)
    tables = []
    for code, symbol in enumerate(_SYMBOLS) if kind == "protein" else [(1, "1")]:
        within, without = count(values == code)
        with np.errstate(invalid="ignore"):
            members, others = within / seen_inside, without / seen_outside
        unit, place = drawn = np.nonzero(np.abs(members - others) >= LEAST_DRAWN)
        found = {"in_members": members[drawn], "in_others": others[drawn]}
        tables.append(pd.DataFrame({"unit": unit, "place": place, "symbol": symbol, **found}))
    table = pd.concat(tables, ignore_index=True)
    table["difference"] = table.in_members - table.in_others
    table = table.iloc[np.lexsort((-table.difference.abs(), table.unit))]
    return table if kind == "protein" else table.groupby("unit").head(_MOST_MATRIX_COLUMNS)


def consensus_sequence(values: np.ndarray) -> list[str]:
    return [_SYMBOLS[np.bincount(column).argmax()] for column in values.T]
