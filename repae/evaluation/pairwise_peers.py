"""The field's usual tool for couplings: pairwise pseudolikelihood, plain and thresholded."""

import numpy as np
import pandas as pd

from repae.data.cohort import CohortRows, prevalence
from repae.data.interactions import Interactions
from repae.evaluation.coupling_recovery import true_couplings
from repae.rbm.compute import Compute
from repae.rbm.couplings import all_sets
from repae.rbm.fitting import AVERAGED, member_names
from repae.rbm.pseudolikelihood import WIDE, Regressions
from repae.rbm.sample import Sample


def pseudolikelihood(cohort: CohortRows, compute: Compute) -> pd.DataFrame:
    """Every pair of a table without gaps, under a prior that only keeps them finite."""
    sample = Sample(cohort.values, cohort.terms, compute)
    regressions = Regressions(sample, np.empty((0, 3), int))
    theta, _ = regressions.minimise(regressions.independent(), regressions.precision(WIDE))
    pairs = all_sets(sample.traits, 2)
    coupling = theta[regressions.pairs] * sample.signs[pairs].prod(axis=1)
    return pd.DataFrame(
        member_names(cohort.names, pairs) | {"coupling": coupling, "convention": AVERAGED}
    )


def best_threshold(estimates: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Zero the estimates below the threshold that the truth favours: the most a user could get."""
    order = np.argsort(np.abs(estimates))
    gain = np.cumsum(((estimates - true) ** 2 - true**2)[order])
    kept = estimates.copy()
    kept[order[: np.argmax(np.r_[0, gain])]] = 0
    return kept


def peers(cohort: CohortRows, truth: Interactions, compute: Compute) -> dict[str, pd.DataFrame]:
    plain = pseudolikelihood(cohort, compute)
    true = true_couplings(truth, plain, cohort.names, prevalence(cohort.values))
    sparse = plain.assign(coupling=best_threshold(plain["coupling"].to_numpy(), true))
    return {"pseudolikelihood": plain, "thresholded pseudolikelihood": sparse}
