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

BASELINE_NAMES = {
    "raw": "single columns",
    "pca": "PCA",
    "nmf": "NMF",
    "k-means": "k-means",
    "clades": "clades of a Ward tree",
    "topk": "TopK autoencoder",
    "permuted": "chance (shuffled truth)",
}

_TEXT = (
    *("note", "source", "key", "name", "task", "label", "group"),
    *("id", "column", "symbol", "reference_id"),
)


def read_result(path: Path) -> pd.DataFrame:
    return read_tsv(path, _TEXT)


def leading_recipe(recipes: list[str]) -> str:
    """The recipe whose findings are told, whichever scored better."""
    return "tuned" if "tuned" in recipes else "paper"


def method_names(scores: pd.DataFrame) -> pd.Series:
    """What a reader is to call each row of a table of scores."""
    ours = scores.recipe + " " + scores.model.str.upper()
    return ours.where(scores.recipe != "baseline", scores.model.map(BASELINE_NAMES))


@dataclass(frozen=True)
class Results:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def study(self) -> str:
        return self.folder.parent.name

    @cached_property
    def dataset(self) -> dict[str, Any]:
        return read_json(self.folder / "dataset.json")

    @cached_property
    def scores(self) -> pd.DataFrame:
        return read_result(self.folder / "scores.tsv")

    @property
    def recipes(self) -> list[str]:
        return [recipe for recipe in self.scores.recipe.unique() if recipe != "baseline"]

    @property
    def measure(self) -> str:
        return "q" if "q" in self.scores else "retrieved"

    def knee(self, recipe: str) -> dict[str, Any]:
        return read_json(self.folder / recipe / "knee.json")

    def table(self, recipe: str, name: str) -> pd.DataFrame:
        return read_result(self.folder / recipe / f"{name}.tsv").assign(recipe=recipe)

    def main_model(self, recipe: str) -> str:
        """The model that stands for a recipe: the R-AE, unless it alone diverged."""
        diverged = self.table(recipe, "scores").set_index("model").diverged
        return "s-ae" if diverged["r-ae"] and not diverged["s-ae"] else "r-ae"

    def of_main_model(self, recipe: str, name: str) -> pd.DataFrame:
        table = self.table(recipe, name)
        return table[table.model == self.main_model(recipe)].reset_index(drop=True)
