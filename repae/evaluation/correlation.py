"""Pearson correlations in which a constant scores 0."""

import numpy as np

_ROUNDING = 1e-10  # a variance this small against the mean square is rounding error


def from_sums(
    count: np.ndarray, yes: np.ndarray, total: np.ndarray, squares: np.ndarray, on_yes: np.ndarray
) -> np.ndarray:
    """The correlation of h with a 0/1 label y, from n, Σy, Σh, Σh² and Σhy."""
    spread = count * squares - total**2
    both = spread * yes * (count - yes)
    varies = (spread > _ROUNDING * count * squares) & (both > 0)
    return np.where(varies, (count * on_yes - total * yes) / np.sqrt(np.where(varies, both, 1)), 0)


def between_columns(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each column of `left` against each column of `right`."""

    def standard(columns: np.ndarray) -> np.ndarray:
        centred = columns.astype(np.float32) - columns[0]  # a constant becomes exactly 0
        centred -= centred.mean(0)
        length = np.linalg.norm(centred, axis=0)
        return centred / np.where(length > 0, length, 1)

    return standard(left).T @ standard(right)
