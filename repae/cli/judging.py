"""What the two scoring steps share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from repae.data.labels import Labels
from repae.data.rows import Rows
from repae.data.split import Split
from repae.data.synthetic import load_coefficients
from repae.evaluation.judge import Judge, Verdict
from repae.files import write_tsv

Judged = tuple[dict[str, Any], Verdict]  # the columns that name a representation, and its verdict


def load_judge(data: Rows, split: Path, truth: Path, seed: int) -> Judge:
    """`truth` holds labels or, for a synthetic data set, the planted features."""
    known = load_coefficients(truth) if "features" in data.facts else Labels.load(truth)
    return Judge(data.values, Split.load(split), known, seed)


def score_table(judged: Iterable[Judged]) -> pd.DataFrame:
    table = pd.DataFrame([names | verdict.scores for names, verdict in judged])
    return table[[*table.columns.drop("note"), "note"]]


def write_details(judged: list[Judged], paths: dict[str, Path]) -> None:
    """Write each kind of the verdicts' tables, every row named by its recipe and model."""
    for kind, path in paths.items():
        tables = [
            verdict.tables[kind].assign(recipe=names["recipe"], model=names["model"])
            for names, verdict in judged
            if kind in verdict.tables
        ]
        table = pd.concat(tables) if tables else pd.DataFrame(columns=["recipe", "model"])
        write_tsv(path, table.set_index(["recipe", "model"]).reset_index())
