"""Choosing γ* at the knee of the reconstruction error (the paper's eq. 9)."""

from dataclasses import dataclass

import numpy as np

_FEWEST_POINTS = 4  # two on each side
_TOLERANCE = 0.05  # errors this close count as level
_DEAD = 0.95  # of the error made without looking at the row


@dataclass(frozen=True)
class Knee:
    """f(γ) = a1 (γ − γ*) + b below γ*, and a2 (γ − γ*) + b from there on."""

    gamma: float
    a1: float
    a2: float
    b: float
    last_gamma: float  # the fit used the grid up to here


def fit_joined_lines(gammas: np.ndarray, errors: np.ndarray) -> Knee:
    """The exact least-squares fit, with γ* from the second to the last but one of sorted `gammas`.

    The best joint is a grid point, or the crossing of lines fitted to each side on its own.
    """
    joints = list(gammas[1:-1])
    for cut in range(2, len(gammas) - 1):
        left_slope, left_level = np.polyfit(gammas[:cut], errors[:cut], 1)
        right_slope, right_level = np.polyfit(gammas[cut:], errors[cut:], 1)
        if left_slope != right_slope:
            crossing = (right_level - left_level) / (left_slope - right_slope)
            joints.append(np.clip(crossing, gammas[cut - 1], gammas[cut]))

    def fit(joint: float) -> tuple[float, Knee]:
        past = gammas - joint
        design = np.stack([past.clip(max=0), past.clip(min=0), np.ones_like(past)], 1)
        solution = np.linalg.lstsq(design, errors)[0]
        misfit = float(((design @ solution - errors) ** 2).sum())
        return misfit, Knee(*map(float, (joint, *solution, gammas[-1])))

    return min(map(fit, joints), key=lambda fitted: fitted[0])[1]


def find_knee(gammas: np.ndarray, errors: np.ndarray, blind_error: float) -> Knee | None:
    """The knee of the region round the first bend, if the sorted grid holds one.

    Further out the curve flattens, then jumps to `blind_error` when every unit dies. The region
    ends where the chord from the first point stops getting steeper.
    """
    alive = errors < _DEAD * blind_error
    gammas, errors = gammas[alive], errors[alive]
    if len(gammas) < _FEWEST_POINTS:
        return None
    chords = np.r_[-np.inf, (errors[1:] - errors[0]) / (gammas[1:] - gammas[0]), -np.inf]
    risen = errors - errors.min() > _TOLERANCE * max(errors.min(), np.ptp(errors))
    for last in range(_FEWEST_POINTS - 1, len(gammas)):
        if risen[last] and chords[last] > chords[last + 1]:
            knee = fit_joined_lines(gammas[: last + 1], errors[: last + 1])
            return knee if knee.a2 > 0 and knee.a2 >= 2 * knee.a1 else None
    return None
