"""Picking γ* from a grid's measures on the validation rows. No label is involved."""

from typing import Any

import pandas as pd

from repae.errors import UserError
from repae.evaluation.knee import find_knee, largest_level_gamma

_LEVEL = 0.01  # the `level` rule takes the sparsest model whose error is this close to the least


def choose_gamma(grid: pd.DataFrame, rule: str, source: str) -> dict[str, Any]:
    """What knee.json holds: `gamma`, its `rule`, whether it was `found` in the grid, the fit."""
    sound = grid[~grid.diverged].sort_values("gamma")
    if sound.empty:
        raise UserError(f"{source}: every model of the grid diverged; lower `learning_rate`")
    gammas, errors = sound.gamma.to_numpy(float), sound.error.to_numpy(float)
    fit = None
    if rule == "knee":
        knee = find_knee(gammas, errors, sound.blind_error.iloc[0])
        found, fit = knee is not None, knee and vars(knee)
        gamma = float(f"{knee.gamma:.3g}") if knee else largest_level_gamma(gammas, errors)
        note = "the grid holds no knee, so this is its largest γ within 5% of the least error"
    elif rule == "level":
        found, gamma, note = True, largest_level_gamma(gammas, errors, _LEVEL), ""
    else:
        best = int(sound[rule].to_numpy(float).argmin())
        found, gamma = 0 < best < len(gammas) - 1, float(gammas[best])
        note = "the best γ is at the edge of the grid; a wider grid may hold a better one"
    return {"gamma": gamma, "rule": rule, "found": found, "note": "" if found else note, "fit": fit}
