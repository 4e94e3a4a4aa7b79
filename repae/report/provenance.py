"""The tables under the page's methods: what was trained, on what, and with which software."""

from typing import Any

import pandas as pd

from repae.autoencoder.recipe import Recipe
from repae.files import read_json
from repae.report.blocks import Column, Table
from repae.report.results import Results

_MODEL_COLUMNS = [
    Column("data", "Data set"),
    Column("name", "Recipe"),
    Column("units", "Units", ",.0f"),
    Column("replicas", "Replicas", "d"),
    Column("length", "Training"),
    Column("batch", "Batch", "d"),
    Column("learning_rate", "Rate", "g"),
    Column("grid", "Grid of γ"),
    Column("gamma", "γ*", "g"),
    Column("repeats", "Seeds", "d"),
    Column("device", "Device"),
]


def autoencoder_table(trained: list[tuple[Results, Recipe]]) -> Table:
    rows = []
    for results, recipe in trained:
        scores = results.table(recipe.name, "scores").reindex(columns=["units", "gamma"])
        devices = read_json(results.folder / recipe.name / "training.json")["devices"]
        length = f"{recipe.epochs:,} epochs" if recipe.epochs else f"{recipe.steps:,} steps"
        row = {"data": results.name, "length": length, "device": ", ".join(devices)}
        row["grid"] = ", ".join(f"{gamma:g}" for gamma in recipe.gammas)
        rows.append(vars(recipe) | dict(scores.max()) | row)
    return Table("Autoencoders trained", "", pd.DataFrame(rows), _MODEL_COLUMNS)


def input_table(run: dict[str, Any]) -> Table:
    titles = {"path": "File", "url": "From", "release": "Release", "sha256": "SHA-256"}
    frame = pd.DataFrame(run["inputs"])
    columns = [Column(key, title) for key, title in titles.items() if key in frame]
    return Table("Inputs", "", frame, [*columns, Column("bytes", "Bytes", ",d")])
