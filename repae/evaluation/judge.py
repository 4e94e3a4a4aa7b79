"""Every score of one representation, so that autoencoders and baselines are judged alike."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from repae.data.constants import SAMPLE_ROWS
from repae.data.labels import Labels
from repae.data.split import Split
from repae.evaluation import units
from repae.evaluation.clustering import clustering_accuracy
from repae.evaluation.q import RESAMPLES, Encoder, Match, QScore, match_units, q_score

_LABEL_SCORES = ("q", "q_low", "q_high", "centroid_accuracy", "balanced_accuracy", "majority_rate")


@dataclass(frozen=True)
class Verdict:
    scores: dict[str, Any]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # units, labels, clustering


class Judge:
    """`truth` is the labels or, for synthetic data, the planted coefficients (rows, D)."""

    def __init__(
        self, values: np.ndarray, split: Split, truth: Labels | np.ndarray, seed: int
    ) -> None:
        self.values, self.split, self.truth, self.seed = values, split, truth, seed
        self.measure = "q" if isinstance(truth, Labels) else "retrieved"
        train = np.random.default_rng(seed).permutation(split.rows("train"))
        self.sample = values[train[:SAMPLE_ROWS]]

    def unscored(self, why: str) -> Verdict:
        names = _LABEL_SCORES if isinstance(self.truth, Labels) else ("retrieved",)
        return Verdict(dict.fromkeys((*names, "active_units"), np.nan) | {"note": why})

    def permuted(self) -> "Judge":
        """The same judge with the truth dealt out to the rows at random."""
        order = np.random.default_rng(self.seed).permutation(len(self.values))
        truth = self.truth
        truth = truth.of_rows(order) if isinstance(truth, Labels) else truth[order]
        return Judge(self.values, self.split, truth, self.seed)

    def __call__(self, encode: Encoder) -> Verdict:
        if not isinstance(self.truth, Labels):
            test = self.split.rows("test")
            share = units.retrieved(encode(self.values[test]), self.truth[test])
            verdict = Verdict({"retrieved": share, "note": ""})
        elif self.truth.labels:
            verdict = self._against(self.truth, encode)
        else:
            verdict = self.unscored(self.truth.absent)
        activity = units.activity(encode(self.sample))
        counts = {"active_units": activity.active.sum(), "units": len(activity)}
        scores = verdict.scores | counts | {"firing_units": activity.firing.sum()}
        return Verdict(scores, verdict.tables | {"units": activity})

    def _held_out(
        self, part: str, labels: Labels, encode: Encoder, match: Match
    ) -> tuple[QScore, pd.DataFrame]:
        rows = self.split.rows(part)
        codes, own = encode(self.values[rows]), labels.of_rows(rows)
        resamples = RESAMPLES if part == "test" else 0
        q = q_score(codes, own, match.unit, self.split.group[rows], self.seed, resamples)
        return q, clustering_accuracy(codes, own, match)

    def _against(self, labels: Labels, encode: Encoder) -> Verdict:
        match = match_units(encode, self.values, labels, self.split.rows("train"))
        validation, validation_tasks = self._held_out("validation", labels, encode, match)
        test, tasks = self._held_out("test", labels, encode, match)
        left_out = int(np.isnan(test.correlation).sum())
        notes = {
            "no label has both a positive and a negative test row": np.isnan(test.q),
            "no clustering accuracy: no label of depth 2 has two sub-labels to test": tasks.empty,
        }
        scores = {
            "q": test.q,
            "q_low": test.low,
            "q_high": test.high,
            "centroid_accuracy": tasks.accuracy.mean(),
            "balanced_accuracy": tasks.balanced_accuracy.mean(),
            "majority_rate": tasks.majority_rate.mean(),
            "validation_q": validation.q,
            "validation_accuracy": validation_tasks.accuracy.mean(),
            "labels_scored": len(labels.labels) - left_out,
            "labels_left_out": left_out,
            "note": "; ".join(note for note, holds in notes.items() if holds),
        }
        by_label = pd.DataFrame(map(vars, labels.labels)).drop(columns="task")
        by_label = by_label.assign(
            unit=match.unit,
            train_rows=match.positives.astype(int),
            train_correlation=match.correlation,
            test_rows=test.positives,
            test_correlation=test.correlation,
        )
        return Verdict(scores, {"labels": by_label, "clustering": tasks})
