import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import NearestCentroid

from repae.data.labels import Label, Labels
from repae.data.split import Split
from repae.evaluation import q, units
from repae.evaluation.judge import Judge
from repae.evaluation.q import q_score

# Classes: two sub-labels of A, three of B, a row resolved only to A, and an unmapped row.
STATES = np.array(
    [
        [1, 1, 0, 0, 0, 0, 0],
        [1, 0, 1, 0, 0, 0, 0],
        [0, 0, 0, 1, 1, 0, 0],
        [0, 0, 0, 1, 0, 1, 0],
        [0, 0, 0, 1, 0, 0, 1],
        [1, -1, -1, 0, 0, 0, 0],
        [-1] * 7,
    ],
    np.int8,
)
TASKS = ["", "A", "A", "", "B", "B", "B"]
LABELS = [Label("taxonomy", str(i), f"t{i}", 3 if t else 2, t) for i, t in enumerate(TASKS)]


def problem(seed, rows=600):
    generator = np.random.default_rng(seed)
    row_class = generator.choice(7, rows, p=[0.3, 0.1, 0.1, 0.2, 0.1, 0.1, 0.1])
    codes = generator.normal(size=(7, 12))[row_class] + 1.5 * generator.normal(size=(rows, 12))
    split = Split(generator.choice(3, rows, p=[0.6, 0.2, 0.2]), np.arange(rows))
    return codes.clip(min=0).astype(np.float32), split, Labels(LABELS, row_class, STATES)


def q_of(codes, states, *rest):
    return q_score(codes, Labels([], np.arange(len(states)), states), *rest)


def judge(codes, split, labels):
    return Judge(codes, split, labels, 0)(lambda rows: rows)


@pytest.mark.parametrize("seed", range(3))
def test_q_matches_numpy_label_by_label(seed, monkeypatch):
    monkeypatch.setattr(q, "_ROWS_AT_ONCE", 64)
    monkeypatch.setattr(q, "_LABELS_AT_ONCE", 3)
    codes, split, labels = problem(seed)
    expected = []
    for state in STATES[labels.row_class].T:
        train, test = ((split.part == part) & (state >= 0) for part in (0, 2))
        best = np.argmax([np.corrcoef(unit[train], state[train])[0, 1] for unit in codes.T])
        expected.append(np.corrcoef(codes[test, best], state[test])[0, 1])
    verdict = judge(codes, split, labels)
    np.testing.assert_allclose(verdict.tables["labels"].test_correlation, expected)
    assert verdict.scores["q"] == pytest.approx(np.mean(expected))
    assert verdict.scores["q_low"] < verdict.scores["q"] < verdict.scores["q_high"]


@pytest.mark.parametrize("seed", range(3))
def test_clustering_matches_scikit_learn(seed):
    codes, split, labels = problem(seed)
    expected = []
    for classes in ([0, 1], [2, 3, 4]):
        inside = np.isin(labels.row_class, classes)
        train, test = (inside & (split.part == part) for part in (0, 2))
        guess = NearestCentroid().fit(codes[train], labels.row_class[train]).predict(codes[test])
        truth, commonest = labels.row_class[test], np.bincount(labels.row_class[train]).argmax()
        rates = (guess == truth).mean(), balanced_accuracy_score(truth, guess)
        expected.append([*rates, (truth == commonest).mean()])
    scores = judge(codes, split, labels).scores
    found = [scores[key] for key in ("centroid_accuracy", "balanced_accuracy", "majority_rate")]
    assert found == pytest.approx(np.mean(expected, 0))


def test_a_constant_unit_scores_zero_and_a_one_sided_label_is_left_out():
    codes = np.array([[0.1, 1], [0.1, 1], [0.1, 0], [0.1, 0], [0.1, 9]], np.float32)
    states = np.array([[1, 1, 0, 1], [1, 1, 0, 1], [0, 0, 0, 1], [0, 0, 0, 1], [-1, -1, 0, -1]])
    score = q_of(codes, states, np.array([0, 1, 1, 1]), np.arange(5), 0)
    np.testing.assert_allclose(score.correlation, [0, 1, np.nan, np.nan])
    assert score.q == pytest.approx(0.5)


def correlated(generator, rows):
    states = generator.integers(0, 2, (rows, 1))
    return states + generator.normal(0, 0.5, (rows, 1)), states  # a correlation of √½


def test_interval_covers_the_true_correlation():
    generator, covered = np.random.default_rng(0), 0
    for seed in range(100):
        score = q_of(*correlated(generator, 100), np.array([0]), np.arange(100), seed)
        covered += score.low < 0.5**0.5 < score.high
    assert 88 <= covered <= 99


def test_copies_of_a_row_do_not_narrow_the_interval():
    codes, states = correlated(np.random.default_rng(0), 100)
    once = q_of(codes, states, np.array([0]), np.arange(100), 0)
    copies = np.arange(100).repeat(9)
    many = q_of(codes[copies], states[copies], np.array([0]), copies, 0)
    assert (many.low, many.high) == pytest.approx((once.low, once.high))


def test_memory_does_not_grow_with_rows_times_labels():
    generator, rows, count = np.random.default_rng(0), 150_000, 2000
    named = [Label("species", str(at), str(at), 1, "species") for at in range(count)]
    labels = Labels(named, generator.integers(count, size=rows), np.eye(count, dtype=np.int8))
    split = Split(np.arange(rows) % 3, np.arange(rows) % 100)
    codes = generator.random((rows, 2), np.float32)
    tracemalloc.start()
    try:
        scored = judge(codes, split, labels).scores["labels_scored"]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert scored == count and peak < 1.5 * count * rows // 3


def test_permuted_labels_score_near_zero():
    codes, split, labels = problem(0, 5000)
    real = Judge(codes, split, labels, 0)
    assert abs(real.permuted()(np.asarray).scores["q"]) < 0.04 < real(np.asarray).scores["q_low"]


def test_without_labels_the_note_says_why():
    codes, split, _ = problem(0)
    none = Labels([], np.zeros(len(codes), int), np.zeros((1, 0), np.int8), "no taxonomy")
    scores = judge(codes, split, none).scores
    assert np.isnan(scores["q"]) and scores["note"] == "no taxonomy"
    assert scores["active_units"] == 12


def test_one_unit_cannot_retrieve_two_features():
    planted = np.random.default_rng(0).integers(0, 2, (500, 4))
    planted[5:, 1] = planted[5:, 0]
    codes = np.c_[3 * planted[:, 0], planted[:, 2] + planted[:, 3], np.full(500, 0.1)]
    assert units.retrieved(codes, planted) == 0.25
    assert units.retrieved(planted[:, ::-1] * 2.0, planted) == 1


def test_a_unit_is_active_past_one_row_in_a_thousand():
    codes = np.zeros((2000, 3))
    codes[:2, 1], codes[:3, 2] = 5, 1
    assert units.activity(codes).active.tolist() == [False, False, True]
