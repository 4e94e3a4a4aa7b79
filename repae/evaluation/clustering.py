"""Clustering accuracy: does the nearest centroid name a row's sub-label?"""

import numpy as np
import pandas as pd

from repae.data.labels import YES, Label
from repae.evaluation.q import Match

COLUMNS = ["task", "sub_labels", "test_rows", "accuracy", "balanced_accuracy", "majority_rate"]


def clustering_accuracy(
    codes: np.ndarray, states: np.ndarray, labels: list[Label], match: Match
) -> pd.DataFrame:
    """One row for each task that has two sub-labels or more, and a held-out row in one of them."""
    tasks: dict[tuple[str, str], list[int]] = {}
    for index, label in enumerate(labels):
        if label.task:
            tasks.setdefault((label.source, label.task), []).append(index)
    results = []
    for (_, task), members in tasks.items():
        belongs = states[:, members] == YES
        inside = belongs.any(1)
        if len(members) < 2 or not inside.any():
            continue
        truth, centroids = belongs[inside].argmax(1), match.centroids[members]
        nearest = ((centroids**2).sum(1) - 2 * codes[inside] @ centroids.T).argmin(1)
        right = pd.Series(nearest == truth)
        majority = (truth == match.positives[members].argmax()).mean()
        balanced = right.groupby(truth).mean().mean()
        results.append([task, len(members), len(truth), right.mean(), balanced, majority])
    return pd.DataFrame(results, columns=COLUMNS)
