"""Clustering accuracy: does the nearest centroid name a row's sub-label?"""

import numpy as np
import pandas as pd

from repae.data.labels import YES, Labels
from repae.evaluation.q import Match

COLUMNS = ["task", "sub_labels", "test_rows", "accuracy", "balanced_accuracy", "majority_rate"]
_ROWS_AT_ONCE = 2048


def clustering_accuracy(codes: np.ndarray, labels: Labels, match: Match) -> pd.DataFrame:
    """One row for each task that has two sub-labels or more, and a held-out row in one of them."""
    tasks: dict[tuple[str, str], list[int]] = {}
    for index, label in enumerate(labels.labels):
        if label.task:
            tasks.setdefault((label.source, label.task), []).append(index)
    results = []
    for (_, task), members in tasks.items():
        belongs = labels.states[:, members] == YES
        inside = np.flatnonzero(belongs.any(1)[labels.row_class])
        if len(members) < 2 or not inside.size:
            continue
        truth, centroids = belongs.argmax(1)[labels.row_class[inside]], match.centroids[members]
        lengths = (centroids**2).sum(1)
        batches = np.array_split(inside, 1 + len(inside) // _ROWS_AT_ONCE)
        nearest = [(lengths - 2 * codes[rows] @ centroids.T).argmin(1) for rows in batches]
        right = pd.Series(np.concatenate(nearest) == truth)
        majority = (truth == match.positives[members].argmax()).mean()
        balanced = right.groupby(truth).mean().mean()
        results.append([task, len(members), len(truth), right.mean(), balanced, majority])
    return pd.DataFrame(results, columns=COLUMNS)
