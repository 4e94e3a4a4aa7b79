"""Reading a data set's result folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from repae.files import read_json, read_tsv
from repae.report.style import BLUE, RED

MODEL_COLOURS = {"s-ae": BLUE, "r-ae": RED}
MEASURE_TITLES = {"q": "Q on the test rows", "retrieved": "Share of features retrieved"}

_TEXT = ("note", "source", "key", "name", "task")


@dataclass(frozen=True)
class Results:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def dataset(self) -> dict[str, Any]:
        return read_json(self.folder / "dataset.json")

    @cached_property
    def scores(self) -> pd.DataFrame:
        return read_tsv(self.folder / "scores.tsv", _TEXT)

    @property
    def recipes(self) -> list[str]:
        return [recipe for recipe in self.scores.recipe.unique() if recipe != "baseline"]

    @property
    def measure(self) -> str:
        return "q" if "q" in self.scores else "retrieved"

    def knee(self, recipe: str) -> dict[str, Any]:
        return read_json(self.folder / recipe / "knee.json")

    def table(self, recipe: str, name: str) -> pd.DataFrame:
        return read_tsv(self.folder / recipe / f"{name}.tsv", _TEXT).assign(recipe=recipe)
