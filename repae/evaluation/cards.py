"""The facts on a model's unit cards, as tables. Only the held-out correlations see test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from repae.data.labels import Labels
from repae.data.redundancy import identical_rows
from repae.data.rows import Rows
from repae.data.split import Split
from repae.evaluation import card_rules, code_map, tracking
from repae.evaluation.correlation import between_columns
from repae.evaluation.members import Members, consensus_sequence, contrasts
from repae.evaluation.q import Encoder

_MOST_CELLS = 100_000_000
_TOP_ROWS = 5


@dataclass(frozen=True)
class Cards:
    """`place` counts the data set's columns from 0, and `row` its rows."""

    units: pd.DataFrame  # the informative ones, in the order to read them
    columns: pd.DataFrame
    letters: pd.DataFrame
    labels: pd.DataFrame
    top_rows: pd.DataFrame
    map: pd.DataFrame
    heat_map: pd.DataFrame


def make_cards(
    encode: Encoder, data: Rows, split: Split, labels: Labels, best: pd.DataFrame, seed: int
) -> Cards:
    """`best` is the model's part of label_scores.tsv, which gives each label its unit."""
    random = np.random.default_rng(seed)
    most = min(card_rules.SAMPLE_ROWS, max(code_map.MOST_POINTS, _MOST_CELLS // len(data.columns)))
    train, test = (random.permutation(split.rows(part))[:most] for part in ("train", "test"))
    codes = encode(data.values[train])
    if len(best):
        held_out = tracking.Correlations.of(encode(data.values[test]), labels, test)
        tracked = tracking.tracked(best, tracking.Correlations.of(codes, labels, train), held_out)
        heat_map = tracking.label_by_unit(best, held_out)
    else:
        tracked, heat_map = tracking.nothing_tracked()

    # Copies of one sequence would otherwise fill a logo, and the list of top rows.
    distinct = np.sort(identical_rows(data.values[train])[0])
    rows, codes = train[distinct], codes[distinct]
    values, members = data.values[rows], Members.of(codes)
    letters = contrasts(members.inside, values, data.kind)
    units = _informative(members, letters, tracked)
    units["same_as"] = _repeated(codes, units.unit.to_numpy())
    columns = pd.DataFrame({"column": data.columns})
    if data.kind == "protein":
        columns["consensus"] = consensus_sequence(values)
    top_rows = _top_rows(codes, members, units.unit.to_numpy(), rows)
    mapped = slice(code_map.MOST_POINTS)
    return Cards(
        units,
        columns,
        letters[letters.unit.isin(units.unit)],
        tracked[tracked.unit.isin(units.unit)],
        top_rows.assign(label=tracking.finest_labels(labels, top_rows.row.to_numpy())),
        code_map.code_map(codes[mapped], labels, rows[mapped], seed),
        heat_map,
    )


def _informative(members: Members, letters: pd.DataFrame, tracked: pd.DataFrame) -> pd.DataFrame:
    """Units that pick out a distinctive group, or are a label's best; those with a label first."""
    sizes, rows = members.inside.sum(1), members.inside.shape[1]
    own = tracked[tracked.best_unit & (tracked.train_correlation >= card_rules.LEAST_LISTED)]
    units = pd.DataFrame({"unit": range(len(sizes)), "members": sizes, "share": sizes / rows})
    units = units.assign(
        threshold=members.thresholds,
        contrast=letters.difference.abs().groupby(letters.unit).max(),
        merit=(own.train_correlation**2 * np.log1p(own.train_rows)).groupby(own.unit).max(),
    )
    sizeable = np.minimum(sizes, rows - sizes) >= card_rules.FEWEST_MEMBERS
    distinctive = sizeable & (units.contrast >= card_rules.LEAST_CONTRAST)
    units = units[distinctive | (units.merit.notna() & (sizes > 0))]
    return units.sort_values(["merit", "members"], ascending=False).drop(columns="merit")


def _repeated(codes: np.ndarray, units: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """For each of `units`, the first one before it that says the same and is itself no repeat."""
    alike = between_columns(codes[:, units], codes[:, units]) >= card_rules.SAME
    first = np.full(len(units), -1)
    for at in range(len(units)):
        earlier = np.flatnonzero(alike[at, :at] & (first[:at] < 0))
        first[at] = earlier[0] if len(earlier) else -1
    return pd.arrays.IntegerArray(units[first], first < 0)


def _top_rows(
    codes: np.ndarray, members: Members, units: np.ndarray, rows: np.ndarray
) -> pd.DataFrame:
    count = min(_TOP_ROWS, len(rows))
    top = np.argpartition(-codes.T[units], count - 1, axis=1)[:, :count].ravel()
    unit = units.repeat(count)
    table = pd.DataFrame({"unit": unit, "row": rows[top], "activation": codes[top, unit]})
    table = table[members.inside[unit, top]]
    return table.sort_values(["unit", "activation"], ascending=[True, False])
