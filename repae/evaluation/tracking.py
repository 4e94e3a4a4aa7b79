"""Which labels each unit tracks: chosen on training rows, and measured on test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from repae.data.labels import YES, Labels
from repae.evaluation import correlation
from repae.evaluation.card_rules import LEAST_LISTED
from repae.evaluation.q import label_sums

_LISTED = 3  # labels for each unit, besides those whose best unit it is
_MAPPED_LABELS = 50
_NAMES = ["source", "key", "name", "depth"]


@dataclass(frozen=True)
class Correlations:
    matrix: np.ndarray  # (labels, H); NaN for a label with no positive or no negative row
    positives: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, labels: Labels, rows: np.ndarray) -> "Correlations":
        """`codes` are those of `rows`. A row counts for a label only where it is known."""
        sums = label_sums(np.asarray, codes, labels.of_rows(rows), np.arange(len(rows)))
        count, own = sums[:2]
        matrix = np.where((own > 0) & (own < count), correlation.from_sums(*sums), np.nan)
        return cls(matrix, own[:, 0].astype(int))


def tracked(best: pd.DataFrame, train: Correlations, test: Correlations) -> pd.DataFrame:
    """A row for each unit and label that go together; `best` is a model's label_scores.tsv."""
    strength = np.nan_to_num(train.matrix)
    leading = np.argsort(-strength, axis=0, kind="stable")[:_LISTED]
    rank, unit = np.nonzero(np.take_along_axis(strength, leading, 0) >= LEAST_LISTED)
    label = leading[rank, unit]
    others = best.iloc[label][_NAMES].assign(
        unit=unit,
        train_rows=train.positives[label],
        train_correlation=train.matrix[label, unit],
        test_rows=test.positives[label],
        test_correlation=test.matrix[label, unit],
    )
    own = best.loc[best.train_correlation > 0, others.columns]
    table = pd.concat([own.assign(best_unit=True), others.assign(best_unit=False)])
    table = table.drop_duplicates(["source", "key", "unit"])
    order = ["unit", "train_correlation", "depth"]
    return table.sort_values(order, ascending=False).sort_values("unit", kind="stable")


def label_by_unit(best: pd.DataFrame, test: Correlations) -> pd.DataFrame:
    """The largest labels, in the order of the tree, against the best unit of each."""
    testable = best[~np.isnan(test.matrix[:, 0])]
    shown = testable.nlargest(_MAPPED_LABELS, "train_rows").sort_index()
    units = shown.unit.unique()
    cells = test.matrix[np.ix_(shown.index, units)]
    columns = [f"unit_{unit}" for unit in units]
    return shown[[*_NAMES, "unit"]].join(pd.DataFrame(cells, shown.index, columns))


def nothing_tracked() -> tuple[pd.DataFrame, pd.DataFrame]:
    """What `tracked` and `label_by_unit` amount to without labels."""
    named = pd.DataFrame(columns=_NAMES).assign(unit=0)
    measures = {"train_rows": 0, "train_correlation": 0.0, "test_rows": 0, "test_correlation": 0.0}
    return named.assign(**measures, best_unit=False), named


def finest_labels(labels: Labels, rows: np.ndarray) -> np.ndarray:
    """The name of each row's deepest label, or nothing."""
    classes, index = np.unique(labels.row_class[rows], return_inverse=True)
    names = np.array(["", *(label.name for label in labels.labels)], object)
    depths = (labels.states[classes] == YES) * np.array(
        [label.depth for label in labels.labels], np.uint8
    )
    return names[np.pad(depths, ((0, 0), (1, 0))).argmax(1)][index]
