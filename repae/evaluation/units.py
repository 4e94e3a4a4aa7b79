"""Measures of a code's units: activity, retrieval of planted features, and stability."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from repae.evaluation.correlation import between_columns

ACTIVE_SHARE = 0.001
RETRIEVED_CORRELATION = 0.9


def activity(codes: np.ndarray) -> pd.DataFrame:
    """Each unit's mean, the share of rows it fires on, and whether that makes it active."""
    firing = (codes > 0).mean(0)
    columns = {"mean": codes.mean(0), "firing": firing, "active": firing > ACTIVE_SHARE}
    return pd.DataFrame({"unit": np.arange(codes.shape[1]), **columns})


def _matched(correlations: np.ndarray) -> np.ndarray:
    """Each row's correlation with its partner in the best one-to-one matching; 0 if it has none."""
    rows, columns = linear_sum_assignment(correlations, maximize=True)
    matched = np.zeros(len(correlations))
    matched[rows] = correlations[rows, columns]
    return matched


def retrieved(codes: np.ndarray, coefficients: np.ndarray) -> float:
    """The share of the D planted features that have a unit of their own."""
    return float((_matched(between_columns(coefficients, codes)) >= RETRIEVED_CORRELATION).mean())


def recurrence(codes: np.ndarray, other_seed: np.ndarray) -> np.ndarray:
    """Each unit's correlation with its one-to-one partner in a model of another seed."""
    return _matched(between_columns(codes, other_seed))
