import numpy as np
import pandas as pd
import pytest

from repae.errors import UserError
from repae.evaluation.choice import choose_gamma
from repae.evaluation.knee import find_knee, fit_joined_lines

GAMMAS = np.array([0.002, 0.005, 0.01, 0.02, 0.03, 0.045, 0.06])


def joined(gammas, joint, a1, a2, b):
    return b + np.where(gammas < joint, a1, a2) * (gammas - joint)


def grid(errors, gammas=GAMMAS, **columns):
    given = {"gamma": gammas, "error": errors, "diverged": False, "blind_error": 40.0}
    return pd.DataFrame(given | columns)


def test_finds_a_joint_between_grid_points():
    knee = find_knee(GAMMAS, joined(GAMMAS, 0.017, 30, 150, 7), 40)
    assert (knee.gamma, knee.a1, knee.a2, knee.b) == pytest.approx((0.017, 30, 150, 7))


@pytest.mark.parametrize("seed", range(10))
def test_fit_is_the_best_of_a_fine_scan(seed):
    errors = joined(GAMMAS, 0.02, 20, 150, 7) + np.random.default_rng(seed).normal(0, 0.5, 7)

    def misfit(joint):
        design = np.c_[np.ones(7), GAMMAS, np.abs(GAMMAS - joint)]
        return np.linalg.lstsq(design, errors)[1][0]

    scan = np.linspace(GAMMAS[1], GAMMAS[-2], 401)
    knee = fit_joined_lines(GAMMAS, errors)
    assert knee.gamma == pytest.approx(min(scan, key=misfit), abs=1e-4)
    fitted = joined(GAMMAS, knee.gamma, knee.a1, knee.a2, knee.b)
    assert ((fitted - errors) ** 2).sum() <= min(map(misfit, scan)) + 1e-12


@pytest.mark.parametrize("tail", [[14, 14.5, 15], [14, 14.5, 40], [14, 30, 40], [40, 40, 40]])
def test_flattening_and_dead_models_do_not_drag_the_fit(tail):
    gammas = np.r_[GAMMAS, 0.08, 0.12, 0.2]
    knee = find_knee(gammas, np.r_[joined(GAMMAS, 0.017, 30, 150, 7), tail], 40)
    assert (knee.gamma, knee.last_gamma) == pytest.approx((0.017, 0.06))


def test_noise_on_the_level_part_is_not_a_bend():
    errors = np.array([0.01, 0.01, 0.012, 0.03, 0.02, 6.0, 12.0])
    assert find_knee(GAMMAS, errors, 200).gamma == pytest.approx(0.03, abs=0.001)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        (7 + 30 * GAMMAS, 0.01),  # straight
        (joined(GAMMAS, 0.017, 100, 150, 7), 0.002),  # bends too little
        (7 + 20 * GAMMAS**0.5, 0.002),  # bends the wrong way
        (9 - 30 * GAMMAS, 0.06),  # falls
        (np.full(7, 7.0), 0.06),
    ],
)
def test_without_a_knee_takes_the_largest_level_gamma(errors, expected):
    choice = choose_gamma(grid(errors), "knee", "family")
    assert (choice["gamma"], choice["found"], choice["fit"]) == (expected, False, None)
    assert "no knee" in choice["note"]


def test_three_points_cannot_hold_a_knee():
    assert choose_gamma(grid([7, 7.1, 12], GAMMAS[:3]), "knee", "family")["gamma"] == 0.005


def test_diverged_models_are_left_out():
    errors = joined(GAMMAS, 0.017, 30, 150, 7)
    errors[0] = np.nan
    choice = choose_gamma(grid(errors, diverged=np.isnan(errors))[::-1], "knee", "family")
    assert (choice["gamma"], choice["found"]) == (0.017, True)
    with pytest.raises(UserError, match="family: every model of the grid diverged"):
        choose_gamma(grid(errors, diverged=True), "knee", "family")


@pytest.mark.parametrize(
    ("rule", "measured", "expected"),
    [
        ("description_length", [12, 10, 10.7, 11], (0.01, True)),
        ("description_length", [12, 11, 10, 9], (0.02, False)),
        ("description_length", [9, 10, 11, 12], (0.002, False)),
        ("error", [10, 10.05, 10.2, 11], (0.005, True)),
    ],
)
def test_tuned_rules_take_the_sparsest_model_near_the_best(rule, measured, expected):
    choice = choose_gamma(grid([1, 2, 3, 4], GAMMAS[:4], **{rule: measured}), rule, "family")
    assert (choice["gamma"], choice["found"]) == expected
