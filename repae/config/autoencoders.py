"""How autoencoders are trained."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from repae.config.base import Name, Recipes, Section

Baseline = Literal["pca", "nmf", "k-means", "clades", "topk"]


class RecipeChanges(Section):
    """Changes to a recipe. The defaults, which depend on the kind of data, are in the recipe."""

    gammas: Annotated[list[NonNegativeFloat], Field(min_length=1)] | None = None
    replicas: Annotated[int, Field(ge=2)] | None = None
    repeats: PositiveInt | None = None
    epochs: PositiveInt | None = None
    steps: PositiveInt | None = None
    batch: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    pull_start: PositiveFloat | None = None
    pull_growth: NonNegativeFloat | None = None
    step_bound: PositiveFloat | None = None
    units: PositiveInt | None = None
    hidden: PositiveInt | None = None
    reweight: bool | None = None
    precision: Literal["auto", "float32", "bfloat16"] | None = None


class Autoencoders(Section):
    recipes: Recipes = ["tuned"]
    replicated: Literal["grid", "knee"] = "grid"
    baselines: list[Baseline] = ["pca", "nmf", "k-means", "clades", "topk"]
    models_per_job: PositiveInt = 64
    paper: RecipeChanges = RecipeChanges()
    tuned: RecipeChanges = RecipeChanges()


class Trained(Section):
    """A data set for autoencoders. What it says here wins over the `autoencoder` section."""

    name: Name
    units: PositiveInt | None = None
    recipes: Recipes | None = None
    paper: RecipeChanges = RecipeChanges()
    tuned: RecipeChanges = RecipeChanges()

    def code_units(self) -> int | None:
        return self.units
