"""Plain statistics of a cohort, to set beside a machine's. None shows a participant's row."""

import numpy as np
import pandas as pd

from repae.data.constants import SMALLEST_GROUP
from repae.data.rows import MISSING
from repae.rbm.compute import blocks


def correlations(values: np.ndarray) -> np.ndarray:
    """Pearson's r of each pair of traits, over the rows that hold both; NaN where undefined."""
    rows, ones, both = np.zeros((3, values.shape[1], values.shape[1]))
    for part in blocks(len(values), 2**14):
        seen, one = np.array([values[part] != MISSING, values[part] == 1], np.float32)
        rows += seen.T @ seen
        ones += one.T @ seen
        both += one.T @ one
    spread = ones * (rows - ones)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (rows * both - ones * ones.T) / np.sqrt(spread * spread.T)


def most_telling_trait(values: np.ndarray) -> int:
    """The trait that accounts for most of the variance in the number of traits present."""
    present = (values == 1).sum(axis=1)

    def explained(column: np.ndarray) -> float:
        with_it, without = present[column == 1], present[column == 0]
        return (with_it.mean() - without.mean()) ** 2 / (1 / len(with_it) + 1 / len(without))

    return int(np.argmax([explained(column) for column in values.T]))


def first_moments(real: np.ndarray, generated: np.ndarray, trait: int, seed: int) -> pd.DataFrame:
    """Histograms of how many traits a row has, by the state of one trait.

    Generated rows take on the gaps of real ones, so that both count the same thing.
    """
    gaps = real[np.random.default_rng(seed).integers(len(real), size=len(generated))] == MISSING
    tables = []
    for source, values in (("real", real), ("generated", np.where(gaps, MISSING, generated))):
        present, states = (values == 1).sum(axis=1), values[:, trait]
        for state in (0, 1):
            counts = np.bincount(present[states == state], minlength=real.shape[1] + 1)
            if source == "real":
                counts[counts < SMALLEST_GROUP] = 0
            share = counts / max((states != MISSING).sum(), 1)
            columns = {"source": source, "state": state, "traits_present": range(len(share))}
            tables.append(pd.DataFrame(columns | {"share": share}))
    return pd.concat(tables, ignore_index=True)
