"""How well fitted couplings, intervals and discoveries match a known truth."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from repae.data.interactions import Interactions
from repae.data.ising import lattice
from repae.rbm.fitting import AT_ZERO, Fit, member_places

_ZERO = 1e-9
# A triple gives its own pairs a faint averaged coupling, which would be too easy to cover.
_PLANTED = 0.1


def true_couplings(
    truth: Interactions, table: pd.DataFrame, names: list[str], mean: np.ndarray
) -> np.ndarray:
    """The truth for each row of a table, in that table's convention.

    `names` and `mean` are those of all the model's traits; the table may hold fewer.
    """
    sets = np.sort(member_places(table, names), axis=1)
    if sets.shape[1] == 2:
        at_zero = (table["convention"] == AT_ZERO).all()
        return (truth.pairs if at_zero else truth.averaged_pairs(mean))[tuple(sets.T)]
    if sets.shape[1] > 3:
        return np.zeros(len(sets))
    digits = len(names) ** np.arange(3)
    return (
        pd.Series(truth.strengths, truth.triples @ digits).reindex(sets @ digits).fillna(0).values
    )


def calibration(
    table: pd.DataFrame, true: np.ndarray, level: float = Fit.level
) -> dict[str, float]:
    """Counts, which add up over draws. An absent interval neither covers nor misses."""
    given, planted = table["low"].notna().to_numpy(), np.abs(true) >= _PLANTED
    covered = ((table["low"] - _ZERO <= true) & (true <= table["high"] + _ZERO)).to_numpy()
    discovered = (table["q_value"] < level).to_numpy()
    return {
        "sets": len(table),
        "intervals": given.sum(),
        "covered": covered.sum(),
        "planted": planted.sum(),
        "planted_intervals": (given & planted).sum(),
        "planted_covered": (covered & planted).sum(),
        "planted_discovered": (discovered & planted).sum(),
        "discoveries": discovered.sum(),
        "false_discoveries": (discovered & (np.abs(true) < _ZERO)).sum(),
        "error": _rms(table["coupling"].to_numpy() - true),
    }


def lattice_recovery(
    tables: Mapping[int, pd.DataFrame],
    names: list[str],
    mean: np.ndarray,
    temperature: float,
    three_body: float,
) -> dict[str, float]:
    """Bias and RMS error of the bonds as shares of 4/T; RMS error of all pairs in log odds."""
    size, pairs = round(len(names) ** 0.5), tables[2]
    truth = lattice(size, temperature, three_body)
    errors = pairs["coupling"].to_numpy() - true_couplings(truth, pairs, names, mean)
    bonds = lattice(size, temperature).pairs[tuple(member_places(pairs, names).T)] != 0
    relative = errors[bonds] / (4 / temperature)
    scores = {
        "bias": relative.mean(),
        "bond_error": _rms(relative),
        "all_pairs_error": _rms(errors),
    }
    if 3 in tables:
        true = true_couplings(truth, tables[3], names, mean)
        errors = tables[3]["coupling"].to_numpy() - true
        scores["all_triples_error"] = _rms(errors)
        if three_body:
            scores["triple_error"] = _rms(errors[true != 0] / true[true != 0])
    return scores


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2))) if len(errors) else np.nan
