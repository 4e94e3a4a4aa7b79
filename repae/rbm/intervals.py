"""From a coupling's score to its interval, p-value and q-value.

A normal approximation fails in just the cases that matter, rare traits and empty cells. So each
score is read as a binomial count with the same variance and skewness, whose log odds move with the
coupling. For a 2 × 2 table with one small cell, that count is the cell.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import erfc, expit, logit, rel_entr

_Z = 1.959964  # 95% intervals
_UNBOUNDED = 20.0  # an end this far from the fitted value is no bound at all
_LOCAL_RATIO = 5


@dataclass(frozen=True)
class Evidence:
    """What the rows say about each coupling, with all the others allowed for."""

    fitted: np.ndarray  # the coupling in the working model
    step: np.ndarray  # the efficient score over its information
    information: np.ndarray
    skew: np.ndarray  # the score's third cumulant over its variance


@dataclass(frozen=True)
class Verdict:
    estimate: np.ndarray  # free of shrinkage and selection
    low: np.ndarray
    high: np.ndarray
    statistic: np.ndarray  # χ² on one degree of freedom, were the coupling 0
    p_value: np.ndarray
    q_value: np.ndarray

    def signed(self, sign: np.ndarray) -> "Verdict":
        """The verdict on `sign` × the coupling."""
        low, high = np.sort([sign * self.low, sign * self.high], axis=0)
        return replace(self, estimate=sign * self.estimate, low=low, high=high)


def judge(evidence: Evidence) -> Verdict:
    information = np.maximum(evidence.information, 1e-9)
    chance = (1 - np.clip(evidence.skew, -0.999, 0.999)) / 2
    trials = information / (chance * (1 - chance))
    count = np.clip(trials * chance + information * evidence.step, 0, trials)
    origin = evidence.fitted - logit(chance)  # the coupling at which the count's log odds are 0

    low = origin + _least_log_odds(count, trials)
    high = origin - _least_log_odds(trials - count, trials)
    low[low < evidence.fitted - _UNBOUNDED] = -np.inf
    high[high > evidence.fitted + _UNBOUNDED] = np.inf

    # Pearson's statistic overstates the long tail, the likelihood ratio the short one.
    expected, rest = trials * expit(-origin), trials * expit(origin)
    excess = np.sign(count - expected) * np.maximum(np.abs(count - expected) - 0.5, 0)
    pearson = excess**2 * (1 / expected + 1 / rest)
    deviance = rel_entr(expected + excess, expected) + rel_entr(np.maximum(rest - excess, 0), rest)
    statistic = np.clip(2 * deviance, 0, pearson)
    p_value = erfc(np.sqrt(statistic / 2))
    estimate = origin + np.log((count + 0.5) / (trials - count + 0.5))
    return Verdict(estimate, low, high, statistic, p_value, q_values(p_value))


def _least_log_odds(count: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The lower end of Wilson's interval, with a continuity correction."""
    x = np.maximum(count - 0.5, 0)
    # The textbook form, rationalised so that it is exactly 0 at x = 0.
    larger = x + _Z**2 / 2 + _Z * np.sqrt(x * (1 - x / trials) + _Z**2 / 4)
    return logit(x**2 / (trials * larger))


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's q-values, made stricter in two ways.

    Ranks start at ½, so that where nothing interacts pairs and triples share one error rate.
    And q is at least a fifth of the local false-discovery rate (the slope of the sorted p-values,
    made monotone), so that many strong discoveries do not carry a few plainly false ones in.
    """
    tests = len(p_values)
    if not tests:
        return p_values
    order = np.argsort(p_values)
    ranked = p_values[order]
    tail = np.minimum.accumulate((ranked * tests / (np.arange(tests) + 0.5))[::-1])[::-1]
    local = isotonic_regression(tests * np.diff(ranked, prepend=0)).x
    q = np.empty(tests)
    q[order] = np.minimum(np.maximum(tail, local / _LOCAL_RATIO), 1)
    return q
