"""Describe the informative units of one recipe's model, and map the rows in its code."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

from repae.autoencoder.model import load_models
from repae.data.labels import Labels
from repae.data.rows import Rows
from repae.data.split import Split
from repae.evaluation.cards import Cards, make_cards
from repae.files import read_tsv, write_tsv
from repae.report.card_figures import code_space, labels_by_units
from repae.report.results import Results


def main(
    rows: Annotated[Path, Option()],
    names: Annotated[Path, Option()],
    split: Annotated[Path, Option()],
    labels: Annotated[Path, Option()],
    folder: Annotated[Path, Option(help="The recipe's, with its models and scores.")],
    seed: Annotated[int, Option()],
    numbering: Annotated[str, Option(help="The reference's, if there is one.")] = "",
) -> None:
    results, recipe = Results(folder.parent), folder.name
    name = results.main_model(recipe)
    model, data = load_models(folder / f"{name}.safetensors")[0], Rows.load(rows)
    # A diverged model's code is NaN; as a silent one it gets no card.
    encode = (lambda values: np.zeros((len(values), 1))) if model.diverged else model.encode
    best = results.of_main_model(recipe, "label_scores")
    cards = make_cards(encode, data, Split.load(split), Labels.load(labels), best, seed)

    ids = read_tsv(names, text=("id",))["id"].to_numpy()
    scored = results.of_main_model(recipe, "units").reindex(columns=["recurrence"])
    columns = _numbered(cards.columns, numbering)
    in_letters = columns.filter(["column", "reference_residue", "reference_position"])
    tables = {
        "units": _with_leading_label(cards).assign(model=name).join(scored, on="unit"),
        "columns": columns,
        "letters": cards.letters.join(in_letters, on="place").drop(columns="place"),
        "labels": cards.labels,
        "top_rows": _with_ids(cards.top_rows, ids),
    }
    for kind, table in tables.items():
        first = table.filter(["unit", "column"]).columns
        write_tsv(folder / "cards" / f"{kind}.tsv", table[[*first, *table.columns.drop(first)]])

    title = f"{results.name}, {recipe} {name.upper()}"
    code_space(_with_ids(cards.map, ids), title).save(folder / "figures/map.svg")
    labels_by_units(cards.heat_map, title).save(folder / "figures/heat_map.svg")


def _with_ids(table: pd.DataFrame, ids: np.ndarray) -> pd.DataFrame:
    return table.assign(row=ids[table.row]).rename(columns={"row": "id"})


def _with_leading_label(cards: Cards) -> pd.DataFrame:
    leading = cards.labels.drop_duplicates("unit").set_index("unit")
    quoted = leading[["name", "test_correlation", "test_rows"]].astype({"test_rows": "Int64"})
    return cards.units.join(quoted.rename(columns={"name": "label"}), on="unit")


def _numbered(columns: pd.DataFrame, numbering: str) -> pd.DataFrame:
    if not numbering:
        return columns
    reference = read_tsv(Path(numbering), text=("id", "column", "residue")).set_index("column")
    return columns.join(
        reference.astype({"position": "Int64"}).add_prefix("reference_"), on="column"
    )
