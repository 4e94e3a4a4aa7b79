"""Q (the paper's eq. 5): how well single units track labels.

`codes` is (rows, H). A row counts for a label only where it is known. A large family has thousands
of labels and most rows are NO for most of them, so sums are taken over all rows once, and then
corrected by the few that are YES or UNKNOWN. No array has a cell for each row and label.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from repae.data.labels import NO, UNKNOWN, YES, Labels
from repae.evaluation import correlation

Encoder = Callable[[np.ndarray], np.ndarray]

_ROWS_AT_ONCE, _LABELS_AT_ONCE = 4096, 128
RESAMPLES = 1000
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
    positives: np.ndarray


def _adder(index: np.ndarray, size: int) -> sparse.csr_array:
    """A matrix whose product sums the rows that share an index."""
    cells = np.ones(len(index)), (index, np.arange(len(index)))
    return sparse.csr_array(cells, shape=(size, len(index)))


def label_sums(
    encode: Encoder, values: np.ndarray, labels: Labels, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """n and Σy (labels, 1), and Σh, Σh² and Σhy (labels, H), without holding all the codes."""
    rows = rows[labels.known[rows]]
    rows = rows[np.argsort(labels.row_class[rows], kind="stable")]  # few classes in each batch
    units = encode(values[:1]).shape[1]
    whole = np.zeros(1 + 2 * units)
    unknown, yes = (np.zeros((len(labels.labels), size)) for size in (len(whole), 1 + units))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        batch = rows[start : start + _ROWS_AT_ONCE]
        classes, index, sizes = np.unique(
            labels.row_class[batch], return_inverse=True, return_counts=True
        )
        codes, adder = encode(values[batch]).astype(np.float64), _adder(index, len(classes))
        by_class = np.hstack([sizes[:, None], adder @ codes, adder @ codes**2])
        whole += by_class.sum(0)
        for state, sums in ((UNKNOWN, unknown), (YES, yes)):
            marked = labels.states[classes] == state
            touched = marked.any(0)
            sums[touched] += sparse.csr_array(marked[:, touched].T) @ by_class[:, : sums.shape[1]]
    count, total, squares = np.split(np.subtract(whole, unknown, out=unknown), [1, 1 + units], 1)
    return count, yes[:, :1], total, squares, yes[:, 1:]


def match_units(encode: Encoder, values: np.ndarray, labels: Labels, rows: np.ndarray) -> Match:
    """Pick each label's unit on `rows`."""
    sums = label_sums(encode, values, labels, rows)
    matrix, positives = correlation.from_sums(*sums), sums[1]
    return Match(matrix.argmax(1), matrix.max(1), positives[:, 0], sums[4] / positives.clip(min=1))


def q_score(
    codes: np.ndarray,
    labels: Labels,
    unit: np.ndarray,
    groups: np.ndarray,
    seed: int,
    resamples: int = RESAMPLES,
) -> QScore:
    """Q on held-out rows, with a 95% interval from resampling whole `groups` of rows."""
    generator = np.random.default_rng(seed)
    distinct, group = np.unique(groups, return_inverse=True)
    blocks = min(len(distinct), _MOST_BLOCKS)
    block = generator.permutation(len(distinct))[group] % blocks
    drawn = generator.multinomial(blocks, np.full(blocks, 1 / blocks), resamples)
    weights = np.vstack([np.ones(blocks), drawn])  # the first row is the data as it is

    by_label, positives = [], []
    for sums in _block_sums(codes, labels, unit, block):
        count, yes, *rest = weights @ sums
        scored = (yes > 0) & (yes < count)
        by_label.append(np.where(scored, correlation.from_sums(count, yes, *rest), np.nan))
        positives.append(yes[0].astype(int))
    correlations = np.hstack(by_label)
    q, *resampled = np.nanmean(correlations[~np.isnan(correlations).all(1)], 1).tolist() or [np.nan]
    low, middle, high = np.quantile(resampled or [np.nan], [0.025, 0.5, 0.975])
    # Rare labels drop out of some resamples, which shifts their Q; only the spread is kept.
    interval = float(q + low - middle), float(np.minimum(q + high - middle, 1))
    return QScore(q, *interval, correlations[0].copy(), np.concatenate(positives))


def _block_sums(
    codes: np.ndarray, labels: Labels, unit: np.ndarray, block: np.ndarray
) -> Iterator[np.ndarray]:
    """n, Σy, Σh, Σh² and Σhy as (5, blocks, labels), for a few labels at a time."""
    blocks, known = block.max() + 1, labels.known
    sizes = np.bincount(block[known], minlength=blocks)[:, None]
    total, squares = np.zeros((2, blocks, codes.shape[1]))
    for rows in np.array_split(np.flatnonzero(known), 1 + len(codes) // _ROWS_AT_ONCE):
        some, adder = codes[rows].astype(np.float64), _adder(block[rows], blocks)
        total += adder @ some
        squares += adder @ some**2
    for start in range(0, len(unit), _LABELS_AT_ONCE):
        chunk = slice(start, start + _LABELS_AT_ONCE)
        own, by_class = unit[chunk], labels.states[:, chunk]
        rows = np.flatnonzero(known & (by_class != NO).any(1)[labels.row_class])
        states, adder = by_class[labels.row_class[rows]], _adder(block[rows], blocks)
        chosen = codes[np.ix_(rows, own)].astype(np.float64)
        unknown, yes = states == UNKNOWN, states == YES
        hidden = chosen * unknown
        yield np.stack(
            [
                sizes - adder @ unknown,
                adder @ yes,
                total[:, own] - adder @ hidden,
                squares[:, own] - adder @ hidden**2,
                adder @ (chosen * yes),
            ]
        )
