"""Q (the paper's eq. 5): how well single units track labels.

`codes` is (rows, H). `states` is (rows, labels) of YES, NO or UNKNOWN; a row counts for a label
only where it is known.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from repae.data.labels import UNKNOWN, YES, Labels
from repae.evaluation import correlation

Encoder = Callable[[np.ndarray], np.ndarray]

_ROWS_AT_ONCE = 4096
_RESAMPLES = 1000
_MOST_BLOCKS = 2000  # the bootstrap pools groups at random into this many, to bound its cost


@dataclass(frozen=True)
class Match:
    """What the training rows say about each label."""

    unit: np.ndarray  # its most correlated unit, k*(l)
    correlation: np.ndarray
    positives: np.ndarray
    centroids: np.ndarray  # (labels, H)


@dataclass(frozen=True)
class QScore:
    q: float
    low: float
    high: float
    correlation: np.ndarray  # of each label; NaN if it has no positive or no negative here


def _adder(index: np.ndarray) -> sparse.csr_array:
    """A matrix whose product sums the rows that share an index."""
    return sparse.csr_array((np.ones(len(index)), (index, np.arange(len(index)))))


def match_units(encode: Encoder, values: np.ndarray, labels: Labels, rows: np.ndarray) -> Match:
    """Pick each label's unit on `rows`, without ever holding all their codes."""
    rows = rows[(labels.states != UNKNOWN).any(1)[labels.row_class[rows]]]
    rows = rows[np.argsort(labels.row_class[rows], kind="stable")]  # few classes in each batch
    sums: list = [0.0] * 5
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        batch = rows[start : start + _ROWS_AT_ONCE]
        classes, index, sizes = np.unique(
            labels.row_class[batch], return_inverse=True, return_counts=True
        )
        codes, adder = encode(values[batch]).astype(np.float64), _adder(index)
        known, yes = (labels.states[classes] != UNKNOWN).T, (labels.states[classes] == YES).T
        total, squares, count = adder @ codes, adder @ codes**2, sizes[:, None].astype(float)
        parts = (known @ count, yes @ count, known @ total, known @ squares, yes @ total)
        sums = [before + part for before, part in zip(sums, parts, strict=True)]
    matrix, positives = correlation.from_sums(*sums), sums[1]
    return Match(matrix.argmax(1), matrix.max(1), positives[:, 0], sums[4] / positives.clip(min=1))


def q_score(
    codes: np.ndarray, states: np.ndarray, unit: np.ndarray, groups: np.ndarray, seed: int
) -> QScore:
    """Q on held-out rows, with a 95% interval from resampling whole `groups` of rows."""
    generator = np.random.default_rng(seed)
    distinct, group = np.unique(groups, return_inverse=True)
    adder = _adder(generator.permutation(len(distinct))[group] % _MOST_BLOCKS)
    known, yes = states != UNKNOWN, states == YES
    chosen = codes[:, unit].astype(np.float64) * known
    sums = np.stack([adder @ part for part in (known, yes, chosen, chosen**2, chosen * yes)])

    def by_label(weights: np.ndarray) -> np.ndarray:
        count, positives, *rest = weights @ sums
        scored = (positives > 0) & (positives < count)
        return np.where(scored, correlation.from_sums(count, positives, *rest), np.nan)

    blocks = sums.shape[1]
    observed = by_label(np.ones(blocks))
    if np.isnan(observed).all():
        return QScore(np.nan, np.nan, np.nan, observed)
    resampled = by_label(generator.multinomial(blocks, np.full(blocks, 1 / blocks), _RESAMPLES))
    resampled = resampled[~np.isnan(resampled).all(1)]
    low, middle, high = np.quantile(np.nanmean(resampled, 1), [0.025, 0.5, 0.975])
    # Rare labels drop out of some resamples, which shifts their Q; only the spread is kept.
    q = float(np.nanmean(observed))
    return QScore(q, float(q + low - middle), float(min(q + high - middle, 1)), observed)
