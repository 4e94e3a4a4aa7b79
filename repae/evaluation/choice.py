"""Picking γ* from a grid's measures on the validation rows. No label is involved."""

from typing import Any

import pandas as pd

from repae.errors import UserError
from repae.evaluation.knee import find_knee

# Each rule's measure, and how far above its least a model still counts as level with the best.
_LEVEL = {
    "knee": ("error", 0.05),
    "error": ("error", 0.01),
    "description_length": ("description_length", 0.08),
}


def choose_gamma(grid: pd.DataFrame, rule: str, source: str) -> dict[str, Any]:
    """What knee.json holds: `gamma`, its `rule`, whether it was `found` in the grid, the fit.

    Short of a knee, γ* is the largest γ that is level with the best.
    """
    sound = grid[~grid.diverged].sort_values("gamma")
    if sound.empty:
        raise UserError(f"{source}: every model of the grid diverged; lower `learning_rate`")
    measure, within = _LEVEL[rule]
    gammas, measured = sound.gamma.to_numpy(float), sound[measure].to_numpy(float)
    gamma = float(gammas[measured <= (1 + within) * measured.min()].max())
    fit, note = None, ""
    if rule == "knee":
        if knee := find_knee(gammas, measured, sound.blind_error.iloc[0]):
            gamma, fit = float(f"{knee.gamma:.3g}"), vars(knee)
        else:
            note = "the grid holds no knee, so this is its largest γ within 5% of the least error"
    elif rule == "description_length" and gamma in (gammas[0], gammas[-1]):
        note = "this γ is at the edge of the grid; a wider grid may hold a better one"
    return {"gamma": gamma, "rule": rule, "found": not note, "note": note, "fit": fit}
