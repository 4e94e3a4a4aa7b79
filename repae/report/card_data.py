"""A recipe's cards as the compact JSON from which cards.js draws them."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd

from repae.report.blocks import CardDeck
from repae.report.results import read_result

_LISTED_LABELS = 5


def deck_data(deck: CardDeck, most_bytes: int) -> dict[str, Any]:
    """As many cards, from the first, as fit in `most_bytes`."""
    units, columns, letters, labels, top_rows = (
        read_result(deck.folder / f"{name}.tsv")
        for name in ("units", "columns", "letters", "labels", "top_rows")
    )
    if not deck.protein:  # a matrix may have far more columns than its cards name
        columns = columns[columns.column.isin(letters.column)]
    letters = letters.assign(
        place=pd.Index(columns.column).get_indexer(letters.column),
        members=(100 * letters.in_members).round().astype(int),
        others=(100 * letters.in_others).round().astype(int),
    )
    lists = {
        "letters": _by_unit(letters, ["place", "symbol", "members", "others"]),
        "labels": _by_unit(
            labels.groupby("unit").head(_LISTED_LABELS), ["name", "test_correlation", "test_rows"]
        ),
        "top": _by_unit(top_rows, ["id", "label"]),
    }
    data = {"anchor": deck.anchor, "protein": deck.protein, "total": len(units)}
    data["labelled"] = len(labels) > 0
    data["columns"] = _plain(columns).to_dict("list")
    cards, room = [], most_bytes - len(compact(data))
    facts = units[["unit", "members", "share", "recurrence", "same_as"]]
    for card in _plain(facts, 4).to_dict("records"):
        card |= {key: by_unit[card["unit"]] for key, by_unit in lists.items()}
        if (room := room - len(compact(card))) < 0:
            break
        cards.append(card)
    return data | {"cards": cards} if cards else data | {"cards": [], "columns": {}}


def compact(data: Any, **_: Any) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False)


def _plain(table: pd.DataFrame, decimals: int = 2) -> pd.DataFrame:
    return table.round(decimals).astype(object).where(table.notna(), None)


def _by_unit(table: pd.DataFrame, columns: list[str]) -> dict[int, list[list]]:
    grouped = defaultdict(list)
    for unit, row in zip(table.unit, _plain(table[columns]).to_numpy().tolist(), strict=True):
        grouped[unit].append(row)
    return grouped
