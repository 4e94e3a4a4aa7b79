"""The paper's synthetic composite data (eq. 4)."""

from pathlib import Path

import numpy as np
from scipy import sparse, special

from repae.storage import Format

FEWEST_FEATURES = 3

_FORMAT = Format("planted features", 1)


def draw_coefficients(
    rows: int, features: int, rate: float, generator: np.random.Generator
) -> sparse.csr_array:
    """α (rows, D): each feature present with probability p_d, given at least three in the row.

    Drawing each row's count first is the same as redrawing short rows, without the waste.
    """
    sizes = np.arange(FEWEST_FEATURES, features + 1)
    log_odds = sizes * special.logit(rate) - special.betaln(sizes + 1, features - sizes + 1)
    odds = np.exp(log_odds - log_odds.max())
    counts = generator.choice(sizes, rows, p=odds / odds.sum())
    chosen = np.concatenate([generator.choice(features, n, replace=False) for n in counts])
    starts = np.concatenate([[0], counts.cumsum()])
    return sparse.csr_array((np.ones(len(chosen), np.int32), chosen, starts), (rows, features))


def simulate_composite(
    rows: int, columns: int, features: int, feature_rate: float, bit_rate: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """x = min(1, Σ_d α_d v_d) as (rows, N), and α as (rows, D). The rates are p_d and p_v."""
    generator = np.random.default_rng(seed)
    dictionary = (generator.random((features, columns)) < bit_rate).astype(np.int32)
    coefficients = draw_coefficients(rows, features, feature_rate, generator)
    parts = [coefficients[start : start + 4096] for start in range(0, rows, 4096)]
    values = np.concatenate([part @ dictionary > 0 for part in parts]).view(np.uint8)
    return values, coefficients.astype(np.uint8).toarray()


def save_coefficients(path: Path, coefficients: np.ndarray) -> None:
    _FORMAT.save(path, {"coefficients": coefficients}, {})


def load_coefficients(path: Path) -> np.ndarray:
    return _FORMAT.load(path)[0]["coefficients"]
