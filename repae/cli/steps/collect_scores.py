"""Put a data set's scores, of every recipe and baseline, in one table."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from repae.files import read_tsv, write_tsv

_FIRST = ["recipe", "model", "gamma", "q", "q_low", "q_high", "centroid_accuracy", "retrieved"]
_LEFT_TO_THE_RECIPE = ["seed", "diverged", "blind_error", "loss", "description_length"]


def main(part: Annotated[list[Path], Option()], scores: Annotated[Path, Option()]) -> None:
    table = pd.concat(read_tsv(path, text=("note",)) for path in part)
    table = table.drop(columns=_LEFT_TO_THE_RECIPE)
    first = [*pd.Index(_FIRST).intersection(table.columns, sort=False), "active_units"]
    write_tsv(scores, table[[*first, *table.columns.drop([*first, "note"]), "note"]])
